"""Where a run's trace goes, and what happens to the files that were there."""

import os
import platform
import stat

import pytest

from harness import MODES

pytestmark = pytest.mark.recording


def traces_in(work):
    return sorted(path.name for path in work.folder.glob("*.bin*"))


@pytest.mark.parametrize("mode", MODES)
def test_a_short_run_leaves_one_small_private_file(user_work, mode):
    user_work.compile("steps.c")
    run = user_work.record("./app", 5, FTRACE_MODE=mode, umask=0)
    status = (user_work / "trace.bin").stat()
    assert (run.stdout, run.stderr) == ("steps 5\n", "")
    assert traces_in(user_work) == ["trace.bin"]
    assert stat.S_IMODE(status.st_mode) == 0o600
    assert status.st_size < 128 * 1024
    assert user_work.calls() == {"main": 1, "walk": 1, "step": 5}


def test_the_previous_trace_is_kept(work):
    work.compile("steps.c")
    for calls in (1, 2, 3):
        work.record("./app", calls)
    assert traces_in(work) == ["trace.bin", "trace.bin.old"]
    assert work.calls("trace.bin")["step"] == 3
    assert work.calls("trace.bin.old")["step"] == 2


def test_a_run_without_instrumented_calls_touches_nothing(work):
    work.compile("steps.c", instrument=False)
    (work / "trace.bin").write_text("precious")
    work.record("sh", "-c", "./app 5 2 | cat")
    assert traces_in(work) == ["trace.bin"]
    assert (work / "trace.bin").read_text() == "precious"


def test_placeholders_in_the_path(work):
    work.compile("steps.c")
    pid = work.record("sh", "-c", "echo $$; exec ./app", FTRACE_OUTPUT="%e-%h-%p.bin").stdout
    assert traces_in(work) == [f"app-{platform.node()}-{pid.split()[0]}.bin"]


def test_a_pid_in_the_path_gives_each_process_its_own_trace(work):
    work.compile("steps.c")
    work.record("sh", "-c", "./app 1; ./app 20; true", FTRACE_OUTPUT="%p.bin")
    assert sorted(work.calls(name)["step"] for name in traces_in(work)) == [1, 20]


def test_a_symbolic_link_stays(work):
    work.compile("steps.c")
    work.record("./app", 1, FTRACE_OUTPUT="target.bin")
    (work / "trace.bin").symlink_to("target.bin")
    work.record("./app", 2)
    assert (work / "trace.bin").is_symlink()
    assert work.calls("target.bin")["step"] == 2


@pytest.mark.parametrize("mode", MODES)
def test_dev_null(user_work, mode):
    user_work.compile("steps.c")
    run = user_work.record("./app", 200_000, 2, FTRACE_OUTPUT="/dev/null", FTRACE_MODE=mode)
    assert (run.stdout, run.stderr) == ("steps 400000\n", "")
    assert traces_in(user_work) == []


@pytest.mark.parametrize("mode, calls", [("trace", 200_000), ("summary", 200_000), ("ring", 1000)])
def test_a_named_pipe_carries_a_whole_run(work, mode, calls):
    work.compile("steps.c")
    os.mkfifo(work / "pipe")
    # The shell's own descriptor keeps the reader from seeing the end between the two programs.
    script = f"cat pipe >copy & exec 7>pipe; ./app {calls} 2 & ./app {calls}; exec 7>&-; wait"
    run = work.record("sh", "-c", script, FTRACE_OUTPUT="pipe", FTRACE_MODE=mode)
    assert run.stderr == ""
    assert (work / "pipe").is_fifo()
    assert work.calls("copy") == {"main": 2, "walk": 3, "step": 3 * calls}


def test_a_pipe_without_a_reader_does_not_hang_the_program(work):
    work.compile("steps.c")
    os.mkfifo(work / "trace.bin")
    run = work.record("./app", 5)
    assert run.stdout == "steps 5\n"
    assert len(run.stderr.splitlines()) == 1
    assert (work / "trace.bin").is_fifo()


def test_concurrent_runs_each_keep_a_whole_trace(work):
    work.compile("two_acts.c")
    with work.recording("./app", 100_001) as first, work.recording("./app", 100_002) as second, \
            work.recording("./app", 100_003) as third:
        for program in (second, first, third):
            program.communicate()
            assert program.returncode == 0
    found = [work.calls(name) for name in traces_in(work)]
    assert sorted((calls["early_step"], calls["late_step"]) for calls in found) == [
        (100_001, 100_001), (100_002, 100_002), (100_003, 100_003)]


def test_runs_that_start_together_never_mix(work):
    work.compile("steps.c")
    work.run("sh", "-c", "for n in 1 2 3 4 5 6 7 8; do LD_PRELOAD=$SHIM ./app 5000$n & done; wait",
             SHIM=work.shim)
    found = [work.calls(name) for name in traces_in(work)]
    assert len({calls["step"] for calls in found}) == len(found) >= 2
    assert all(calls["main"] == 1 and 50_001 <= calls["step"] <= 50_008 for calls in found)


def test_a_late_descendant_joins_its_own_run_after_another_has_begun(work):
    work.compile("steps.c")
    with work.recording("sh", "-c", "./app 1; read -r _; ./app 20") as shell:
        work.record("./app", 300)
        shell.communicate("\n")
    assert work.calls("trace.bin")["step"] == 300
    assert work.calls("trace.bin.old")["step"] == 21


def test_a_script_keeps_its_trace_between_two_of_its_programs(work):
    work.compile("steps.c")
    with work.recording("sh", "-c", "./app 1 >out; echo; read -r _; ./app 20") as shell:
        notices = [work.record("./app", calls).stderr for calls in (300, 4000, 50_000)]
        shell.communicate("\n")
    assert ["still writing" in notice for notice in notices] == [False, True, False]
    assert sorted(work.calls(name)["step"] for name in traces_in(work)) == [21, 4000, 50_000]


@pytest.mark.parametrize("names", [["trace.bin"], ["trace.bin.old"], ["trace.bin", "trace.bin.old"],
                                   ["trace.bin", "trace.bin.old", "trace.bin.older"]])
def test_files_that_are_no_traces_survive(work, names):
    work.compile("steps.c")
    for name in names:
        (work / name).write_text(f"precious {name}")
    for calls in (1, 2, 3, 4):
        work.record("./app", calls)
    contents = [(work / name).read_bytes() for name in traces_in(work)]
    assert all(f"precious {name}".encode() in contents for name in names)
    assert work.calls()["step"] == 4
    if len(names) == 1:
        assert traces_in(work) == ["trace.bin", "trace.bin.old", "trace.bin.older"]
        assert work.calls("trace.bin.older")["step"] == 3


def test_a_link_or_a_folder_in_the_place_of_the_previous_trace_stays(work):
    work.compile("steps.c")
    work.record("./app", 1, FTRACE_OUTPUT="kept")
    (work / "trace.bin.old").symlink_to("kept")
    (work / "trace.bin.older").mkdir()
    for calls in (2, 3):
        work.record("./app", calls)
    assert (work / "trace.bin.old").is_symlink() and (work / "trace.bin.older").is_dir()
    assert (work.calls("kept")["step"], work.calls()["step"]) == (1, 3)


def test_a_snapshot_replaces_only_a_trace(work):
    work.compile("""
        #include <errno.h>
        #include <ftrace.h>
        int main(void) {
            return ftrace_snapshot("copy") || ftrace_snapshot("copy") ||
                   ftrace_snapshot("notes") != -1 || errno != EEXIST;
        }
    """)
    (work / "notes").write_text("precious")
    work.record()
    assert (work / "notes").read_text() == "precious"
    assert work.calls("copy") == {"main": 1}
