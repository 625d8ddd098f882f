"""What summary and ring modes promise beyond exact calls, which test_cases.py covers."""

import pytest

from harness import calls_on_path, nodes_on_path

pytestmark = pytest.mark.recording


def size_after(work, *command, **settings):
    work.record(*command, **settings)
    return (work / "trace.bin").stat().st_size


def test_a_summary_does_not_grow_with_the_run(work):
    work.compile("steps.c")
    short = size_after(work, "./app", 1000, FTRACE_MODE="summary")
    long = size_after(work, "./app", 20_000_000, FTRACE_MODE="summary")
    assert long <= short + 4096
    assert work.calls()["step"] == 20_000_000


@pytest.mark.parametrize("mode", ["summary", "ring"])
def test_ended_threads_do_not_grow_the_file_without_bound(work, mode):
    work.compile("thread_after_thread.c")
    few = size_after(work, "./app", 500, FTRACE_MODE=mode)
    many = size_after(work, "./app", 3000, FTRACE_MODE=mode)
    assert many - few < 2500 * 200


def test_a_summary_sees_blocked_time(user_work):
    user_work.compile("layers.c")
    user_work.record(FTRACE_MODE="summary")
    [wait] = nodes_on_path(user_work.report("--tree"), "main;store;util_wait")
    assert wait["self_ns"] > 135_000_000


def test_a_ring_keeps_the_latest_calls_under_their_frames(work):
    work.compile("two_acts.c")
    size = size_after(work, "./app", 2_000_000, FTRACE_MODE="ring", FTRACE_RING_SIZE="256K")
    tree = work.report("--tree")
    assert size < 2 * 256 * 1024
    assert 5000 < calls_on_path(tree, "main;second_act;late_step") < 2_000_000
    assert calls_on_path(tree, "main;first_act;early_step") == 0


def test_each_thread_has_its_own_ring(work):
    work.compile("steps.c")
    work.record("./app", 500_000, 3, FTRACE_MODE="ring")
    tree = work.report("--tree")
    assert calls_on_path(tree, "main;walk;step") > 10_000
    assert calls_on_path(tree, "walk;step") > 20_000


@pytest.mark.parametrize("mode, calls", [("trace", 200_000), ("summary", 200_000), ("ring", 5000)])
def test_a_waiting_program_can_be_read(work, mode, calls):
    work.compile("two_acts.c")
    with work.recording("./app", calls, FTRACE_MODE=mode):
        assert work.calls() == {"main": 1, "first_act": 1, "early_step": calls, "interval": 1}


def test_a_ring_can_be_read_while_it_turns(work):
    work.compile("endless.c")
    possible = {"main", "left_walk", "left_step", "right_walk", "right_step"}
    with work.recording("./app", FTRACE_MODE="ring"):
        for _ in range(10):
            tree = work.report("--tree")
            names = [node["name"] for node in tree["nodes"]]
            assert {"main", "left_walk"} <= set(names) <= possible
            assert len(names) == len(set(names))
