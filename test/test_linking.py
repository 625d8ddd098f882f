"""The shim without LD_PRELOAD, and what it needs and exports."""

import re

import pytest

from harness import ARCHIVE, MODES, ROOT, SHIM, all_paths, require
from test_cases import SUMMARY, check_case

pytestmark = pytest.mark.recording

CALLS = 5000
THREE_THREADS = {"main": 1, "main;walk": 1, "main;walk;step": CALLS,
                 "walk": 2, "walk;step": 2 * CALLS}
KEEP_HOOKS = "-Wl,-u,__cyg_profile_func_enter"
LINKS = {
    "shared": [f"-L{SHIM.parent}", f"-Wl,-rpath,{SHIM.parent}", "-lftrace"],
    "archive": [ARCHIVE, "-llz4"],
    "static": ["-static", KEEP_HOOKS, ARCHIVE, "-llz4"],
    "static-pie": ["-static-pie", KEEP_HOOKS, ARCHIVE, "-llz4"],
    "static-lto": ["-static", "-O2", "-flto", KEEP_HOOKS, ARCHIVE, "-llz4"],
}


@pytest.mark.parametrize("link", LINKS)
def test_linked_in(work, link):
    work.compile("steps.c", *LINKS[link])
    for mode in MODES:
        run = work.run("./app", CALLS, 3, FTRACE_MODE=mode)
        assert (run.stdout, run.stderr) == (f"steps {3 * CALLS}\n", "")
        assert all_paths(work.report("--tree")) == THREE_THREADS


@pytest.mark.parametrize("link", ["shared", "archive"])
def test_linked_and_preloaded_records_once(work, link):
    work.compile("steps.c", *LINKS[link])
    work.record("./app", CALLS, 3)
    assert all_paths(work.report("--tree")) == THREE_THREADS
    assert not (work / "trace.bin.old").exists()


def test_the_api_in_a_static_program(work):
    work.compile("annotated.c", *LINKS["static"])
    work.run("./app")
    calls = work.calls()
    assert (calls["request 0"], calls["warm_up"]) == (3, 0)


def test_the_shim_needs_only_libc_and_lz4(work):
    needed = re.findall(r"NEEDED\s+(\w+)", work.run("objdump", "-p", SHIM).stdout)
    assert "libc" in needed and set(needed) <= {"libc", "libdl", "liblz4", "ld"}


def test_a_shim_that_clang_has_built(work):
    work.run("meson", "setup", "build", ROOT, "-Danalyzer=false", "-Dwerror=true",
             CC=require("clang"))
    work.run("ninja", "-C", "build")
    work.shim = work / "build/preload/libftrace.so"
    for name in ("longjmp_in_recursion", "coroutines_nested", "signals_nested"):
        check_case(work, name, "gcc", "-O2", [{}, SUMMARY])
