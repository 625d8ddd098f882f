"""The HTML page, used in Chromium with the mouse and the keyboard."""

import re
import signal

import pytest

from export_inputs import (BAKERY_SELF_MS, BAKERY_TOTAL_MS, HOSTILE_SHOWN, MS, bakery_line, export,
                           hostile_recording, made_up_bakery, made_up_interpreter, recorded)
from harness import Workspace, require_patcher
from html_page import DOWN, ENTER, ESCAPE, LEFT, RIGHT, UP, Page, nanoseconds
from saved_profiles import write_profile, write_sides
from trace_writer import BLOCKED, PREEMPTED, RESULT, SIGNED, TAG, TEXT, Trace
from viewers import chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    yield Page(browser)
    # Script errors show here, and so would any attempt to use the network.
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []


@pytest.fixture(scope="module")
def bakery(tmp_path_factory):
    return made_up_bakery(tmp_path_factory)


def test_the_first_screen_names_the_hot_spot(page, bakery):
    page.open(bakery)
    assert page.texts("#hot-spots .entry")[0][:2] == ["knead", "65.0%"]
    assert page.text("#details h2") == "knead"


def test_the_function_table_has_the_times_and_sorts(page, bakery):
    page.open(bakery)
    page.click("Functions")
    for column, expected_ms in ((1, BAKERY_SELF_MS), (3, BAKERY_TOTAL_MS)):
        assert {row[0]: nanoseconds(row[column]) / MS for row in page.rows()} == expected_ms
    page.click("Calls")
    assert [(row[0], row[5]) for row in page.rows()[:2]] == [("knead", "7"), ("fold", "4")]
    page.click("Function")
    assert [row[0] for row in page.rows()] == sorted(BAKERY_SELF_MS)


def test_callers_and_callees_lead_to_each_other(page, bakery):
    page.open(bakery)
    page.click("knead")
    assert {row[0]: row[2] for row in page.texts(".callers .entry")} == {"bake": "3×", "fold": "4×"}
    page.find(".callers [title=bake]").click()
    assert {row[0] for row in page.texts(".callees .entry")} == {"knead", "rest"}


def test_a_click_zooms_and_escape_zooms_out(page, bakery):
    page.open(bakery, "--focus", "bake")
    left, right = page.frame_at(0.002, 2), page.frame_at(0.9, 2)
    assert (left, right) == ("knead", "rest")
    page.actions().click().perform()
    page.settle()
    assert page.text("#details h2") == page.frame_at(0.002, 2) == right
    page.press(ESCAPE)
    assert page.frame_at(0.002, 2) == left


def test_the_flame_graphs_work_by_keyboard(page, bakery):
    page.open(bakery, "--focus", "bake")
    page.press("1" + DOWN)
    assert page.text("#status").startswith("bake: ")
    page.press(DOWN + RIGHT + ENTER)
    assert page.frame_at(0.002, 2) == page.text("#details h2") == page.frame_at(0.99, 2) == "rest"
    page.press("2" + LEFT)
    assert page.text("#details h2") == "knead"
    page.press(DOWN)
    assert page.text("#details h2") == "bake"


def test_a_hot_spot_zooms_the_inverted_graph_to_its_callers(page, bakery):
    page.open(bakery)
    page.click("Inverted")
    page.click("rest")
    assert [page.frame_at(0.01, depth) for depth in (1, 2)] == ["rest", "bake"]


def test_search_highlights_filters_and_sums(page, bakery):
    page.open(bakery, "--focus", "bake")
    plain = page.colour_at(0.5, 1)
    page.press("/BAK")
    assert page.text("#matches") == "1 function, 100.0% of the time"
    assert page.colour_at(0.5, 1) != plain
    page.press(ENTER)
    assert page.text("#details h2") == "bake"
    page.click("Functions")
    assert [row[0] for row in page.rows()] == ["bake"]
    page.press("/" + ESCAPE)
    assert len(page.rows()) == 3


def test_the_tree_opens_and_closes(page, bakery):
    page.open(bakery, "--focus", "fold")
    page.press("4" + DOWN + LEFT)
    assert [row[0] for row in page.rows()] == ["▸fold"]
    page.press(RIGHT)
    assert len(page.rows()) >= 3


def test_the_thread_selector(page, bakery):
    page.open(bakery)
    page.choose("starts-with(., 'shift: apprentice')")
    page.click("Functions")
    assert {row[0]: row[5] for row in page.rows()} == {"apprentice": "1", "fold": "4", "knead": "4"}


def test_the_theme_switches(page, bakery):
    page.open(bakery)
    light = page.colour_at(0.5, 0)
    page.click("Theme")
    assert sum(page.colour_at(0.5, 0)) < 384 < sum(light)


def test_back_forward_and_reload_show_what_was_shown(page, bakery):
    page.open(bakery)
    seen = [page.shown()]
    for step in (lambda: page.choose("contains(., 'apprentice')"), lambda: page.press("/fol"),
                 lambda: page.press(ENTER), lambda: page.click("Inverted"),
                 lambda: page.click("fold"), lambda: page.click("Theme")):
        step()
        assert page.shown() not in seen
        seen.append(page.shown())
    page.browser.refresh()
    page.settle()
    assert page.shown() == seen[-1]
    for earlier in reversed(seen[:-1]):
        page.go(-1)
        assert page.shown() == earlier
    page.go(2)
    assert page.shown() == seen[2]


def test_a_return_to_the_page_shows_the_thread_that_the_selector_names(page, bakery):
    page.open(bakery)
    page.choose("contains(., 'apprentice')")
    page.browser.get("about:blank")
    page.browser.back()
    page.settle()
    assert page.text("#parts :checked").endswith("20.0 ms")
    assert page.text("#hot-spots h2").endswith("of 20.0 ms")


def test_a_link_says_what_to_show(page, bakery):
    page.load(export(bakery, "html")[0], tab="functions", sort="-Total", search="a", time="running",
              function="bake")
    assert page.column("Function") == ["apprentice", "bake", "knead", "main"]
    assert page.text("#details h2") == "bake"
    assert page.text("#matches").startswith("3 of 4 functions")


@pytest.mark.parametrize("value", ["<b>x</b>", "__proto__", "0x99999999999.-1..x"])
def test_an_address_of_nonsense_stays_text(page, bakery, value):
    keys = "tab of time function frame zoom inverted search sort theme".split()
    page.load(export(bakery, "html")[0], **dict.fromkeys(keys, value))
    assert page.find("#search").get_property("value") == value
    assert (page.text("#details h2"), page.text("#matches")) == ("knead", "No function matches")
    assert page.browser.find_elements("css selector", "b") == []


def test_escape_and_arrows_work_wherever_the_focus_is(page, bakery):
    page.open(bakery, "--focus", "bake")
    page.press(DOWN + DOWN + RIGHT + ENTER)
    assert page.frame_at(0.002, 2) == "rest"
    page.click("Theme")
    page.press(ESCAPE)
    assert page.frame_at(0.002, 2) == "knead"
    page.click("knead")
    page.press(UP)
    assert page.text("#details h2") == "bake"


def test_the_status_bar_follows_the_function_the_thread_and_the_tab(page, bakery):
    page.open(bakery)
    page.press(DOWN)
    assert page.text("#status").startswith("main: 80.0 ms (80.0%)")
    page.click("apprentice")
    assert page.text("#status").startswith("apprentice: 20.0 ms (20.0%)")
    page.choose("contains(., 'apprentice')")
    assert page.text("#status").startswith("apprentice: 20.0 ms (100.0%)")
    page.click("Tree")
    assert page.text("#status") == "Arrow keys move, open and close."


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


@pytest.fixture(scope="module")
def thicket(tmp_path_factory):
    """Sixty levels, three tiny functions, and a template argument that no short name shows."""
    work = Workspace(tmp_path_factory.mktemp("thicket"))
    costs = {"main": 1, "main;_ZN5Table4findISt3mapIiiEEEvv": 600}
    costs |= {f"main;wide{number}": 100 for number in range(3)}
    costs |= {f"main;wide{number};remap{number}": 0.003 - number / 1000 for number in range(3)}
    path = "main"
    for level in range(2, 61):
        path += f";a_name_of_ordinary_length_{level}"
        costs[path] = 1
    write_profile(work / "saved", costs)
    return export(work, "html", "saved")[0]


def test_search_counts_steps_and_shows_the_smallest_match(page, thicket):
    page.load(thicket)
    page.press("/map")
    assert page.text("#matches") == "3 functions, <0.1% of the time"
    assert [row[0] for row in page.texts("#hot-spots .entry")] == ["remap0", "remap1", "remap2"]
    start_of_wide1 = (700 + 1.5) / 960
    red, green, blue, *_ = page.colour_at(start_of_wide1, 3)
    assert min(red, blue) > green + 100 and page.frame_at(start_of_wide1, 3) == "remap1"
    page.press(ENTER + ENTER)
    assert page.text("#matches").startswith("2 of 3 functions")
    assert page.frame_at(0.5, 3) == "remap1"
    page.find("#previous").click()
    assert page.text("#matches").startswith("1 of 3 functions")


def test_deep_rows_keep_their_names_in_a_narrow_window(page, thicket):
    with page.narrowed(1024):
        page.load(thicket, tab="tree", function="a_name_of_ordinary_length_60")
        assert "60 a_name_of_ordinary_length_60" in page.column("Function")
        assert page.browser.execute_script(
            "return [...document.querySelectorAll('.grid, .grid .cell, .grid .own')]"
            ".filter((part) => part.scrollWidth > part.clientWidth).length") == 0


def test_a_squeezed_scope_keeps_room_for_its_ellipsis(page, work):
    write_profile(work / "saved", {"main": 1, f"main;_ZN5Outer70{'x' * 70}Ev": 5})
    page.load(export(work, "html", "saved")[0])
    assert page.browser.execute_script(
        "return Math.min(...[...document.querySelectorAll('.entry .scope:not(:empty)')]"
        ".map((scope) => scope.offsetWidth || 0), 999)") in range(14, 100)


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


def test_a_hundred_thousand_nodes(page, work):
    """Made-up times: in a recording, one pre-empted call would decide where the keys lead."""
    trace = Trace()
    thread = trace.process().thread()

    def step(number, levels):
        with thread.call(f"step_{number}"):
            thread.run(200)
            for callee in range(10 if levels > 1 else 0):
                step(callee, levels - 1)
        if levels == 4:
            thread.new_chunk()

    with thread.call("main"):
        step(0, 6)
    trace.save(work / "trace.bin")
    page.open(work)
    page.press("1" + DOWN * 7 + ENTER)
    assert page.frame_at(0.5, 7).startswith("step_")
    page.press("2" + DOWN * 3 + ENTER + "3/step_7")
    assert [(row[0], row[5]) for row in page.rows()] == [("step_7", "11,111")]


def test_fifty_thousand_levels(page, work):
    trace = Trace()
    thread = trace.process().thread()
    thread.enter("main")
    for level in range(1, 50_001):
        thread.enter("descend")
        thread.leaf("step_0", 200)
        if level % 10_000 == 0:
            thread.new_chunk()
    with thread.call("step_1"):
        thread.leaf("step_9", 200)
    while thread.stack:
        thread.exit()
    trace.save(work / "trace.bin")
    page.open(work)
    assert "Zoom in" in page.text(".legend")
    page.press("2" + DOWN * 3 + ENTER + "4/step_9" + ENTER)
    assert "50003 step_9" in [row[0] for row in page.rows()]


@pytest.fixture(scope="module")
def two_builds(tmp_path_factory):
    work = Workspace(tmp_path_factory.mktemp("builds"))
    write_sides(work, {"main": 0.1, "main;slower": 1, "main;faster": 100, "main;gone": 20},
                {"main": 0.1, "main;slower": 300, "main;faster": 30})
    return work


def test_a_diff_is_red_and_blue_and_has_the_verdicts(page, two_builds):
    two_builds.analyze("--diff", "base", "head", "--export", "html", "-o", "diff.html", status=1)
    page.load(two_builds / "diff.html")
    assert page.text("#verdict").startswith("Regression")
    assert page.texts("#hot-spots .entry")[0][:2] == ["slower", "regression"]
    assert (page.frame_at(0.5, 2), page.frame_at(0.98, 2)) == ("slower", "faster")
    (red, _, blue), (other_red, _, other_blue) = page.colour_at(0.5, 2), page.colour_at(0.98, 2)
    assert red > blue + 100 and other_blue > other_red

    page.choose("contains(., 'base')")
    assert "gone" in [page.frame_at(share / 20, 2) for share in range(12, 20)]
    page.click("Verdicts")
    verdicts = two_builds.report("--diff", "base", "head", status=1)["functions"]
    assert [row[:2] for row in page.rows()] == [[row["name"], row["verdict"]] for row in verdicts]


def test_a_diff_labels_its_figures_and_sorts_by_what_it_shows(page, work):
    helper = "main;order;_ZSt4sortIPiEvT_S1_@/usr/include/c++/12/bits/stl_algo.h"
    rest = {"main": 100, "main;scan": 200}
    write_sides(work, {**rest, "main;order": 0.016, helper: 10, "main;log": 0.01},
                {**rest, "main;order": 0.017, helper: 17, "main;log": 0.05}, noise=0)
    work.analyze("--diff", "base", "head", "--export", "html", "-o", "diff.html", status=1)
    page.load(work / "diff.html", tab="verdicts")
    assert page.texts("#hot-spots .entry")[0] == [
        "order", "regression", "10.0 ms → 17.0 ms with helpers", "corrected +7.00 ms"]
    assert "self time alone went from 16.0 us to 17.0 us" in page.text("#details")
    page.click("Change")
    assert page.column("Change")[:3] == ["+7.00 ms", "+7.00 ms", "+40.0 us"]
    assert page.column("Function")[0] == "order"
    page.click("%")
    assert page.column("%")[:3] == ["+400.0%", "+70.0%", "+69.9%"]


def test_a_diff_as_svg(two_builds):
    picture = two_builds.analyze("--diff", "base", "head", "--export", "svg", status=1).stdout
    red, _, blue = bytes.fromhex(re.search(r'<title>slower: .*?fill="#(\w+)"', picture)[1])
    assert ">Regression" in picture and red > blue + 100
