"""Commands from outside and schedules, on a program that calls only what it is told to."""

import contextlib
import os
import time

import pytest

from harness import all_paths, require_patcher, require_root

EVERY_WAY = pytest.mark.parametrize("way", ["hooks", "patched"])
EVERY_MODE = pytest.mark.parametrize("mode", ["trace", "summary", "ring"])


@contextlib.contextmanager
def running(work, way="hooks", **settings):
    """Yields a function that has the program do things, and then lets the program end."""
    if way == "patched":
        require_patcher()
        settings["FTRACE_PATCH"] = 1
    work.compile("obedient.c", instrument=way == "hooks")
    with work.recording("./app", **settings) as process:
        def tell(*commands):
            for command in commands:
                print(command, file=process.stdin, flush=True)
                assert process.stdout.readline()
        tell.pid = process.pid
        yield tell
        assert process.communicate()[1] == "" and process.returncode == 0


def own_paths(work, *arguments):
    return {path: calls for path, calls in all_paths(work.report("--tree", *arguments)).items()
            if path.split(";")[-1] in ("work", "leaf", "trigger", "serve")}


@EVERY_WAY
@EVERY_MODE
def test_calls_during_a_pause_are_left_out(work, way, mode):
    with running(work, way, FTRACE_MODE=mode) as tell:
        for _ in range(2):
            tell("work")
            work.analyze("--pause")
            tell("work", "trigger")
            work.analyze("--pid", tell.pid, "--resume")
        tell("work")
        assert len(os.listdir(f"/proc/{tell.pid}/task")) == 1
    assert own_paths(work) == {"main;work": 3, "main;work;leaf": 300}
    assert "was paused" in work.analyze().stderr


@EVERY_WAY
def test_resume_starts_a_run_that_began_paused(work, way):
    with running(work, way, FTRACE_PAUSED=1) as tell:
        tell("work")
        work.analyze("--resume")
        tell("trigger")
    assert own_paths(work) == {"trigger": 1, "trigger;leaf": 1}


@EVERY_MODE
def test_a_snapshot_holds_what_came_before_it_and_is_no_crash(work, mode):
    with running(work, FTRACE_MODE=mode) as tell:
        tell("work", "work")
        work.analyze("--snapshot", "copy.bin")
        tell("work")
    assert own_paths(work, "copy.bin") == {"main;work": 2, "main;work;leaf": 200}
    warnings = work.analyze("copy.bin").stderr
    assert "snapshot was taken, in main" in warnings and "crash" not in warnings
    assert (work / "copy.bin").stat().st_mode & 0o777 == 0o600
    assert own_paths(work)["main;work"] == 3


def test_a_command_that_cannot_arrive_is_refused(work):
    with running(work):
        assert "trace.bin" in work.analyze("--snapshot", "trace.bin", status=2).stderr
    assert "no program is recording" in work.analyze("--pause", status=2).stderr


def test_only_the_owner_may_give_commands(user_work):
    require_root("to record as another user")
    analyst = user_work.identity
    user_work.identity = {}
    with running(user_work) as tell:
        (user_work / "trace.bin").chmod(0o666)
        for command in ["--pause"], ["--snapshot", "copy.bin"]:
            assert "only its owner" in user_work.analyze(*command, status=2, **analyst).stderr
        tell("work")
    assert own_paths(user_work)["main;work"] == 1


@EVERY_WAY
@pytest.mark.parametrize("mode", ["trace", "summary"])
def test_recording_starts_at_a_function(work, way, mode):
    with running(work, way, FTRACE_START_AT="trig*", FTRACE_MODE=mode) as tell:
        tell("work", "trigger", "work")
    assert own_paths(work) == {"trigger": 1, "trigger;leaf": 1, "work": 1, "work;leaf": 100}


@EVERY_WAY
def test_nothing_is_recorded_before_the_delay(work, way):
    with running(work, way, FTRACE_DELAY="1000s") as tell:
        tell("work")
    assert work.report("--flat")["functions"] == []
    with running(work, way, FTRACE_DELAY="100ms") as tell:
        time.sleep(0.15)
        tell("work")
    assert work.calls()["leaf"] == 100


@EVERY_WAY
@pytest.mark.parametrize("mode", ["trace", "summary"])
def test_nothing_is_recorded_after_the_duration(work, way, mode):
    with running(work, way, FTRACE_START_AT="trigger", FTRACE_DURATION="100ms",
                 FTRACE_MODE=mode) as tell:
        tell("trigger")
        time.sleep(0.15)
        tell("work", "trigger")
        work.analyze("--resume")
        tell("work")
    assert work.calls()["trigger"] == 1 and "work" not in work.calls()


GOES_ON = """
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>
static volatile int total;
__attribute__((noipa)) void leaf(void) { total++; }
__attribute__((noipa)) void *idle(void *unused) { pause(); return unused; }
int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, idle, NULL);
    for (int i = 0; i < 300; i++)
        leaf(), usleep(1000);
    sleep(1);
    puts(*(volatile unsigned char *)leaf == 0xe9 ? "patched" : "whole");
}
"""


@pytest.mark.parametrize("mode", ["trace", "summary"])
def test_the_duration_ends_for_an_idle_thread_too_and_the_patches_come_off(work, patcher, mode):
    work.compile(GOES_ON, "-O2", "-fcf-protection=none", instrument=False)
    start = time.monotonic()
    result = work.record(FTRACE_PATCH=1, FTRACE_DURATION="150ms", FTRACE_MODE=mode)
    before_the_sleep_ns = (time.monotonic() - start - 1) * 1e9
    assert result.stdout == "whole\n"
    assert max(f["total_ns"] for f in work.report("--flat")["functions"]) < before_the_sleep_ns


@EVERY_WAY
def test_a_ring_is_kept_when_a_call_is_slow(work, way):
    with running(work, way, FTRACE_MODE="ring", FTRACE_SNAPSHOT_IF="serve = 1s") as tell:
        tell("quick", "quick", "work", "slow", "quick", "work")
    assert [path.name for path in work.folder.glob("*.slow-*")] == [f"trace.bin.slow-{tell.pid}-1"]
    copy = f"trace.bin.slow-{tell.pid}-1"
    assert own_paths(work, copy) == {"main;serve": 3, "main;work": 1, "main;work;leaf": 100}
    assert "crash" not in work.analyze(copy).stderr
