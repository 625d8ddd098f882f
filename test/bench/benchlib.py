"""What the benchmarks share: the product, builds of the workloads, and targets."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
os.environ.pop("DEBUGINFOD_URLS", None)
BUILD = ROOT / os.environ.get("FTRACE_TEST_BUILD", "build")
SHIM = BUILD / "preload/libftrace.so"
ANALYZER = BUILD / "analyzer/cli/ftrace-analyze"

INSTRUMENTED = "-O2 -g -finstrument-functions"
EXTRA_ARGUMENTS = {
    "duktape": ["-w", "-I/usr/share/duktape", "/usr/share/duktape/duktape.c", "-lm"],
    "threads": ["-pthread"],
}
CXX_OF = {"gcc": "g++", "clang": "clang++"}


def prepare():
    subprocess.run([ROOT / "packaging/install-dependencies", "build", "bench"], check=True)
    subprocess.run([ROOT / "packaging/build", BUILD], check=True, stdout=subprocess.DEVNULL)


def compile_once(source, compiler, arguments):
    key = hashlib.sha1(source.read_bytes() + repr([compiler, arguments]).encode()).hexdigest()
    output = BUILD / "bench" / f"{source.stem}-{key[:10]}"
    if not output.exists():
        output.parent.mkdir(exist_ok=True)
        subprocess.run([compiler, source, *arguments, "-o", output], check=True)
    return str(output)


def workload(name, flags=INSTRUMENTED, compiler="gcc"):
    """Returns the path of a program from workloads/."""
    source = next((HERE / "workloads").glob(f"{name}.c*"))
    return compile_once(source, CXX_OF[compiler] if source.suffix == ".cpp" else compiler,
                        [*flags.split(), *EXTRA_ARGUMENTS.get(name, [])])


def preloading(name):
    """Returns an environment that preloads one of the small libraries in this folder."""
    library = compile_once(HERE / f"{name}.c", "gcc", ["-O2", "-fPIC", "-shared"])
    return {**os.environ, "LD_PRELOAD": library}


def recording(**settings):
    return {**os.environ, "LD_PRELOAD": str(SHIM), **settings}


def run_quietly(command, environment=None):
    subprocess.run(command, env=environment, check=True,
                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def wall_time(command, environment=None):
    start = time.perf_counter()
    run_quietly(command, environment)
    return time.perf_counter() - start


def fastest(contenders, rounds):
    """Interleaves the runs of {name: (command, environment)}, and gives each one's least time."""
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds):
        for name, (command, environment) in contenders.items():
            Path((environment or {}).get("FTRACE_OUTPUT", "trace.bin")).unlink(missing_ok=True)
            if name == "uftrace":
                shutil.rmtree("uftrace.data", ignore_errors=True)
            best[name] = min(best[name], wall_time(command, environment))
    return best


def flat_profile(*options):
    command = [ANALYZER, "--flat", "--format", "json", *options]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["functions"]


def print_row(*cells):
    print("|" + "|".join(cells) + "|", flush=True)


def print_header(*cells):
    print_row(*cells)
    print_row(*["-"] * len(cells))


def conclude(misses):
    print("\nShort of the target: " + "; ".join(misses) if misses else "\nAll targets are met.")
    sys.exit(bool(misses))
