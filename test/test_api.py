"""ftrace.h, from C and C++, with and without the library."""

import pytest

from harness import MODES, all_paths

pytestmark = pytest.mark.recording

STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]

# Of annotated.c, up to its snapshot.
SERVED = {
    "main": 1,
    "main;serve": 5,
    "main;serve;request 0": 3,
    "main;serve;request 0;step": 3,
    "main;serve;request 1": 2,
    "main;serve;request 1;step": 2,
}


def called_paths(work, *arguments):
    """Paths without C++ parameter lists and without marks, which are not calls."""
    paths = all_paths(work.report(*arguments, "--tree"))
    return {path.replace("()", "").replace("(int)", ""): calls
            for path, calls in paths.items() if not path.endswith("served")}


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-std=c99"),
    ("gcc", "-O2 -no-pie -fno-pie"),
    ("gcc", "-O2 -flto"),
    ("g++", "-std=c++11"),
    ("clang", "-O2"),
    ("clang", "-O2 -no-pie -fno-pie"),
    ("clang++", "-std=c++17 -Wno-deprecated"),
])
def test_a_program_runs_with_and_without_the_library(work, compiler, flags):
    work.compile("annotated.c", *STRICT, *flags.split(), compiler=compiler)
    assert work.run("./app").stdout == "total 1006\n"
    assert not list(work.folder.glob("*.bin"))
    assert work.record().stdout == "total 1006\n"
    assert called_paths(work) == {**SERVED, "main;step": 1}


@pytest.mark.parametrize("mode", MODES)
def test_a_snapshot_holds_what_came_before_it(work, mode):
    work.compile("annotated.c")
    work.record(FTRACE_MODE=mode)
    assert called_paths(work, "snapshot.bin") == SERVED
    assert called_paths(work) == {**SERVED, "main;step": 1}


def test_marks_are_on_the_timeline(work):
    work.compile("annotated.c")
    work.record()
    assert work.analyze("--replay", "--all").stdout.count("served") == 5


def test_regions_need_no_instrumentation(work):
    work.compile("annotated.c", instrument=False)
    work.record()
    assert called_paths(work) == {"request 0": 3, "request 1": 2}


def test_starting_paused(work):
    work.compile("""
        #include <ftrace.h>
        void before(void) {}
        void after(void) {}
        int main(void) { before(); ftrace_resume(); after(); }
        """)
    work.record(FTRACE_PAUSED=1)
    calls = work.calls()
    assert (calls["before"], calls["after"]) == (0, 1)


@pytest.mark.parametrize("mode", MODES)
def test_misuse_leaves_the_functions_in_place(work, mode):
    work.compile("""
        #include <ftrace.h>
        #include <stddef.h>
        __attribute__((noinline)) void never_ends(void) { ftrace_region_begin("left open"); }
        __attribute__((noinline)) void never_began(void) { ftrace_region_end(); }
        __attribute__((noinline)) void last(void) {}
        int main(void) {
            ftrace_resume();
            ftrace_mark(NULL);
            ftrace_snapshot("absent/snapshot.bin");
            never_began();
            never_ends();
            last();
        }
        """)
    work.record(FTRACE_MODE=mode)
    paths = called_paths(work)
    assert [paths.get(f"main;{name}") for name in ("never_began", "never_ends", "last")] == [1] * 3
