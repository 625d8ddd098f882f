"""Recorded values stay with their calls in every mode, and reach every view."""

import csv
import json
import signal
import struct

import pytest

import trace_writer as tw
from harness import Workspace, require_attaching, require_patcher
from viewers import query_perfetto

LOOKUP = "lookup(n:i64, key:str, bucket:i32):i64"
BATCH = "batch(name:str, count:i32):i32"


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    require_patcher()
    folder = Workspace(tmp_path_factory.mktemp("lookups"))
    return {kind: folder.compile("lookups.c", "-O2", output=kind, instrument=kind == "hooked")
            for kind in ("plain", "hooked")}


@pytest.fixture
def app(programs):
    return programs["plain"]


def values_of(call):
    return [argument["value"] for argument in call["args"]] + [call["result"]]


def true_values(n):
    return [n, "key" + str(abs(n) or "")[::-1], abs(n) % 3, n * 1000003]


def lookups(work, *options):
    """The numbers of the whole calls, each of which is checked."""
    calls = [values_of(call) for call in work.report("--replay", *options)["calls"]
             if call["name"] == "lookup" and not call["resumed"] and not call["unfinished"]]
    assert calls == [true_values(values[0]) for values in calls]
    return [values[0] for values in calls]


def test_a_ring_keeps_the_latest(work, app):
    work.record(app, 30000, FTRACE_ARGS=LOOKUP, FTRACE_MODE="ring", FTRACE_RING_SIZE="64K")
    numbers = lookups(work)
    assert 300 < len(numbers) < 3000 and numbers == list(range(30000))[-len(numbers):]


def test_a_pipe_and_a_forked_child(work, app):
    work.run("sh", "-c", f"LD_PRELOAD={work.shim} {app} 2000 fork | cat >trace.bin",
             FTRACE_ARGS=LOOKUP, FTRACE_OUTPUT="/dev/stdout")
    assert lookups(work) == [*range(2000), -7]


def test_damage_costs_only_its_own_chunk(work, app):
    work.record(app, 3000, FTRACE_ARGS=LOOKUP)
    data = bytearray((work / "trace.bin").read_bytes())
    packed = struct.pack("<2I", 0xC7F1B5E9, tw.PACKED_EVENTS)
    data[data.index(packed, data.index(packed) + 8) + 100] ^= 0xFF
    (work / "trace.bin").write_bytes(data)
    numbers = lookups(work)
    assert 2900 < len(numbers) < 3000 and numbers[-1] == 2999


def test_signals_and_vanishing_pages(work, app):
    work.record(app, "storm", FTRACE_ARGS=f"{LOOKUP}, peek(text:str)")
    assert [n for n in lookups(work, "--hide", "peek") if n >= 0] == list(range(10000))
    assert work.calls()["peek"] == 10000  # its text may be anything that has taken the page since


@pytest.mark.parametrize("kind", ["plain", "hooked"])
def test_short_calls_are_still_left_out(work, programs, kind):
    work.record(programs[kind], 3000, "fork", FTRACE_ARGS=LOOKUP, FTRACE_MIN_TIME="20ms")
    numbers = lookups(work)
    assert numbers[-1] == -7 and len(numbers) < 30


@pytest.mark.parametrize("kind", ["plain", "hooked"])
def test_a_budget_spares_them(work, programs, kind):
    work.record(programs[kind], 100000, FTRACE_ARGS="lookup(n:i64)", FTRACE_PATCH=1,
                FTRACE_OVERHEAD="1%")
    functions = {function["name"]: function for function in work.report("--flat")["functions"]}
    assert functions["lookup"]["calls"] == 100000 and not functions["busy"]["calls_complete"]


def test_library_calls(work, app):
    work.analyze("--run", "--libcalls", "--args", "strcmp,strtol", "--", app, 12)
    calls = {call["name"]: values_of(call) for call in work.report("--replay")["calls"]}
    assert calls["strtol"] == ["12", "0x0", 10, 12]
    assert calls["strcmp"][:2] == ["12", "wait"] and calls["strcmp"][2] < 0
    assert "--libcalls" in work.analyze("--run", "--args", "strcmp", "--", app, 1).stderr


def test_attach(work, app):
    require_attaching()
    with work.start(app, "wait", stdin=-1) as process:
        assert process.stdout.readline() == "ready\n"
        for args, expected in [("lookup", [true_values(n) for n in range(3)]),
                               ("batch", [[None]] * 3), ("lookup(bucket)", [[0, 0], [1, 1000003],
                                                                            [2, 2000006]])]:
            with work.start(work.analyzer, "--attach", process.pid, "--args", args) as analyzer:
                assert "recording process" in analyzer.stderr.readline()
                print(3, file=process.stdin, flush=True)
                assert process.stdout.readline() == "done\n"
                analyzer.send_signal(signal.SIGINT)
                analyzer.communicate(timeout=120)
            calls = work.report("--replay")["calls"]
            assert [values_of(call) for call in calls if call["name"] == "lookup"] == expected
        assert process.communicate(timeout=60) == ("", "") and process.returncode == 0


def test_top_shows_arguments_from_long_ago(work, app):
    with work.recording(app, "wait", FTRACE_ARGS=f"await(what:str), {LOOKUP}") as process:
        print(3000, file=process.stdin, flush=True)
        assert process.stdout.readline() == "done\n"
        screens = work.analyze("--top", "--stacks", "--count", 2, "--interval", "50ms").stdout
    assert screens.count('await(what="input", state="done", rest=-3000)') == 2


# ---- Views ----

@pytest.fixture(scope="module")
def traced(module_work, programs):
    module_work.record(programs["plain"], 9000, "fork", FTRACE_ARGS=f"{LOOKUP}, {BATCH}")
    return module_work


def test_slowest(traced):
    assert values_of(traced.report("--slowest", "lookup")["calls"][0]) == true_values(-7)
    assert 'lookup(n=-7, key="key7", bucket=1) = -7000021' in \
        traced.analyze("--slowest", "lookup").stdout
    [batch] = traced.report("--slowest", "batch")["calls"]  # it spans many chunks
    assert values_of(batch) == ["A", 9000, "done", -9000, 9065]


def test_values_groups_calls_and_time(traced):
    groups = traced.report("--values", "lookup:bucket", "--raw")["values"]
    assert {group["value"]: group["calls"] for group in groups} == {0: 3000, 1: 3001, 2: 3000}
    assert [group["total_ns"] for group in groups] == sorted(
        (group["total_ns"] for group in groups), reverse=True)
    assert next(group for group in groups if group["value"] == 1)["total_ns"] >= 50e6
    assert len(traced.report("--values", "lookup:result")["values"]) == 9001
    assert [group["value"] for group in traced.report("--values", "batch:state")["values"]] == [
        "done"]
    assert '"key7"' in traced.analyze("--values", "lookup:key", "--per", "process").stdout
    assert 'n=-7, key="key7", bucket=1' in traced.analyze("--values", "lookup").stdout
    assert "It has: bucket, key, n, result" in traced.analyze("--values", "lookup:k",
                                                              status=2).stderr


def test_chrome(work, app):
    work.record(app, 2, FTRACE_ARGS=f"{LOOKUP}, {BATCH}")
    events = json.loads(work.analyze("--export", "chrome", "-o", "-").stdout)["traceEvents"]
    assert [(event["ph"], event["name"], event["args"]) for event in events
            if event["ph"] != "M" and "args" in event] == [
        ("B", "batch", {"name": "A", "count": 2}),
        ("B", "lookup", {"n": 0, "key": "key", "bucket": 0, "result": 0}),
        ("B", "lookup", {"n": 1, "key": "key1", "bucket": 1, "result": 1000003}),
        ("C", "level", {"value": 2}),
        ("E", "batch", {"state": "done", "rest": -2, "result": 67})]


def test_perfetto(work, app):
    work.record(app, 1, FTRACE_ARGS=f"{LOOKUP}, batch(name:str):i32")
    work.analyze("--export", "perfetto", "-o", "timeline")
    tables = query_perfetto(
        work / "timeline",
        args=("name, key, display_value",
              "from slice join args using(arg_set_id) where key glob 'debug.*'"),
        counters=("name, value", "from counter join process_counter_track t on track_id = t.id"))
    assert tables["counters"] == [("level", 1)]
    assert {(name, key[len("debug."):]): value for name, key, value in tables["args"]} == {
        ("batch", "name"): "A", ("batch", "state"): "done", ("batch", "rest"): "-1",
        ("batch", "result"): "66", ("lookup", "n"): "0", ("lookup", "key"): "key",
        ("lookup", "bucket"): "0", ("lookup", "result"): "0"}


# ---- The format, from another writer ----

def test_values_as_the_format_describes_them(work):
    trace = tw.Trace()
    process = trace.process()
    process.signature("serve", {0: ("id", tw.SIGNED, "-1=NONE"), 1: ("key", tw.TEXT, ""),
                                tw.RESULT: ("result", tw.UNSIGNED, "")})
    thread = process.thread()
    with thread.call("serve"):
        thread.value(0, -1)
        thread.value(1, b"=1+1\x1b[2J\xff,\"")
        thread.value(tw.RESULT, 2**64 - 2)
    with thread.call("serve"):
        thread.value(0, 1 << 40)
        thread.value(1, b"torn in two")
        thread.pieces[-1].events.pop()
    trace.save(work / "trace.bin")
    assert [values_of(call) for call in work.report("--replay")["calls"]] == [
        ["NONE", '=1+1\x1b[2J\ufffd,"', 2**64 - 2], [1 << 40, None, None]]
    assert r'serve(id=NONE, key="=1+1\x1b[2J\xff,\"")' in work.analyze("--replay").stdout
    table = work.analyze("--values", "serve:key", "--format", "csv").stdout
    rows = csv.DictReader(table.splitlines())
    assert {row["value"] for row in rows} == {"?", "'=1+1\\x1b[2J\\xff,\""}
