"""Names are never wrong: whatever happens to a binary, a function has its own name or none."""

import os
import re
import shutil

import pytest

from harness import INSTRUMENT, require

PROGRAM = """
static int first(int n) { return n - 1; }
static int second(int n) { return n - 1; }
int main(void) { return first(1) + second(1) + second(1); }
"""
SWAPPED = PROGRAM.replace("first", "other").replace("second", "first").replace("other", "second")
CALLS = {"main": 1, "first": 1, "second": 2}
BUILD_IDS = pytest.mark.parametrize("build_id", ["-Wl,--build-id", "-Wl,--build-id=none"])


def functions(work, *arguments):
    return {function["name"]: function for function in work.report(*arguments)["functions"]}


def warnings(work, *arguments):
    return "\n".join(work.report(*arguments)["warnings"])


def assert_unnamed(work, *arguments):
    calls = work.calls(*arguments)
    assert sorted(calls.values()) == [1, 1, 2]
    assert all(re.fullmatch(r"app\+0x[0-9a-f]+", name) for name in calls)


def record_stripped(work, *flags):
    """Leaves the whole binary and its debug file in kept/, under other names."""
    work.compile(PROGRAM, *flags)
    (work / "kept").mkdir()
    shutil.copy(work / "app", work / "kept/whole")
    work.run("objcopy", "--only-keep-debug", "app", "kept/app.dbg")
    work.run("objcopy", "--strip-all", "--add-gnu-debuglink=kept/app.dbg", "app")
    work.record()


def test_functions_have_their_file_and_line(work):
    work.compile(PROGRAM)
    work.record()
    places = {name: (row["file"], row["line"]) for name, row in functions(work).items()}
    source = str(work / "app.c")
    assert places == {"first": (source, 2), "second": (source, 3), "main": (source, 4)}


@BUILD_IDS
@pytest.mark.parametrize("fate", ["rebuilt", "deleted", "fifo"])
def test_trace_outlives_its_binary(work, fate, build_id):
    work.compile(PROGRAM, build_id)
    work.record()
    (work / "app").unlink()
    if fate == "rebuilt":
        work.compile("\n\n" + SWAPPED, build_id)
    elif fate == "fifo":
        os.mkfifo(work / "app")
    assert work.calls() == CALLS
    assert not any(row["line"] for row in functions(work).values())


@BUILD_IDS
def test_moved_binary_gives_lines_through_symbols_option(work, build_id):
    work.compile(PROGRAM, build_id)
    work.record()
    (work / "elsewhere").mkdir()
    (work / "app").rename(work / "elsewhere/app-1.0")
    assert functions(work, "--symbols", "elsewhere")["second"]["line"] == 3


def test_stripped_binary_gives_offsets_and_a_warning(work):
    record_stripped(work)
    table = work.run("nm", "kept/whole").stdout
    offsets = {name: int(re.search(rf"(\w+) [tT] {name}$", table, re.M)[1], 16) for name in CALLS}
    assert work.calls() == {f"app+{offsets[name]:#x}": calls for name, calls in CALLS.items()}
    assert re.search("app is stripped.*--symbols DIR", warnings(work))


@BUILD_IDS
@pytest.mark.parametrize("folder", [".", ".debug"])
def test_debug_link(work, folder, build_id):
    record_stripped(work, build_id)
    (work / folder).mkdir(exist_ok=True)
    shutil.copy(work / "kept/app.dbg", work / folder)
    assert work.calls() == CALLS
    assert functions(work)["main"]["line"] == 4
    assert warnings(work) == ""


@BUILD_IDS
def test_debug_file_of_another_build_is_not_used(work, build_id):
    record_stripped(work, build_id)
    work.compile(SWAPPED, build_id, output="other")
    work.run("objcopy", "--only-keep-debug", "other", "app.dbg")
    assert_unnamed(work)
    assert_unnamed(work, "--symbols", ".")


@pytest.mark.parametrize("kept", ["whole", "app.dbg"])
@pytest.mark.parametrize("place", ["app", "renamed", ".build-id/ab/cdef01.debug"])
def test_symbols_option_names_a_stripped_and_deleted_binary(work, kept, place):
    record_stripped(work, "-Wl,--build-id=0xabcdef01")
    (work / "app").unlink()
    target = work / "store" / place
    target.parent.mkdir(parents=True)
    shutil.copy(work / "kept" / kept, target)
    assert "cannot be read" in warnings(work)
    assert work.calls("--symbols", "store") == CALLS


@BUILD_IDS
def test_stripped_and_rebuilt_binary_is_not_used(work, build_id):
    record_stripped(work, build_id)
    work.compile(SWAPPED, build_id)
    assert_unnamed(work)
    assert "after the trace was recorded" in warnings(work)


def test_traces_of_two_builds_keep_their_own_names(work):
    for source, trace in (PROGRAM, "old.bin"), (SWAPPED, "new.bin"):
        work.compile(source)
        work.record(FTRACE_OUTPUT=trace)
    assert work.calls("old.bin", "new.bin") == {"main": 2, "first": 3, "second": 3}


@pytest.mark.parametrize("linker", ["bfd", "mold"])
@pytest.mark.parametrize("strip", [[], ["-s"]])
def test_library_function_whose_address_a_non_pie_program_takes(work, strip, linker):
    require(f"ld.{linker}")
    work.compile("int shared(void) { return 0; }\n", "-shared", "-fPIC", output="libshared.so")
    work.compile("int shared(void);\n"
                 "int main(void) { int (*volatile f)(void) = shared; return f(); }",
                 "-fno-pie", "-no-pie", "-L.", "-lshared", "-Wl,-rpath,$ORIGIN", *strip,
                 f"-fuse-ld={linker}")
    work.record()
    row = functions(work)["shared"]
    assert (row["calls"], row["module"]) == (1, "libshared.so")


@pytest.mark.parametrize("flags", [["-s"], ["-s", "-fno-asynchronous-unwind-tables"], ["-Wl,-x"]])
def test_sampled_static_function_is_not_named_after_its_neighbour(work, flags):
    work.compile("""
        #include <time.h>
        void exported(void) {}
        __attribute__((noipa)) static void spin(void) {
            for (volatile int i = 0; i < 10000000; i++)
                continue;
        }
        int main(void) { while (clock() < CLOCKS_PER_SEC / 10) spin(); }
    """, "-rdynamic", "-g0", "-fno-toplevel-reorder", *flags, instrument=False)
    work.record(FTRACE_SAMPLE=1000)
    hottest = max(work.report()["functions"], key=lambda row: row["self_ns"])
    assert re.fullmatch(r"app\+0x[0-9a-f]+", hottest["name"])
    assert "exported" not in functions(work)


def test_one_hint_for_all_stripped_modules(work):
    names = ["a", "b", "k", "d", "e"]
    for name in names:
        work.compile(f"static void inner(void) {{}}\nvoid {name}(void) {{ inner(); }}", "-shared",
                     "-fPIC", "-s", output=f"lib{name}.so")
    work.compile("void a(void), b(void), k(void), d(void), e(void);\n"
                 "int main(void) { a(); b(); k(); d(); e(); }",
                 "-L.", *(f"-l{name}" for name in names), "-Wl,-rpath,$ORIGIN")
    work.record()
    (hint,) = work.report()["warnings"]
    assert re.match("5 functions .* and 2 more are stripped", hint)
    assert warnings(work, "--focus", "k").startswith("1 function is shown as libk.so+")


def test_cxx_names_are_those_of_cxxfilt(work):
    work.compile("containers.cpp", compiler="g++")
    work.record()
    rows = work.report()["functions"]
    symbols = [row["symbol"] for row in rows]
    assert len(rows) > 100
    assert [row["name"] for row in rows] == work.run("c++filt", "-i", *symbols).stdout.splitlines()

    text = work.analyze("--hide", "std::*", "--hide", "__gnu_cxx::*", "--all").stdout
    assert "std::" not in text.split("\n\n")[1]
    assert " shapes::Box<int>::area\n" in text and " largest<double>\n" in text


def test_fortran_module_procedure(work):
    (work / "grid.f90").write_text("module grid\ncontains\nsubroutine relax()\nend subroutine\n"
                                   "end module\nprogram p\nuse grid\ncall relax()\nend program\n")
    work.run(require("gfortran"), INSTRUMENT, "grid.f90", "-o", "app")
    work.record()
    assert work.calls()["grid::relax"] == 1


def test_ada_procedures(work):
    (work / "hello.adb").write_text("procedure Hello is\n"
                                    "procedure Greet is begin null; end Greet;\n"
                                    "begin Greet; end Hello;\n")
    work.run(require("gnatmake"), "-q", "hello.adb", "-o", "app", "-cargs", INSTRUMENT)
    work.record()
    calls = work.calls()
    assert (calls["hello"], calls["hello.greet"]) == (1, 1)
