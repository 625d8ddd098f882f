"""Files that are cut, corrupted, left by a killed writer, or no traces at all."""

import json
import os
import random
import time

import pytest

import trace_writer as tw
from trace_writer import Trace

STEPS = ["first", "second", "third"]


def stepped_trace(**options):
    """One function in each chunk of events."""
    trace = Trace()
    thread = trace.process(**options).thread()
    with thread.call("main"):
        for name in STEPS:
            if name != STEPS[0]:
                thread.new_chunk()
            thread.leaf(name, 100)
    return trace, thread


def outcome(work, data):
    """The functions that were called, and whether damage was reported; None for an error."""
    (work / "damaged.bin").write_bytes(data)
    result = work.analyze("damaged.bin", "--format", "json", status=None)
    assert result.returncode in (0, 2), result.stderr
    if result.returncode == 2:
        assert "damaged.bin" in result.stderr
        return None
    flat = json.loads(result.stdout)
    return ({function["name"] for function in flat["functions"] if function["calls"]} - {"main"},
            any("damaged" in warning for warning in flat["warnings"]))


@pytest.fixture
def layout(work):
    """The bytes of a stepped trace, and where its records and each step's chunk end."""
    trace, _ = stepped_trace()
    ends = [tw.HEADER_SIZE]
    for chunk in trace.chunks():
        ends.append(ends[-1] + len(bytes(chunk)))
    return trace.save(work / "trace.bin").read_bytes(), ends[1:]


def test_a_cut_keeps_every_chunk_before_it(work, layout):
    data, ends = layout
    near_ends = {end + step for end in [8, tw.HEADER_SIZE, *ends] for step in (-1, 0, 1, 40)}
    for size in sorted(near_ends | set(range(0, len(data), 37))):
        if size < len(data):
            kept = {name for name, end in zip(STEPS, ends[1:]) if end <= size}
            assert outcome(work, data[:size]) == ((kept, True) if size >= ends[0] else None), size


def test_a_flipped_bit_costs_only_its_chunk(work, layout):
    data, ends = layout
    generator = random.Random(1)
    for position in [*range(ends[1], ends[1] + 40, 3), *range(ends[0], len(data), 13)]:
        damaged = bytearray(data)
        damaged[position] ^= 1 << generator.randrange(8)
        kept = {name for name, start, end in zip(STEPS, ends, ends[1:])
                if not start <= position < end}
        assert outcome(work, damaged) == (kept, True), position


@pytest.mark.parametrize("position", [0, 7, 12, 15, 20, 35, 48, 70])
def test_a_damaged_header_is_worked_around(work, layout, position):
    damaged = bytearray(layout[0])
    damaged[position] ^= 0x55
    assert outcome(work, damaged) == (set(STEPS), True)


def test_lost_records_leave_the_calls_unnamed(work, layout):
    data, ends = layout
    damaged = data[:tw.HEADER_SIZE].ljust(ends[0], b"\0") + data[ends[0]:]
    assert outcome(work, damaged) == ({"[unknown]"}, True)


def test_chunks_are_found_after_stray_bytes(work, layout):
    data, ends = layout
    assert outcome(work, data[:ends[1]] + b"abc" + data[ends[1]:]) == (set(STEPS), True)


def test_a_chunk_that_is_simply_gone_is_reported(work):
    trace, _ = stepped_trace()
    records, first, _, third = trace.chunks()
    data = trace.save(work / "trace.bin", [records, first, third]).read_bytes()
    assert outcome(work, data) == ({"first", "third"}, True)


@pytest.mark.parametrize("written", [0, 64, None])
@pytest.mark.parametrize("at_the_end", [False, True])
def test_a_writer_killed_while_packing_loses_nothing(work, written, at_the_end):
    trace, thread = stepped_trace(exits=False)
    *before, twin = trace.chunks()
    live = thread.events_chunk(2, packed=False, live=True)
    start = bytes(twin)[:written]
    unwritten = len(bytes(twin)) - len(start)
    torn = start + bytes(unwritten)
    chunks = [live, *before, torn] if at_the_end else [live, torn, *before]
    data = trace.save(work / "trace.bin", chunks).read_bytes()
    assert outcome(work, data[:len(data) - unwritten * at_the_end]) == (set(STEPS), False)
    assert work.calls("damaged.bin")["third"] == 1


def test_summary_nodes_outlive_their_parents(work):
    trace, thread = stepped_trace(mode="summary")
    records = next(thread.process.chunks())
    _, *orphans = thread.tree_chunks(nodes_per_chunk=2)
    data = trace.save(work / "trace.bin", [records, *orphans]).read_bytes()
    assert outcome(work, data) == (set(STEPS), True)


def test_a_newer_format_is_named(work):
    Trace(version=2).save(work / "trace.bin")
    assert "version 2, which is newer" in work.analyze(status=2).stderr


@pytest.mark.parametrize("contents, advice", [
    (None, "does not exist"),
    (b"", "is empty"),
    (b"PERFILE2" + bytes(999), "perf report"),
    (b"gmon\1\0\0\0", "gprof"),
    (b"\x7fELF" + bytes(999), "--run"),
    (b"hello\n", "not a trace"),
])
def test_other_files_get_advice(work, contents, advice):
    if contents is not None:
        (work / "trace.bin").write_bytes(contents)
    assert advice in work.analyze(status=2).stderr


def test_other_kinds_of_file_get_advice(work):
    os.mkfifo(work / "pipe")
    assert "not a regular file" in work.analyze("pipe", status=2, timeout=20).stderr
    (work / "uftrace.data").mkdir()
    for name in ["info", "task.txt"]:
        (work / "uftrace.data" / name).write_text("text")
    assert "read it with uftrace" in work.analyze("uftrace.data", status=2).stderr


def test_large_rings_are_read_whole_while_they_turn(work):
    work.compile("endless.c")
    with work.recording("./app", FTRACE_MODE="ring", FTRACE_RING_SIZE="24M") as program:
        while (work / "trace.bin").stat().st_size < 47 << 20 and program.poll() is None:
            time.sleep(0.05)
        assert not work.report("--info")["damaged"]


@pytest.mark.parametrize("mode", ["trace", "summary"])
def test_a_trace_that_is_being_written_is_whole(work, mode):
    work.compile("endless.c")
    with work.recording("./app", FTRACE_MODE=mode, FTRACE_MAX_SIZE="50M"):
        reports = [work.report("--info") for _ in range(3)]
    assert not any(report["damaged"] for report in reports)
    calls = [report["calls"] for report in reports]
    assert calls == sorted(calls)
