"""--slowest, --latency and --call on synthetic traces, whose every call is known."""

import json
import random
import re
import shlex

import pytest

import trace_writer as tw

US = 1000


def make_calls(thread, generator, calls, stack=()):
    """Appends what each call should be reported as, in the order of their start."""
    made = []
    for _ in range(generator.randrange(5 - len(stack)) if stack else 20):
        name, start, first = generator.choice("abc"), thread.now, len(calls)
        call = {"name": name, "stack": [*stack, name], "tid": thread.tid, "blocked_ns": 0,
                "start_ns": start - thread.process.trace.start}
        calls.append(call)
        with thread.call(name):
            thread.run(generator.choice([0, 0, 3, 90, 5000]))
            if generator.random() < 0.2:
                call["blocked_ns"] = generator.randrange(1, 1000)
                thread.pause(tw.BLOCKED, call["blocked_ns"])
            if generator.random() < 0.5:
                thread.new_chunk()
            callees = make_calls(thread, generator, calls, (*stack, name))
        call["total_ns"] = thread.now - start
        call["self_ns"] = call["total_ns"] - sum(callee["total_ns"] for callee in callees)
        call["blocked_ns"] += sum(callee["blocked_ns"] for callee in callees)
        call["callees"] = {
            each: (sum(c["name"] == each for c in callees),
                   sum(c["total_ns"] for c in callees if c["name"] == each))
            for each in {callee["name"] for callee in callees}}
        call["rows"] = [(len(c["stack"]) - len(stack) - 1, c["name"]) for c in calls[first:]]
        made.append(call)
    return made


def save_random_trace(path, **settings):
    trace, calls, generator = tw.Trace(**settings), [], random.Random(3)
    process = trace.process()
    for thread in (process.thread(), process.thread()):
        make_calls(thread, generator, calls)
        assert len(thread.pieces) > 32
    trace.save(path)
    return calls


def replayed(work, command):
    return json.loads(work.run(*shlex.split(command), "--format", "json").stdout)["calls"]


@pytest.mark.parametrize("max_context", [1000, 2])
def test_calls_that_span_chunks_and_cores(work, max_context):
    calls = save_random_trace(work / "my trace.bin", max_context=max_context)
    found = work.report("my trace.bin", "--slowest", "*", "--limit", 10000)["calls"]
    for call in found:
        call["callees"] = {c["name"]: (c["calls"], c["total_ns"]) for c in call["callees"]}

    def facts(call):
        return [call[key] for key in ("tid", "start_ns", "stack", "total_ns", "self_ns",
                                      "blocked_ns")] + [sorted(call["callees"].items())]
    assert sorted(map(facts, found)) == sorted(map(facts, calls))
    for call in found[::len(found) // 12]:
        rows = [(row["depth"], row["name"]) for row in replayed(work, call["replay"])]
        assert rows in [known["rows"] for known in calls if facts(known) == facts(call)]


@pytest.mark.parametrize("options", ["--hide b", "--focus b", "--fold-recursion", "--clock cpu",
                                     "--from 20us --to 90us", "lost chunks"])
def test_a_survey_agrees_with_the_timeline(work, options):
    trace = tw.Trace()
    process = trace.process()
    process.sampling(1000000, purpose=3)
    thread = process.thread()
    with thread.call("b"):
        thread.mark("with a mark, a replay reads every event in order")
    make_calls(thread, random.Random(3), [])
    lost = (15, 20) if options == "lost chunks" else ()
    trace.save(work / "trace.bin", [c for c in trace.chunks() if c.sequence not in lost])
    options = [] if lost else options.split()

    def facts(calls):
        return sorted([call[key] for key in ("start_ns", "end_ns", "name", "total_ns", "self_ns",
                                             "unfinished")]
                      for call in calls if not call.get("resumed") and not call.get("mark"))
    expected = facts(work.report("--replay", *options)["calls"])
    found = work.report("--slowest", "*", "--limit", 10000, *options)["calls"]
    assert facts(found) == expected
    for call in found[0], next((call for call in found if call["unfinished"]), found[-1]):
        root, *rest = replayed(work, call["replay"])
        assert facts([root]) == facts([call]) and all(row["depth"] for row in rest)


@pytest.mark.parametrize("options", [[], ["--hide", "b"], ["--raw"]])
def test_latencies_agree_with_the_timeline_under_the_hooks_cost(work, options):
    trace, generator = tw.Trace(ns_per_tick=0.4, shift=2), random.Random(5)
    process = trace.process()
    process.cost(7.25, 11.5)
    thread = process.thread()
    with thread.call("main"):
        thread.mark("with a mark, a replay reads every event in order")
        for _ in range(6000):
            thread.run(generator.choice([0, 8, 20, 40, 900]))
            if len(thread.stack) > 1 and generator.random() < 0.52:
                thread.exit()
            else:
                thread.enter(generator.choice("abc"))
    trace.save(work / "trace.bin")
    calls = work.report("--replay", *options)["calls"]
    for function in work.report("--latency", *options)["functions"]:
        times = sorted(call["total_ns"] for call in calls if call["name"] == function["name"])
        assert (function["min_ns"], function["max_ns"]) == (times[0], times[-1])
        assert function["median_ns"] == pytest.approx(times[(len(times) - 1) // 2], rel=0.02)
    for call in work.report("--slowest", "a", *options)["calls"]:
        assert call["self_ns"] + sum(c["total_ns"] for c in call["callees"]) == call["total_ns"]


def test_an_outlier_is_explained_on_one_screen(work):
    trace = tw.Trace()
    process = trace.process()
    process.sampling(0, purpose=3)
    thread = process.thread()
    with thread.call("main"):
        for request in range(101):
            with thread.call("serve"), thread.call("dispatch"):
                thread.leaf("parse", 2 * US)
                if request == 70:
                    with thread.call("flush"), thread.call("sync"):
                        thread.pause(tw.BLOCKED, 9000 * US)
                for _ in range(1000 if request == 70 else 1):
                    thread.leaf("lookup", US)
    trace.save(work / "trace.bin")
    text = work.analyze("--slowest", "serve").stdout
    assert len(text.splitlines()) <= 40
    assert "1. 10.0 ms, 3,334× the median" in text and "Blocked for 9.00 ms" in text
    rows = {line.split()[-1]: " ".join(line.split()) for line in text.splitlines() if "%  " in line}
    assert list(rows) == ["serve", "dispatch", "flush", "sync", "lookup"]
    assert rows["sync"].startswith("90.0% 9.00 ms 9.00 ms 9.00 ms 1 - -")
    assert rows["lookup"].startswith("10.0% 1.00 ms 1.00 ms - 1,000 1.00 us 1")

    on_cpu = work.analyze("--slowest", "serve", "--clock", "cpu").stdout
    assert "Blocked for 9.00 ms, which these times leave out" in on_cpu and "blocked" not in on_cpu

    replay = work.run(*shlex.split(re.search(r"^Replay it: (.*)", text, re.M)[1])).stdout
    assert re.findall(r"^0\.\d+ .*s +([a-z].*)$", replay, re.M) == \
        ["serve", "dispatch", "parse", "flush", "sync", "lookup ×1,000"]
    path = work.report("--slowest", "serve")["calls"][0]["path"]
    assert [(step["name"], step["median_ns"]) for step in path] == \
        [("serve", 3 * US), ("dispatch", 3 * US), ("flush", 0), ("sync", 0)]


def test_a_deep_path_keeps_its_ends(work):
    trace = tw.Trace()
    thread = trace.process().thread()
    for depth in range(300):
        thread.enter(f"level{depth}")
    thread.run(US)
    trace.save(work / "trace.bin")
    text = work.analyze("--slowest", "level0").stdout
    assert "↳ level2\n" in text and "(292 more levels)" in text and "↳ level299\n" in text


@pytest.mark.parametrize("call, message", [("7", "--call takes an id"), ("1.2.1", "names no call"),
                                           ("9.1.1", "names no call"),
                                           ("1.ffffff.1", "names no call")])
def test_a_wrong_call_id_is_an_error(work, call, message):
    trace = tw.Trace()
    trace.process().thread().leaf("main", US)
    trace.save(work / "trace.bin")
    assert message in work.analyze("--tree", "--call", call, status=2).stderr
