"""What all scenario tests share: the built product, and a folder in which to try it."""

import contextlib
import functools
import json
import os
import platform
import pwd
import shutil
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "test/programs"
INCLUDE = ROOT / "include"
BUILD = Path(os.environ.get("FTRACE_TEST_BUILD", ROOT / "build")).resolve()
SHIM = BUILD / "preload/libftrace.so"
PATCHER = BUILD / "preload/patch/libftrace-patch.so"
ARCHIVE = BUILD / "preload/libftrace.a"
ANALYZER = BUILD / "analyzer/cli/ftrace-analyze"

INSTRUMENT = "-finstrument-functions"
CXX_OF = {"gcc": "g++", "clang": "clang++", "aarch64-linux-gnu-gcc": "aarch64-linux-gnu-g++",
          "i686-linux-gnu-gcc": "i686-linux-gnu-g++"}
MODES = ["trace", "summary", "ring"]
TIMEOUT_S = 240  # only a hang should reach it, however slow the machine


def unavailable(reason):
    """The one way to skip a test. Under `test/run --all` it fails instead (see conftest.py).

    Ask the machine what it lacks, never the product: a broken product would skip its own tests.
    """
    pytest.skip(reason)


def require(tool):
    """Returns the path of an optional program; `tool` is a name on PATH or a full path."""
    return shutil.which(tool) or unavailable(f"{tool} is not installed")


def require_root(purpose):
    if os.geteuid() != 0:
        unavailable(f"only root can {purpose}")


@functools.cache
def has_zydis():
    probe = "#include <Zydis/Zydis.h>\nvoid *needed = ZydisDecoderDecodeInstruction;"
    return subprocess.run(["gcc", "-fsyntax-only", "-xc", "-"], input=probe.encode(),
                          capture_output=True).returncode == 0


def require_attaching():
    require_patcher()
    scope = Path("/proc/sys/kernel/yama/ptrace_scope")
    if scope.exists() and int(scope.read_text()) > (2 if os.geteuid() == 0 else 1):
        unavailable("Yama forbids attaching")


def require_patcher():
    if platform.machine() != "x86_64" or not has_zydis():
        unavailable("patching needs x86-64 and Zydis 4")


def environment(**settings):
    """The caller's environment without its ftrace, colour and debuginfod settings, plus
    `settings`. The patcher keeps no plans unless a test gives it a folder."""
    inherited = {name: value for name, value in os.environ.items()
                 if not name.startswith(("FTRACE_", "DEBUGINFOD_"))
                 and name not in ("LD_PRELOAD", "NO_COLOR")}
    return {**inherited, "FTRACE_CACHE": "0",
            **{name: str(value) for name, value in settings.items()}}


def calls_by_name(flat):
    """Name to calls, from a --flat document."""
    calls = Counter()
    for function in flat["functions"]:
        calls[function["name"]] += function["calls"]
    return calls


def nodes_on_path(tree, path):
    """The nodes of a --tree document at a path such as "main;parse;next_token"."""
    nodes, parents = [], {None}
    for name in path.split(";"):
        nodes = [n for n in tree["nodes"] if n["parent"] in parents and n["name"] == name]
        parents = {node["id"] for node in nodes}
    return nodes


def calls_on_path(tree, path):
    return sum(node["calls"] for node in nodes_on_path(tree, path))


def all_paths(tree, field="calls"):
    """Path to calls, or to another field, for every node of a small --tree document."""
    paths, sums = {}, Counter()
    for node in tree["nodes"]:
        above = "" if node["parent"] is None else paths[node["parent"]] + ";"
        paths[node["id"]] = above + node["name"]
        sums[above + node["name"]] += node[field]
    return dict(sums)


class Workspace:
    """A folder in which programs are built, recorded and analyzed. `work / name` is a path in it.

    Keyword arguments in capitals are environment variables; the others go to subprocess.Popen.
    """

    def __init__(self, folder):
        self.folder = Path(folder)
        self.shim = SHIM
        self.analyzer = ANALYZER
        self.identity = {}

    def __truediv__(self, name):
        return self.folder / name

    def drop_privileges(self):
        """Under root, runs everything as `nobody` from now on, with copies that it can reach."""
        if os.geteuid() != 0:
            return
        nobody = pwd.getpwnam("nobody")
        self.identity = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
        self.shim, self.analyzer = (self._copy_from_build(path) for path in (SHIM, ANALYZER))
        if PATCHER.exists():
            self._copy_from_build(PATCHER)

    def _copy_from_build(self, path):
        copy = self / ".build" / path.relative_to(BUILD)
        copy.parent.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy(path, copy))

    def compile(self, source, *flags, output="app", compiler="gcc", instrument=True):
        """Builds C text, or a file of test/programs/, with -g -O1 and returns the program's path.

        `source` is text if it holds a newline. Use compiler="g++" or "clang++" for C++.
        """
        if "\n" in str(source):
            path = self / (Path(output).name + (".cpp" if "++" in compiler else ".c"))
            path.write_text(source)
        else:
            path = PROGRAMS / source
        command = [require(compiler), "-g", "-O1", "-pthread", f"-I{INCLUDE}", path, "-o", output]
        command += [INSTRUMENT] * instrument + list(flags)
        subprocess.run(command, cwd=self.folder, env=environment(), check=True)
        return self / output

    @contextlib.contextmanager
    def start(self, *command, **options):
        """Yields a running command's Popen, and kills what is left of it afterwards."""
        variables = {name: options.pop(name) for name in list(options) if name.isupper()}
        defaults = {"cwd": self.folder, "env": environment(**variables), "text": True,
                    "errors": "replace", "stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE,
                    "stderr": subprocess.PIPE, "start_new_session": True, **self.identity}
        if options.get("text") is False:
            del defaults["errors"]
        with subprocess.Popen([str(word) for word in command], **defaults | options) as process:
            try:
                yield process
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def run(self, *command, status=0, timeout=TIMEOUT_S, **options):
        """Runs a command and checks its exit status, unless `status` is None."""
        with self.start(*command, **options) as process:
            stdout, stderr = process.communicate(timeout=timeout)
        assert status in (None, process.returncode), \
            f"{command} ended with {process.returncode}, not {status}:\n{stdout[-2000:]}{stderr}"
        return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)

    def has_perf(self):
        """Whether the kernel gives this workspace's user perf's software events."""
        probe = self.compile("perf_probe.c", output="perf_probe", instrument=False)
        return self.run(probe, status=None).returncode == 0

    def require_setuid(self):
        if os.statvfs(self.folder).f_flag & os.ST_NOSUID:
            unavailable("the temporary folder ignores setuid")

    def run_with_mounts(self, mounts, script, **options):
        """Runs two shell scripts in a mount namespace of their own: `mounts`, then `script`."""
        shell = ["unshare", "--mount", *["--map-root-user"] * (os.geteuid() != 0), "sh", "-ec"]
        if self.run(*shell, mounts, status=None).returncode != 0:
            unavailable("this machine does not allow private mounts")
        return self.run(*shell, f"{mounts}\n{script}", **options)

    def record(self, *command, **options):
        """Runs a command (default ./app) under the shim: record(FTRACE_MODE="summary")."""
        return self.run(*command or ["./app"], LD_PRELOAD=self.shim, **options)

    @contextlib.contextmanager
    def recording(self, *command, **options):
        """Starts a command under the shim and yields its Popen once it has printed a line.

        The process is killed afterwards, unless communicate() has seen it end.
        """
        options |= {"LD_PRELOAD": self.shim, "stdin": subprocess.PIPE}
        with self.start(*command, **options) as process:
            assert process.stdout.readline(), process.stderr.read()
            yield process

    def analyze(self, *arguments, **options):
        return self.run(self.analyzer, *arguments, **options)

    def report(self, *arguments, **options):
        """The analyzer's JSON document: report("--tree")."""
        return json.loads(self.analyze("--format", "json", *arguments, **options).stdout)

    def calls(self, *arguments):
        """Name to calls, as --flat counts them."""
        return calls_by_name(self.report(*arguments, "--flat"))
