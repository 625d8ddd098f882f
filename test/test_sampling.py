"""FTRACE_SAMPLE and --lines. The programs measure out CPU time, so load cannot change the split."""

import os
import re
import shutil
import time

import pytest

from harness import PROGRAMS, all_paths, nodes_on_path, unavailable

MS = 1_000_000
PHASE_NS = 100 * MS  # of each part of sampled_work.c
SOURCES = pytest.mark.parametrize("source", ["perf", "timer"])
MODES = pytest.mark.parametrize("mode", ["trace", "summary"])


@pytest.fixture(params=["work", "user_work"] if os.geteuid() == 0 else ["work"])
def anyone(request):
    """Whoever runs the tests, and an ordinary user if that is root."""
    return request.getfixturevalue(request.param)


def sample(work, *command, source="perf", mode="trace"):
    return work.record(*command, FTRACE_SAMPLE=1000, FTRACE_SAMPLE_SOURCE=source, FTRACE_MODE=mode)


def sample_phases(work, *command, phases=4, **options):
    """Returns the run, and a test for whether a time is about that of one phase.

    While a hypervisor holds the CPU, perf's clock runs on and the program's does not. So a phase
    may seem longer by as much as the whole run was delayed.
    """
    start_ns = time.monotonic_ns()
    run = sample(work, *command, **options)
    delay_ns = max(time.monotonic_ns() - start_ns - phases * PHASE_NS, 0)
    return run, lambda ns: 0.6 * PHASE_NS < ns < 1.4 * PHASE_NS + delay_ns


def line_of(file, comment):
    lines = (PROGRAMS / file).read_text().splitlines()
    return file, next(n for n, text in enumerate(lines, 1) if re.search(f"/[*/] {comment}", text))


def lines(work, function, *arguments):
    rows = work.report("--lines", function, *arguments)["lines"]
    return {(os.path.basename(row["file"]), row["line"]): row for row in rows}


def functions(work, *arguments):
    return {row["name"]: row for row in work.report(*arguments)["functions"]}


def assert_libc_is_a_leaf_without_calls(work):
    rows = functions(work)
    leaf = max((row for row in rows.values() if row["module"].startswith("libc.")),
               key=lambda row: row["self_ns"])
    assert leaf["sampled"] and not leaf["calls"] and leaf["self_ns"] > PHASE_NS / 2
    assert not any(row["module"].startswith("libftrace") for row in rows.values())
    tree = work.report("--tree")
    assert "vdso" not in "".join(tree["warnings"])
    assert nodes_on_path(tree, f"main;work;{leaf['name']}")
    # A sample from before or after main() is a root of its own.
    in_main = [ns for path, ns in all_paths(tree, "self_ns").items() if path.startswith("main")]
    assert sum(in_main) == rows["main"]["total_ns"]


@SOURCES
@MODES
def test_time_lands_on_the_right_lines_and_libraries(anyone, source, mode):
    anyone.compile("sampled_work.c", "-O2")
    _, about_a_phase = sample_phases(anyone, source=source, mode=mode)
    rows = lines(anyone, "work")
    assert about_a_phase(rows[line_of("sampled_work.c", "own")]["self_ns"])
    assert about_a_phase(rows[line_of("sampled_work.h", "in header")]["self_ns"])
    for comment in "calls inlined", "calls callee", "calls libc":
        row = rows[line_of("sampled_work.c", comment)]
        assert about_a_phase(row["call_ns"]) and row["self_ns"] < row["call_ns"] / 2
    assert line_of("sampled_work.c", "in callee") not in rows

    heading = re.search(r"samples at (\d+) Hz \((.*)\)", anyone.analyze().stdout)
    assert 50 <= int(heading[1]) <= 1200
    assert heading[2].startswith("perf" if source == "perf" and anyone.has_perf() else "CPU timer")
    assert_libc_is_a_leaf_without_calls(anyone)


@pytest.mark.parametrize("compiler, dwarf", [("gcc", 4), ("clang", 4), ("clang", 5)])
def test_inlined_code_under_other_compilers(work, compiler, dwarf):
    work.compile("sampled_work.c", "-O2", f"-gdwarf-{dwarf}", compiler=compiler)
    _, about_a_phase = sample_phases(work)
    rows = lines(work, "work")
    assert about_a_phase(rows[line_of("sampled_work.h", "in header")]["self_ns"])
    assert about_a_phase(rows[line_of("sampled_work.c", "calls inlined")]["call_ns"])


def test_instrumented_function_inlined_into_its_caller(work):
    work.compile("sampled_work.c", "-O2", "-Dno_instrument_function=unused")
    _, about_a_phase = sample_phases(work)
    in_header = line_of("sampled_work.h", "in header")
    assert about_a_phase(lines(work, "inlined")[in_header]["self_ns"])
    rows = lines(work, "work")
    assert about_a_phase(rows[line_of("sampled_work.c", "calls inlined")]["call_ns"])
    assert in_header not in rows


@SOURCES
def test_uninstrumented_program(anyone, source):
    anyone.compile("sampled_work.c", "-O2", instrument=False)
    _, about_a_phase = sample_phases(anyone, source=source)
    rows = functions(anyone)
    assert rows["callee"]["sampled"] and rows["callee"]["self_ns"] > PHASE_NS / 2
    assert about_a_phase(lines(anyone, "callee")[line_of("sampled_work.c", "in callee")]["self_ns"])


@pytest.mark.recording
@SOURCES
@pytest.mark.parametrize("instrument", [True, False])
def test_waits_signals_and_timers_are_left_alone(anyone, source, instrument):
    anyone.compile("undisturbed.c", instrument=instrument)
    assert sample(anyone, source=source).stderr == ""
    assert sum(row["samples"] for row in lines(anyone, "*compute").values()) > 0


@MODES
def test_sleep_is_blocked_time(anyone, mode):
    if not anyone.has_perf():
        unavailable("this kernel gives no context switches")
    anyone.compile("half_asleep.c")
    run, about_a_phase = sample_phases(anyone, "./app", 10, phases=2, mode=mode)
    # A nap that is pre-empted as it begins counts as waiting for a CPU.
    assert 75 * MS < functions(anyone)["nap"]["blocked_ns"] <= int(run.stdout) * 1.05
    assert about_a_phase(functions(anyone, "--clock", "cpu")["nap"]["total_ns"])


def test_timer_does_not_invent_blocked_time(anyone):
    anyone.compile("half_asleep.c")
    _, about_a_phase = sample_phases(anyone, "./app", 10, phases=2, source="timer")
    assert functions(anyone)["nap"]["blocked_ns"] is None
    assert about_a_phase(anyone.report("--threads")["threads"][0]["cpu_ns"])


def test_text_shows_source_and_marks_the_hot_line(work):
    work.compile("three_loops.cpp", "-O2", compiler="g++")
    text = work.analyze("--run", "--sample", 2000, "--lines", "mix", "--", "./app", 300).stdout
    assert re.search(r"%.*> *\d+ +SPIN\(60 \* Unit\)", text)
    assert "void mix(unsigned long value) {" in text
    assert " 17      sink = value;" in text and "int main" not in text


@pytest.fixture
def copied(work):
    """A recording of a program whose source, in src/, the test may change."""
    (work / "src").mkdir()
    shutil.copy(PROGRAMS / "three_loops.cpp", work / "src")
    work.compile(work / "src/three_loops.cpp", "-O2", compiler="g++")
    sample(work, "./app", 50)
    return work


def test_too_few_samples(copied):
    assert "too few" in copied.analyze("--lines", "mix").stderr


def test_source_newer_than_the_binary(copied):
    assert "newer" not in copied.analyze("--lines", "mix").stderr
    later = (copied / "app").stat().st_mtime + 10
    os.utime(copied / "src/three_loops.cpp", (later, later))
    assert "is newer than app" in copied.analyze("--lines", "mix").stderr


def test_moved_source(copied):
    (copied / "src").rename(copied / "moved")
    result = copied.analyze("--lines", "mix")
    assert "--source-map" in result.stderr and "%" in result.stdout and "SPIN" not in result.stdout
    for old in f"{copied.folder}/src", f"{copied.folder}/src/":
        assert "SPIN" in copied.analyze("--lines", "mix", "--source-map", f"{old}=moved").stdout
    assert "OLD=NEW" in copied.analyze("--lines", "mix", "--source-map", "moved", status=2).stderr


def test_source_with_crlf_and_escape_codes(copied):
    path = copied / "src/three_loops.cpp"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n").replace(b"sixty", b"\x1b[2J\xff"))
    assert "// \\x1b[2J\\xff\n" in copied.analyze("--lines", "mix").stdout


def test_rebuilt_binary_gives_no_lines(copied):
    copied.compile("three_loops.cpp", "-O0", compiler="g++")
    assert "was rebuilt" in copied.analyze("--lines", "mix", status=2).stderr


def test_without_debug_information_or_samples(work):
    work.compile("three_loops.cpp", "-g0", compiler="g++")
    sample(work, "./app", 50)
    assert "Compile with -g" in work.analyze("--lines", "mix", status=2).stderr
    assert "main" in work.analyze("--lines", "mian", status=2).stderr
    work.record("./app", 1)
    assert "FTRACE_SAMPLE" in work.analyze("--lines", "mix", status=2).stderr


RAW_FORK = "syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)"


@pytest.mark.recording
@pytest.mark.parametrize("fork, source", [
    ("fork()", "perf"), ("_Fork()", "perf"), (RAW_FORK, "timer"),
    pytest.param(RAW_FORK, "perf", marks=pytest.mark.xfail(
        reason="the interrupted hook reads a perf ring that the child lacks"))])
def test_a_child_may_return_from_the_handler_that_forked_it(work, fork, source):
    if source == "perf" and not work.has_perf():
        unavailable("perf_event_open is not allowed")
    work.compile("fork_in_untraced_handler.c", f"-DFORK={fork}")
    assert sample(work, source=source).stdout == "0\n"
