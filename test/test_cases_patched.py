"""Traces each program of cases/ without hooks: exactly at -O0, and unharmed at -O2 under `*`."""

import platform
import re
import shlex

import pytest

from harness import calls_by_name
from test_cases import SUMMARY, build, cases_for, faults_of

pytestmark = [pytest.mark.recording, pytest.mark.usefixtures("patcher")]

NAMES = cases_for(platform.machine())

# These only have to run as before.
NOT_ALL_PATCHED = {
    "environment_only_preload": "the child is started without FTRACE_PATCH",
    "started_with_low_limits": "the patcher's tables would not fit",
    "thread_sanitizer": "its functions read their return addresses",
}
NO_STACK_FOR_LIBC = pytest.mark.xfail(reason="a patched libc needs more than the 768 bytes left")


def run_as_before(work, spec, **settings):
    (work / "trace.bin").unlink(missing_ok=True)
    run = work.record(*shlex.split(spec["run"]), status=spec["exit"], timeout=60, **settings)
    assert run.stdout == spec["stdout"]
    return run


@pytest.mark.parametrize("name", [name for name in NAMES if name not in NOT_ALL_PATCHED])
def test_exact(work, name):
    """The nop makes room for the jump in a function that starts with a loop."""
    spec = build(work, name, "gcc", "-O0 -Dalways_inline=noinline -fpatchable-function-entry=1")
    patch = {"FTRACE_PATCH": f"{work.folder}/*",
             "FTRACE_EXCLUDE": ",".join(spec.get("without_hooks", []))}
    faults = [f"{' '.join(mode.values()) or 'trace'}: {fault}" for mode in ({}, SUMMARY)
              for fault in faults_of(work, spec, patch | mode)]
    assert not faults, "\n".join([spec["about"], *faults])


@pytest.mark.parametrize("name", [
    pytest.param(name, marks=[NO_STACK_FOR_LIBC] * bool(re.fullmatch("full_.*_stack", name)))
    for name in NAMES])
def test_unharmed(work, name):
    """The compilers take turns. Optimising only ever takes calls away."""
    spec = build(work, name, ["gcc", "clang"][sum(name.encode()) % 2], "-O2")
    for mode in "trace", "summary":
        run = run_as_before(work, spec, FTRACE_PATCH="*", FTRACE_MODE=mode)
        if name in NOT_ALL_PATCHED:
            continue
        assert not run.stderr or spec.get("may_lose")
        flat = work.report("--flat")
        own = [function for function in flat["functions"]
               if not re.match(r"lib.*\.so\.|dash|bash", function["module"])]
        calls = calls_by_name({"functions": own})
        assert calls.total() > 0
        assert {name: count for name, count in calls.items()
                if count > spec["calls"].get(name, count)} == {}
        assert spec.get("may_guess") or "wrong parent" not in " ".join(flat["warnings"])
