"""Whose time it is: the hooks', the tracer's, a library's, generated code's, or spent waiting."""

import random

import pytest

import trace_writer as tw
from harness import all_paths
from trace_writer import Trace

LIBC = "/lib/libc.so.6"


def self_times(work, *options):
    return all_paths(work.report("--tree", *options), "self_ns")


@pytest.mark.parametrize("mode", ["trace", "summary"])
def test_hooks_and_pauses_are_taken_out(work, mode):
    trace = Trace()
    process = trace.process(mode=mode)
    for callee, caller in [(10, 5), (900, 900), (1, 1)]:
        process.cost(callee, caller)
    thread = process.thread()
    with thread.call("main"):
        thread.run(1000)
        thread.pause(tw.TRACER, 50_000)
        for ticks in [0, 30] * 10:
            thread.leaf("jittery", ticks)
        thread.leaf("tiny", 4)
    trace.save(work / "trace.bin")
    expected = {"main": 1000 - 10 - 21 * 5, "main;jittery": 300 - 20 * 10, "main;tiny": 0}
    assert self_times(work) == expected
    assert self_times(work, "--raw") == {"main": 51_000, "main;jittery": 300, "main;tiny": 4}
    for options in [[], ["--raw"]]:
        info = work.report("--info", *options)
        assert (info["measured_ns"], info["overhead_ns"]) == (51_304, 51_304 - 985)
    if mode == "trace":
        assert work.report("--replay")["calls"][0]["total_ns"] == 985


def test_hooks_that_were_sampled_are_taken_out_once(work):
    trace = Trace()
    process = trace.process(mode="summary")
    process.sampling(period_ns=1000, purpose=1)
    process.cost(100, 100)
    thread = process.thread()
    with thread.call("main"):
        thread.run(5000)
        thread.pause(tw.TRACER, 1000)
    trace.save(work / "trace.bin")
    # Not less the cost again; docs/accuracy.md gives 20% of it back to the function called.
    assert self_times(work) == {"main": 5000 + 200 * 20 // 100}


def sampled_thread(mode="trace", source=tw.PERF):
    trace = Trace()
    process = trace.process(mode=mode)
    process.sampling(period_ns=1000, source=source)
    return trace, process.thread()


@pytest.mark.parametrize("mode", ["trace", "summary"])
def test_library_samples_become_leaves(work, mode):
    trace, thread = sampled_thread(mode)
    with thread.call("main"):
        thread.run(10_000)
        for name, module in [("memcpy", LIBC), ("memcpy", LIBC), ("main", None), (None, None),
                             ("__cyg_profile_func_enter@plt", None)]:
            thread.sample(name, module)
        with thread.call("brief"):
            thread.run(300)
            thread.sample("strlen", LIBC)
    trace.save(work / "trace.bin")
    assert self_times(work) == \
        {"main": 8000, "main;memcpy": 2000, "main;brief": 0, "main;brief;strlen": 300}
    assert work.calls()["memcpy"] == 0
    assert self_times(work, "--hide", "memcpy")["main"] == 10_000


def test_paths_shorter_than_a_sample_keep_the_library_share(work):
    trace, thread = sampled_thread()
    generator = random.Random(1)
    for path in range(2000):
        with thread.call(f"caller{path}"), thread.call("copy"):
            thread.run(100)
            if path % 10 == 0:
                thread.sample(*generator.choice([("memcpy", LIBC), ("copy", None)]))
    samples = sum(value == tw.code(tw.SAMPLE, thread.process.address("memcpy", LIBC))
                  for value, _ in thread.pieces[0].events)
    trace.save(work / "trace.bin")
    self_ns = {f["name"]: f["self_ns"] for f in work.report()["functions"]}
    assert self_ns["memcpy"] == pytest.approx(samples * 1000, rel=0.01)
    assert self_ns["memcpy"] + self_ns["copy"] == 200_000


def test_an_uninstrumented_program_has_sampled_roots(work):
    trace, thread = sampled_thread(source=tw.CPU_TIMER)
    thread.sample("work")
    thread.event(tw.WEIGHT, 4)
    thread.sample("qsort", LIBC)
    thread.sample(0xDEAD0000)
    trace.save(work / "trace.bin")
    assert self_times(work) == {"work": 1000, "qsort": 4000, "[unknown]": 4000}


def test_generated_code_is_named_by_address_and_time(work):
    trace, thread = sampled_thread()
    process = thread.process
    for name, samples in [("Old.method", 1), ("New.method", 2)]:
        process.generated_code(name, 0x1FF00, 0x200, thread.now + 5)
        for _ in range(samples):  # the first comes before the code is announced
            thread.sample(0x20010)
            thread.run(10)
        process.generated_code("", 0x1FF00, 0, thread.now - 1)
    thread.sample(0x20010)
    trace.save(work / "trace.bin")
    assert {f["name"]: (f["module"], f["self_ns"]) for f in work.report()["functions"]} == {
        "Old.method": ("[jit]", 1000), "New.method": ("[jit]", 2000),
        "[unknown]": ("[unknown]", 1000)}


@pytest.mark.parametrize("mode", ["trace", "summary"])
def test_waiting_is_part_of_self_time(work, mode):
    trace, thread = sampled_thread(mode)
    thread.pause(tw.BLOCKED, 4000)
    with thread.call("read"):
        thread.run(1)
        thread.pause(tw.BLOCKED, 20)
        thread.pause(tw.PREEMPTED, 300)
    trace.save(work / "trace.bin")
    [read] = work.report()["functions"]
    assert (read["self_ns"], read["blocked_ns"], read["preempted_ns"]) == (321, 20, 300)
    [row] = work.report("--threads")["threads"]
    assert (row["total_ns"], row["blocked_ns"], row["preempted_ns"]) == (321, 4020, 300)
    assert self_times(work, "--clock", "cpu") == {"read": 1}


def test_cpu_time_without_context_switches_comes_from_samples(work):
    trace, thread = sampled_thread(source=tw.CPU_TIMER)
    with thread.call("mostly_asleep"):
        thread.run(1_000_000)
        thread.sample("mostly_asleep")
    trace.save(work / "trace.bin")
    tree = work.report("--tree", "--clock", "cpu")
    assert all_paths(tree, "self_ns") == {"mostly_asleep": 1000}
    assert "estimated from" in tree["warnings"][0]


def test_cpu_time_without_samples_is_refused(work):
    trace = Trace()
    trace.process().thread().leaf("main", 1)
    trace.save(work / "trace.bin")
    assert "FTRACE_SWITCHES" in work.analyze("--clock", "cpu", status=2).stderr
