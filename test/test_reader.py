"""Traces to trees and timelines, against a model that knows nothing of chunks."""

import contextlib
import os
import random
import struct
from collections import Counter

import pytest

import trace_writer as tw
from harness import MODES, all_paths
from trace_writer import Trace

NAMES = ["parse", "lex", "emit", "alloc", "hash"]


class RandomRun:
    """Plays random calls on a thread, and logs every call and every stretch of time."""

    def __init__(self, thread, seed, calm):
        """A calm run has long rows of quick enters and exits, which the analyzer takes in bulk."""
        steps, usual = (3000, 300) if calm else (600, 9)
        self.calls, self.stretches = [], []
        generator, open_calls = random.Random(seed), []
        origin = thread.process.trace.start
        for step in range(steps):
            path = open_calls[-1]["path"] if open_calls else ""
            ticks = generator.choice([1, 3, 14, 15, 16, 127] * (usual // 9) +
                                     [128, 70_000, 5_000_000_000])
            state = generator.choice([tw.RUNNING] * usual + [tw.TRACER, tw.BLOCKED, tw.PREEMPTED])
            if path and state != tw.TRACER:
                self.stretches.append((path, thread.now - origin, thread.now - origin + ticks))
            if state == tw.RUNNING:
                thread.run(ticks)
            else:
                thread.pause(state, ticks)
            if generator.random() < 0.4 / usual:
                thread.new_chunk()
            leaves = generator.random() < (0.55 if calm else 0.45)
            if open_calls and (leaves or len(open_calls) >= steps - step):
                open_calls.pop()["end"] = thread.now - origin
                thread.exit(generator.choice([tw.ENTER] * usual + [tw.LEAVE]))
            elif len(open_calls) + 1 < steps - step:
                name, resumed = generator.choice(NAMES), generator.random() < 0.5 / usual
                thread.enter(name, kind=tw.RESUME if resumed else tw.ENTER)
                open_calls.append({"path": f"{path};{name}".lstrip(";"), "resumed": resumed,
                                   "start": thread.now - origin})
                self.calls.append(open_calls[-1])
        assert not open_calls


def random_trace(work, seed, mode):
    generator = random.Random(seed)
    trace = Trace(max_context=generator.choice([2, 1000]), start=generator.getrandbits(58))
    runs = []
    for first_id in [1, generator.choice([0xFFFB, 0xFFFFFF0])]:
        process = trace.process(mode=mode)
        process.next_ids["function"] = first_id
        runs += [RandomRun(process.thread(), generator.random(), calm) for calm in (True, False)]
    chunks = trace.chunks()
    generator.shuffle(chunks)
    trace.save(work / "trace.bin", chunks)
    return runs


def expected_sums(runs, start=0, end=1 << 62):
    calls, self_ns = Counter(), Counter()
    for run in runs:
        calls.update(call["path"] for call in run.calls
                     if not call["resumed"] and start <= call["start"] < end)
        for path, since, until in run.stretches:
            self_ns[path] += max(0, min(until, end) - max(since, start))
    return +calls, +self_ns


def sums(tree):
    return +Counter(all_paths(tree)), +Counter(all_paths(tree, "self_ns"))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("seed", range(5))
def test_random_calls_round_trip(work, seed, mode):
    runs = random_trace(work, seed, mode)
    tree = work.report("--tree")
    assert sums(tree) == expected_sums(runs)
    assert tree["warnings"] == []


@pytest.mark.parametrize("seed", range(5))
def test_a_window_clips_random_calls(work, seed):
    runs = random_trace(work, seed, "trace")
    start, end = sorted(call["start"] for call in random.Random(seed).sample(runs[0].calls, 2))
    window = ["--from", f"{start}ns", "--to", f"{end}ns"]
    calls, self_ns = expected_sums(runs, start, end)
    assert sums(work.report("--tree", *window)) == (calls, self_ns)
    timeline = work.report("--replay", *window)["calls"]
    assert sum(call["self_ns"] for call in timeline) == self_ns.total()
    assert sum(not call["resumed"] for call in timeline) == calls.total()


@pytest.mark.parametrize("seed", range(3))
def test_the_timeline_has_every_random_call(work, seed):
    runs = random_trace(work, seed, "trace")
    expected = [(call["path"].split(";")[-1], call["path"].count(";"), call["start"], call["end"],
                 call["resumed"]) for run in runs for call in run.calls]
    found = [(call["name"], call["depth"], call["start_ns"], call["end_ns"], call["resumed"])
             for call in work.report("--replay")["calls"]]
    assert sorted(found) == sorted(expected)


def test_the_report_does_not_depend_on_the_number_of_cores(work):
    random_trace(work, 0, "trace")
    one_core = {min(os.sched_getaffinity(0))}
    alone = work.report("--tree", preexec_fn=lambda: os.sched_setaffinity(0, one_core))
    assert alone == work.report("--tree")


def one_thread(**options):
    trace = Trace(**options)
    return trace, trace.process().thread()


def test_more_phrases_than_their_cache_holds(work):
    trace, thread = one_thread()
    for _ in range(2):
        for outer in range(400):
            thread.new_chunk()
            with thread.call(f"f{outer}"):
                for inner in range(400):
                    thread.leaf(f"g{inner}", inner % 100)
    trace.save(work / "trace.bin")
    one_core = {min(os.sched_getaffinity(0))}
    flat = work.report(preexec_fn=lambda: os.sched_setaffinity(0, one_core))
    found = {f["name"]: (f["calls"], f["self_ns"]) for f in flat["functions"]}
    assert found == {f"f{i}": (2, 0) for i in range(400)} | \
        {f"g{i}": (800, 800 * (i % 100)) for i in range(400)}


@pytest.mark.parametrize("first", [0, 4])
def test_phrases_that_differ_in_a_few_calls_are_kept_apart(work, first):
    """So many that some share a place in the cache."""
    trace, thread = one_thread()
    choices, expected = random.Random(1), Counter()
    for _ in range(4000):
        names = ["same"] * 8
        names[first:first + 4] = choices.choices("abcdefghijkl", k=4)
        with contextlib.ExitStack() as calls:
            for name in names:
                calls.enter_context(thread.call(name))
            thread.run(1)
        expected.update(names)
    trace.save(work / "trace.bin")
    assert work.calls() == expected


@pytest.mark.parametrize("shift", [0, 3])
def test_one_phrase_many_times_and_into_the_next_epoch(work, shift):
    step = 127 << shift
    trace, thread = one_thread(shift=shift, start=(1 << 32) - 9001 * step)
    with thread.call("main"):
        for _ in range(6000):
            thread.run(step)
            thread.leaf("leaf", step)
    trace.save(work / "trace.bin")
    tree = work.report("--tree")
    assert all_paths(tree) == {"main": 1, "main;leaf": 6000}
    assert all_paths(tree, "self_ns") == {"main": 6000 * step, "main;leaf": 6000 * step}


def test_ticks_are_converted_and_shifted(work):
    trace, thread = one_thread(ns_per_tick=0.25, shift=3)
    thread.leaf("slow", 80_000_000_000)
    trace.save(work / "trace.bin")
    assert all_paths(work.report("--tree"), "self_ns") == {"slow": 20_000_000_000}


@pytest.mark.parametrize("mode", ["trace", "ring"])
def test_a_clock_that_steps_back_takes_no_time(work, mode):
    trace = Trace()
    thread = trace.process(mode=mode).thread()
    with thread.call("main"):
        thread.run(100)
        thread.leaf("early", -30)
        thread.leaf("still_early", 10)
        thread.leaf("late", 50)
    trace.save(work / "trace.bin")
    assert all_paths(work.report("--tree"), "self_ns") == \
        {"main": 100, "main;early": 0, "main;still_early": 0, "main;late": 30}


def test_what_later_versions_add_is_skipped(work):
    trace, thread = one_thread()
    thread.process.record(999, b"new fields", "and text")
    with thread.call("main"):
        thread.event(12, 34)
        thread.pause(9, 70)
    unknown = tw.Chunk(77, 1, 2, 3, b"a new kind of chunk")
    trace.save(work / "trace.bin", [unknown, tw.Chunk(tw.FREE, 0, 0, 0, bytes(64), live=True),
                                    *trace.chunks()])
    tree = work.report("--tree")
    assert (all_paths(tree, "self_ns"), tree["warnings"]) == ({"main": 70}, [])


def test_a_ring_starts_with_its_enclosing_frames(work):
    trace = Trace(max_context=2)
    thread = trace.process(mode="ring").thread()
    with thread.call("main"), thread.call("serve"), thread.call("request"):
        thread.leaf("overwritten", 1000)
        thread.new_chunk()
        thread.leaf("recent", 10)
    records, _, latest = trace.chunks()
    trace.save(work / "trace.bin", [records, latest])
    tree = work.report("--tree")
    assert +Counter(all_paths(tree)) == {"[unknown];serve;request;recent": 1}
    assert any("only the latest events" in warning for warning in tree["warnings"])
    assert not work.report("--info")["damaged"]


def test_several_traces_merge_on_the_wall_clock(work):
    for name, delay_ns in [("early", 0), ("late", 5000)]:
        trace, thread = one_thread(start_realtime_ns=10**18 + delay_ns, start=999 + 7 * delay_ns)
        with thread.call("main"):
            thread.leaf(name, 10)
        trace.save(work / name)
    assert work.calls("late", "early") == {"main": 2, "early": 1, "late": 1}
    starts = {c["name"]: c["start_ns"] for c in work.report("late", "early", "--replay")["calls"]}
    assert (starts["early"], starts["late"]) == (0, 5000)


@pytest.mark.parametrize("mode", MODES)
def test_open_frames_are_named(work, mode):
    trace = Trace()
    thread = trace.process(mode=mode, exits=False).thread()
    thread.enter("main")
    thread.enter("hang")
    trace.save(work / "trace.bin")
    [warning] = work.report()["warnings"]
    assert "no recorded exit" in warning and "main > hang" in warning


def test_a_thread_that_outlives_main_lasts_until_the_exit(work):
    trace, main = one_thread()
    waiter = main.process.thread("waiter")
    waiter.enter("wait")
    main.enter("main")
    main.run(500)
    trace.save(work / "trace.bin")
    tree = work.report("--tree")
    assert all_paths(tree, "self_ns") == {"main": 500, "wait": 500}
    assert tree["warnings"] == []


def test_a_thread_that_lost_events_does_not_last_until_the_exit(work):
    trace, thread = one_thread(lost_events=1234, loss_errno=tw.SIZE_CAP)
    thread.enter("innocent")
    thread.run(10**9)
    trace.save(work / "trace.bin")
    flat = work.report()
    assert (flat["lost_events"], flat["functions"][0]["self_ns"]) == (1234, 0)
    assert "1,234 events were lost" in flat["warnings"][0]
    assert "FTRACE_MAX_SIZE" in flat["warnings"][0]


def test_headers_repeated_by_a_pipe_add_their_losses(work):
    trace, thread = one_thread(lost_events=5, loss_errno=28)
    thread.leaf("main", 1)
    trace.save(work / "trace.bin", [trace.header(), *trace.chunks(), trace.header()])
    flat = work.report()
    assert flat["lost_events"] == 15
    assert ["No space left" in warning for warning in flat["warnings"]] == [True]


def test_filters_and_notes_reach_the_report(work):
    trace, thread = one_thread()
    thread.leaf("main", 1)
    thread.process.record("filter", b"", "FTRACE_MAX_DEPTH", "3")
    for _ in range(2):
        thread.process.record("note", b"", "mind the gap")
    trace.save(work / "trace.bin")
    filters, note = work.report()["warnings"]
    assert "FTRACE_MAX_DEPTH=3" in filters and note == "mind the gap"


def test_threads_that_share_a_tree_add_their_cpu_time(work):
    trace = Trace()
    thread = trace.process(mode="summary").thread()
    thread.leaf("work", 10)
    thread.end(cpu_ns=300)
    thread.process.record("thread", struct.pack("<4I2Q", 1, 4321, 1, 0, thread.now, 50), "next")
    thread.tid = 4321
    thread.end(cpu_ns=450)
    trace.save(work / "trace.bin")
    [row] = work.report("--threads")["threads"]
    assert (row["merged"], row["cpu_ns"]) == (2, 700)
