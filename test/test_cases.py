"""Traces each program of cases/ (see cases/README.md) in three builds and in every mode."""

import json
import platform
import shlex
import shutil
from collections import Counter

import pytest

from harness import CXX_OF, INSTRUMENT, ROOT, calls_on_path, require

pytestmark = pytest.mark.recording

CASES = ROOT / "test/cases"
SPECS = {path.parent.name: json.loads(path.read_text())
         for path in sorted(CASES.glob("*/case.json"))}

SUMMARY = {"FTRACE_MODE": "summary"}
RING = {"FTRACE_MODE": "ring"}
SAMPLED = {"FTRACE_SAMPLE": "2000"}
SAMPLED_BY_TIMER = {**SAMPLED, "FTRACE_SAMPLE_SOURCE": "timer"}

# Each build, and the settings that it is traced with.
SETTINGS = {
    "gcc -O1": [{}, SUMMARY, SAMPLED_BY_TIMER],
    "gcc -O2": [{}, SUMMARY, RING, SAMPLED],
    "clang -O2": [{}, SUMMARY, RING, {**SUMMARY, **SAMPLED}],
}

# A ring of the default size holds at least this many calls.
RING_CALLS = 10_000


def cases_for(machine):
    return [name for name, spec in SPECS.items() if spec.get("machine", machine) == machine]


def paths_of(tree):
    """Yields each node with its depth and the names of its last three frames."""
    known = {None: (0, ())}
    for node in tree["nodes"]:
        depth, names = known[node["parent"]]
        known[node["id"]] = depth + 1, (*names[-2:], node["name"])
        yield node, *known[node["id"]]


def counts_of(tree, spec):
    """Yields what the case counts, the number in the tree, and the right number."""
    calls = Counter()
    for node, _, names in paths_of(tree):
        for start in range(len(names)):
            calls[";".join(names[start:])] += node["calls"]
    for what, expected in (spec["calls"] | spec.get("edges", {})).items():
        yield what, calls[what], expected
    for path, expected in spec["paths"].items():
        yield f"/{path}", calls_on_path(tree, path), expected


def faults_of(work, spec, settings):
    """Records the case once, and yields all that is wrong with the run and its trace."""
    (work / "trace.bin").unlink(missing_ok=True)
    run = work.record(*shlex.split(spec["run"]), status=None, timeout=30, **settings)
    if (run.returncode, run.stdout) != (spec["exit"], spec["stdout"]):
        yield f"the program ended with {run.returncode} and printed {run.stdout + run.stderr!r}"
        return
    if run.stderr and not spec.get("may_lose"):
        yield f"stderr has {run.stderr!r}"

    tree = work.report("--tree")
    is_whole = settings != RING or (
        sum(spec["calls"].values()) <= RING_CALLS and not spec.get("overflows_ring"))
    for what, found, expected in counts_of(tree, spec):
        if found > expected or (is_whole and found < expected):
            yield f"{what}: {found} calls, not {expected}"
    if not spec.get("may_guess"):
        yield from (text for text in tree["warnings"] if "wrong parent" in text)
    if not tree["nodes"]:
        yield "the tree is empty"
    depth = max((depth for node, depth, _ in paths_of(tree) if node["calls"]), default=0)
    if depth > spec.get("max_depth", depth):
        yield f"the tree is {depth} deep"


def build(work, name, compiler, flags):
    spec = SPECS[name]
    for tool in [compiler, *spec.get("requires", [])]:
        require(tool)
    shutil.copytree(CASES / name, work.folder, dirs_exist_ok=True)
    work.run("sh", "-c", " && ".join(spec["build"]),
             CC=compiler, CXX=CXX_OF[compiler], TRACE=f"-g {flags}")
    return spec


def check_case(work, name, compiler, level, all_settings):
    spec = build(work, name, compiler, f"{INSTRUMENT} {level}")

    faults = [f"{' '.join(settings.values()) or 'trace'}: {fault}"
              for settings in all_settings
              for fault in faults_of(work, spec, settings)]
    assert not faults, "\n".join([spec["about"], *faults])


@pytest.mark.parametrize("build", SETTINGS)
@pytest.mark.parametrize("name", cases_for(platform.machine()))
def test_case(work, name, build):
    check_case(work, name, *build.split(), SETTINGS[build])
