"""Nothing is lost when the program dies, and a trace that cannot be written never harms it."""

import random
import struct
import time

import pytest

from harness import MODES, calls_by_name, calls_on_path

pytestmark = pytest.mark.recording

CALLS = 3_000_000
ALL_STEPS = f"steps {CALLS}\n"


def kill_after(work, delay_s, mode):
    """Kills endless.c, and returns how many calls of each thread had run their bodies."""
    with work.recording("./app", FTRACE_MODE=mode):
        time.sleep(delay_s)
    left, right = struct.unpack("=QQ", (work / "progress").read_bytes())
    return {"main;left_walk;left_step": left, "right_walk;right_step": right}


def assert_loss_is_told(work, run, cause):
    """The program finished, was told once, and every call is either in the trace or counted."""
    assert run.stdout == ALL_STEPS
    assert len(run.stderr.splitlines()) == 1 and cause in run.stderr
    flat = work.report("--flat")
    unrecorded = CALLS - calls_by_name(flat)["step"]
    assert unrecorded > 0
    assert flat["lost_events"] == pytest.approx(2 * unrecorded, abs=10)
    assert any("lost" in warning for warning in flat["warnings"])


def on_small_disk(work, size, script):
    """Runs a shell script with a private file system of that size on ./disk."""
    (work / "disk").mkdir()
    return work.run_with_mounts(f"mount -t tmpfs -o size={size} tmpfs disk", script,
                                SHIM=work.shim, FTRACE_OUTPUT="disk/trace.bin")


@pytest.mark.parametrize("mode", ["trace", "summary"])
def test_kill_at_random_moments_loses_no_call(work, mode):
    work.compile("endless.c")
    delays = random.Random(9)
    for _ in range(25):
        finished = kill_after(work, delays.uniform(0, 0.01), mode)
        tree = work.report("--tree")
        for path, calls in finished.items():
            assert calls_on_path(tree, path) - calls in (0, 1), path
        assert any("open" in warning for warning in tree["warnings"])


def test_ring_killed_at_random_moments_keeps_the_enclosing_frames(work):
    work.compile("endless.c")
    delays = random.Random(10)
    for _ in range(15):
        finished = kill_after(work, delays.uniform(0, 0.02), "ring")
        tree = work.report("--tree")
        for path, calls in finished.items():
            assert min(calls, 10_000) <= calls_on_path(tree, path) <= calls + 1, path


@pytest.mark.parametrize("size", ["16K", "300K"])
def test_size_cap(work, size):
    work.compile("steps.c")
    run = work.record("./app", CALLS, FTRACE_MAX_SIZE=size)
    assert (work / "trace.bin").stat().st_size <= int(size[:-1]) * 1024
    assert_loss_is_told(work, run, "FTRACE_MAX_SIZE")


def test_size_cap_is_shared_by_threads(work):
    work.compile("steps.c")
    run = work.record("./app", CALLS // 4, 4, FTRACE_MAX_SIZE="1M")
    assert (work / "trace.bin").stat().st_size <= 1 << 20
    assert_loss_is_told(work, run, "FTRACE_MAX_SIZE")


def test_file_size_limit_sends_no_signal(work):
    work.compile("steps.c")
    run = work.record("sh", "-c", f"ulimit -f 600 && exec ./app {CALLS}")
    assert_loss_is_told(work, run, "File too large")


@pytest.mark.parametrize("size", ["12k", "400k"])
def test_disk_fills_up(work, size):
    work.compile("steps.c")
    run = on_small_disk(work, size, f"LD_PRELOAD=$SHIM ./app {CALLS} && cp disk/trace.bin .")
    assert_loss_is_told(work, run, "No space left")


@pytest.mark.parametrize("mode", MODES)
def test_disk_is_full_from_the_start(work, mode):
    work.compile("steps.c")
    fill = "head -c 65536 /dev/zero >disk/filler"
    run = on_small_disk(work, "64k", f"{fill} && LD_PRELOAD=$SHIM FTRACE_MODE={mode} ./app {CALLS}")
    assert run.stdout == ALL_STEPS
    assert len(run.stderr.splitlines()) == 1 and "No space left" in run.stderr


@pytest.mark.parametrize("output, cause", [
    ("absent/trace.bin", "No such file"),
    ("locked/trace.bin", "Permission denied"),
    ("locked", "Is a directory"),
    ("/dev/full", "No space left"),
    ("x" * 5000, "too long"),
], ids=lambda value: value[:20])
def test_unwritable_path(user_work, output, cause):
    user_work.compile("steps.c")
    (user_work / "locked").mkdir(mode=0o555)
    run = user_work.record("./app", CALLS // 2, 2, FTRACE_OUTPUT=output)
    assert run.stdout == ALL_STEPS
    assert len(run.stderr.splitlines()) == 1 and cause in run.stderr


def test_reader_of_a_pipe_leaves_early(work):
    work.compile("steps.c")
    run = work.record("bash", "-c", f"FTRACE_OUTPUT=>(head -c 100 >/dev/null) ./app {CALLS}")
    assert run.stdout == ALL_STEPS
    assert len(run.stderr.splitlines()) == 1 and "Broken pipe" in run.stderr


def test_trace_is_deleted_during_the_run(work):
    work.compile("two_acts.c")
    with work.recording("./app", 200_000) as program:
        (work / "trace.bin").unlink()
        program.communicate()
    assert program.returncode == 0
