"""What the HTML page shows of each kind of recording, in Chromium."""

import re
import signal

import pytest

from export_inputs import (HOSTILE_SHOWN, MS, bakery_line, export, hostile_recording,
                           made_up_interpreter, recorded)
from harness import require_patcher
from html_page import DOWN, ENTER, nanoseconds
from saved_profiles import write_profile
from trace_writer import BLOCKED, PREEMPTED, RESULT, SIGNED, TAG, TEXT, Trace


def test_waiting_is_ranked_coloured_and_of_the_chosen_thread(page, work):
    trace = Trace()
    process = trace.process()
    process.sampling(period_ns=0, purpose=3)
    for name, state, waited_ms in ("slow", PREEMPTED, 132), ("quick", BLOCKED, 30):
        thread = process.thread(name)
        with thread.call("serve"):
            thread.leaf("compute", 60 * MS)
            with thread.call("fetch"):
                thread.run(10 * MS)
                thread.pause(state, waited_ms * MS)
    trace.save(work / "trace.bin")
    page.load(export(work, "html")[0], function="fetch")
    assert "blocked for 30.0 ms and pre-empted for 132 ms." in page.text("#details")
    for measure, first in {"Running": ["compute", "85.7%", "120 ms"],
                           "Blocked": ["fetch", "100.0%", "30.0 ms"],
                           "All": ["fetch", "60.3%", "182 ms"]}.items():
        page.click(measure, within="aside")
        assert page.texts("#hot-spots .entry")[0] == first

    page.choose("starts-with(., 'quick')")
    assert "it was blocked for 30.0 ms." in page.text("#details")
    assert ["Time in functions", "100 ms"] in page.texts("#facts div")
    (red, _, blue), (other_red, _, other_blue) = page.colour_at(0.68, 2), page.colour_at(0.72, 2)
    assert red > blue and other_blue > other_red + 50
    page.click("Functions")
    assert page.column("Blocked") == ["", "30.0 ms", ""]


def test_source_lines_are_the_chosen_threads(page, tmp_path_factory):
    work = recorded(tmp_path_factory, "bakery.c", FTRACE_SAMPLE=5000)
    page.open(work)
    page.click("knead")
    hottest = max(page.texts(".lines .entry"), key=lambda row: float(row[1].strip("%") or 0))
    assert re.fullmatch(rf"{bakery_line('long line')} for .*long line \*/", hottest[0])

    for entry in "main", "apprentice":
        page.choose(f"contains(., ': {entry} ')")
        report = work.report("--lines", "knead", "--thread", entry)
        own = [line for line in report["lines"] if line["line"]]
        shown = "".join(map("".join, page.texts(".lines")))
        samples = sum(line["samples"] + line["call_samples"] for line in report["lines"])
        assert (f"Lines{samples:,} sample" in shown) == bool(own)
        assert ("Too few" in shown) == (bool(own) and samples < 100)
        assert ("%" in shown) == (samples >= 100)

    page.load(work / "export.html", function="bake")
    line, = (row for row in page.texts(".lines .entry") if "knead(" in row[0])
    assert float(line[2].strip("%")) > 5 * float(line[1].strip("%") or 0)


def test_a_call_into_an_open_function_has_its_time(page, work):
    made_up_interpreter().save(work / "trace.bin")
    page.open(work)
    assert page.texts(".callees .entry") == [["call", "62.0 ms", "2×"], ["fetch", "9.00 ms", "3×"]]
    page.click("call")
    assert page.texts(".callers .entry") == [["main", "93.0 ms", "1×"], ["loop", "62.0 ms", "2×"]]


def test_lower_bounds_are_marked(page, work):
    write_profile(work / "saved", {"main": 1, "main;hot": (5, 12_399)})
    saved = work / "saved"
    saved.write_text(saved.read_text().replace('"hot"', '"hot", "calls_are_partial": true'))
    page.load(export(work, "html", "saved")[0], function="hot")
    assert page.text("#status").endswith("≥12,399 calls")
    assert ["Calls", "≥12,400"] in page.texts("#facts div")
    assert page.texts(".callers .entry") == [["main", "5.00 ms", "≥12.3K×"]]
    assert "lower bound" in page.text("#details")
    page.click("Functions")
    assert (page.column("Calls"), page.column("Per call")) == (["≥12,399", "1"], ["–", "6.00 ms"])


def test_idle_threads_are_set_aside_until_asked_for(page, work):
    trace = Trace()
    process = trace.process()
    for name, wall_ms, cpu_ms in ("doze", 1000, 1), ("doze", 1000, 3), ("toil", 900, 900):
        thread = process.thread()
        thread.leaf(name, wall_ms * MS)
        thread.end(cpu_ns=cpu_ms * MS)
    trace.save(work / "trace.bin")
    page.load(export(work, "html")[0], function="doze")
    assert page.texts("#hot-spots .entry") == [["toil", "100.0%", "900 ms"]]
    assert page.text("#details .caution").endswith("no calls or samples in: Threads that worked")
    assert page.text("#idleness").startswith("Set aside 2 idle threads: 2.00 s, mostly in doze.")
    assert ["idle" in label for label in page.texts("#parts")[0][2:]] == [False, True, True]
    page.click("Show all threads")
    assert page.texts("#hot-spots .entry")[0] == ["doze", "69.0%", "2.00 s"]
    assert page.text("#parts :checked") == "All threads" and "aside" not in page.text("#idleness")


def test_values_are_ranked_for_the_chosen_threads_and_stay_text(page, work):
    trace = Trace()
    process = trace.process()
    process.signature("get", {0: ("key", TEXT, ""), RESULT: ("result", SIGNED, "")})
    for name, calls in {"one": [(b"<b>a", 7, 5), (b"z", 7, 1)],
                        "two": [(b"<b>a", -1, 3), (b"y", 7, 2)]}.items():
        thread = process.thread(name)
        for key, result, time_ms in calls:
            with thread.call("get"):
                thread.value(0, key)
                thread.run(time_ms * MS)
                thread.value(RESULT, result)
        with thread.call("serve"):
            thread.value(TAG, name.encode(), label="client")
            thread.run(MS)
    trace.save(work / "trace.bin")
    page.load(export(work, "html", "--limit", "2")[0], tab="values")
    assert [(row[0], row[1], row[3]) for row in page.rows()] == [
        ("get: key3 values", "11.0 ms", "4"), ('"<b>a"', "8.00 ms", "2"), ('"y"', "2.00 ms", "1"),
        ("(1 more value)", "1.00 ms", "1"),
        ("get: result2 values", "11.0 ms", "4"), ("7", "8.00 ms", "3"), ("-1", "3.00 ms", "1"),
        ("serve: client2 values", "2.00 ms", "2"), ('"one"', "1.00 ms", "1"),
        ('"two"', "1.00 ms", "1")]
    assert page.browser.find_elements("css selector", "b") == []

    page.choose("starts-with(., 'two')")
    page.click("Values")
    assert page.texts(".values .entry")[0] == ['key="<b>a"', "3.00 ms", "1×"]
    page.press(DOWN + DOWN)
    call, = work.report(*page.text("#status").split()[-3:])["calls"]
    assert (call["result"], call["total_ns"]) == (-1, 3 * MS)


def test_library_calls_are_told_from_the_programs_own(page, work):
    require_patcher()
    work.compile("""#include <setjmp.h>
        #include <stdlib.h>
        static int order(const void *a, const void *b) { return *(char *)a - *(char *)b; }
        int main(void) { jmp_buf place; char word[] = "trace"; setjmp(place);
                         qsort(word, 5, 1, order); }""")
    work.record(FTRACE_LIBCALLS=1)
    path = export(work, "html")[0]
    for name, note in ("qsort", "A library call: "), ("_setjmp", "counted but not timed"):
        page.load(path, function=name)
        assert note in page.text("#details")
    page.load(path, function="order")
    assert "library" not in page.text("#details") and "library call" in page.text(".legend")
    page.click("Inverted")
    for caller in "qsort", "main":
        page.click(caller, within="section[@class='callers']")
        red, green, _ = page.colour_at(0.5, 1)
        assert (green > red) == (caller == "qsort")


def test_locks_have_their_waiters_and_holders(page, work):
    work.compile("contended.c")
    work.record("./app", "other", "deadlock", FTRACE_LOCKS=1, status=-signal.SIGKILL)
    page.load(export(work, "html")[0], tab="locks", of="all", function="rebuild")
    assert ["Deadlocked", "2 threads"] in page.texts("#facts div")
    assert sorted(page.column("Lock")[:6:3]) == ["other_lockdeadlock", "table_lockdeadlock"]
    waited_ns = dict(zip(page.column("Lock"), page.column("Waited")))
    lock, = (lock for lock in work.report("--locks")["locks"] if lock["lock"] == "other_lock")
    held_ns, = (party["wait_ns"] for party in lock["holders"] if party["name"] == "rebuild")
    assert nanoseconds(waited_ns["holderrebuild"]) == pytest.approx(held_ns, rel=0.01)
    assert page.texts(".locks .entry") == [["other_lock", waited_ns["holderrebuild"], "held"]]

    page.choose("contains(., ': main ')")
    waiters = {name.split("thread")[0] for name in page.column("Lock") if name.startswith("waiter")}
    assert waiters == {"waiterlook_up", "waiterlock_forward"}


def test_warnings_are_shown(page, work):
    work.compile("tree_shapes.c")
    work.record(FTRACE_MAX_SIZE="1M")
    with open(work / "trace.bin", "r+b") as trace:
        trace.truncate(trace.seek(0, 2) * 3 // 4)
    page.open(work)
    warnings = work.report("--flat")["warnings"]
    assert warnings and page.texts("#warnings ul") == [warnings]


def test_hostile_names_stay_text(page, tmp_path_factory):
    page.open(hostile_recording(tmp_path_factory))
    assert page.frame_at(0.01, 2) == HOSTILE_SHOWN
    page.press("3/</script>" + ENTER)
    page.browser.refresh()
    assert page.rows()[0][0] == page.text("#details h2") == HOSTILE_SHOWN
    assert "<b>" in page.text("#title")
    assert page.browser.find_elements("css selector", "b") == []
