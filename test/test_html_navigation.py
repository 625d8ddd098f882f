"""Getting around the HTML page in Chromium: mouse, keyboard, search, address and layout."""

import pytest

from export_inputs import BAKERY_SELF_MS, BAKERY_TOTAL_MS, MS, export, made_up_bakery
from harness import Workspace
from html_page import DOWN, ENTER, ESCAPE, LEFT, RIGHT, UP, nanoseconds
from saved_profiles import write_profile
from trace_writer import Trace

pytestmark = pytest.mark.browsing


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
