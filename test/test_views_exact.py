"""The views on synthetic traces, whose every nanosecond is known."""

import random
import re

import pytest

import trace_writer as tw

US = 1000


def row_of(text, name):
    [row] = [line for line in text.splitlines() if re.search(rf"%.*\b{name}\b", line)]
    return row


@pytest.fixture
def sampled(work):
    trace = tw.Trace()
    process = trace.process()
    process.sampling(period_ns=US)
    process.cost(callee=10, caller=0)
    thread = process.thread()
    with thread.call("main"):
        with thread.call("copy"):
            thread.run(4 * US + 10)
            for _ in range(3):
                thread.sample("memcpy", "/lib/libc.so.6")
            thread.sample("copy")
        with thread.call("wait"):
            thread.run(US + 10)
            thread.pause(tw.BLOCKED, 6 * US)
            thread.pause(tw.PREEMPTED, 2 * US)
        for _ in range(100):
            thread.leaf("tiny", 11)
    trace.save(work / "trace.bin")
    return work


@pytest.mark.parametrize("view, key", [("--flat", "functions"), ("--tree", "nodes")])
def test_sampled_and_uncertain_rows_are_marked(sampled, view, key):
    text = sampled.analyze(view).stdout
    assert re.search(r" - .*memcpy \[sampled\]$", row_of(text, "memcpy"))
    assert "~" in row_of(text, "tiny") and "~" not in row_of(text, "wait")
    assert "4 samples at" in text and "(perf)" in text
    rows = {row["name"]: row for row in sampled.report(view)[key]}
    assert (rows["memcpy"]["sampled"], rows["memcpy"]["calls"]) == (True, 0)
    assert rows["tiny"]["uncertain"] and not rows["wait"]["uncertain"]


def test_waiting_is_shown_and_can_be_left_out(sampled):
    wait = sampled.report("--sort", "blocked")["functions"][0]
    assert (wait["name"], wait["blocked_ns"], wait["preempted_ns"]) == ("wait", 6 * US, 2 * US)
    assert re.search(r"6\.00 us +2\.00 us", row_of(sampled.analyze().stdout, "wait"))
    [call] = sampled.report("--slowest", "wait")["calls"]
    assert (call["blocked_ns"], call["preempted_ns"]) == (6 * US, 2 * US)
    on_cpu = {f["name"]: f["self_ns"] for f in sampled.report("--clock", "cpu")["functions"]}
    assert on_cpu["wait"] == wait["self_ns"] - 8 * US


def test_quantiles_are_within_two_percent(work):
    generator = random.Random(1)
    times = [int(generator.lognormvariate(9, 2)) for _ in range(5000)]
    trace = tw.Trace()
    thread = trace.process().thread()
    for time in times:
        thread.leaf("request", time)
    trace.save(work / "trace.bin")
    report = work.report("--slowest", "request")
    times.sort()
    for key, rank in (("median_ns", 2500), ("p90_ns", 4500), ("p99_ns", 4950)):
        assert report[key] == pytest.approx(times[rank - 1], rel=0.02)
    for bucket in report["histogram"]:
        assert bucket["calls"] == sum(bucket["from_ns"] <= t < bucket["to_ns"] for t in times)
    assert [call["total_ns"] for call in report["calls"]] == times[:-101:-1]


def random_calls(thread, generator, marks, depth=0):
    """Makes calls, and returns them in the order of their start as (depth, name, nanoseconds)."""
    calls = []
    for _ in range(generator.randrange(5 - depth) if depth else 40):
        name, start = generator.choice("ab"), thread.now
        with thread.call(name):
            thread.run(generator.randrange(1, 100))
            if marks and generator.random() < 0.1:
                thread.mark("note")
            below = random_calls(thread, generator, marks, depth + 1)
        calls += [(depth, name, thread.now - start), *below]
    return calls


def unfold(rows, depth=0):
    """Consumes [depth, name, repeats] rows, and returns the (depth, name) of each call."""
    calls = []
    while rows and rows[0][0] == depth:
        _, name, repeats = rows.pop(0)
        calls += [(depth, name), *unfold(rows, depth + 1)] * repeats
    return calls


@pytest.mark.parametrize("marks", [False, True])
@pytest.mark.parametrize("min_ns, levels", [(0, 9), (80, 9), (0, 2), (150, 3)])
def test_replay_against_a_model(work, marks, min_ns, levels):
    trace = tw.Trace()
    calls = random_calls(trace.process().thread(), random.Random(7), marks)
    trace.save(work / "trace.bin")
    expected = [call for call in calls if call[2] >= min_ns and call[0] < levels]
    options = ("--replay", "--min-time", f"{min_ns}ns", "--depth", levels)

    rows = work.report(*options)["calls"]
    assert [(r["depth"], r["name"], r["total_ns"]) for r in rows if not r["mark"]] == expected

    text = work.analyze(*options).stdout
    column = re.search(r"^.*(?=function$)", text, re.M)[0]
    folded = [[len(indent) // 2, name, int(repeats or 1)] for indent, name, repeats in
              re.findall(rf"^.{{{len(column)}}}( *)([ab])(?: ×(\d+))?$", text, re.M)]
    assert len(folded) < len(expected) or min_ns
    assert unfold(folded) == [call[:2] for call in expected]


def test_a_long_replay_becomes_an_overview(work):
    trace = tw.Trace()
    thread = trace.process().thread()
    for step in range(1000):
        thread.leaf(f"step{step}", 900 * US if step == 987 else step + 1)
    trace.save(work / "trace.bin")
    text = work.analyze("--replay").stdout
    assert "step987" in text and "step1\n" not in text and "Hid calls shorter than" in text
    assert work.analyze("--replay", "--all").stdout.count("  step") == 1000


def test_slowest_keeps_the_callees_of_nested_calls_apart(work):
    trace = tw.Trace()
    thread = trace.process().thread()
    with thread.call("walk"):
        thread.leaf("a", 1)
        thread.leaf("b", 20)
        with thread.call("walk"):
            thread.leaf("b", 300)
            thread.leaf("a", 4000)
        thread.leaf("a", 50000)
        thread.leaf("b", 600000)
    trace.save(work / "trace.bin")
    assert [[(callee["name"], callee["calls"], callee["total_ns"]) for callee in call["callees"]]
            for call in work.report("--slowest", "walk")["calls"]] == \
        [[("b", 2, 600020), ("a", 2, 50001), ("walk", 1, 4300)], [("a", 1, 4000), ("b", 1, 300)]]


def test_spread_counts_a_process_that_lacks_a_function_as_zero(work):
    trace = tw.Trace()
    for pid, ns in enumerate([0, 700, 0, 300], 1):
        thread = trace.process(pid).thread()
        thread.leaf("all", 10 * pid)
        if ns:
            thread.leaf("some", ns)
    trace.save(work / "trace.bin")
    assert [[row[key] for key in ("name", "min_ns", "median_ns", "max_ns", "slowest")]
            for row in work.report("--spread")["functions"]] == \
        [["some", 0, 150, 700, "example:2"], ["all", 10, 25, 40, "example:4"]]
