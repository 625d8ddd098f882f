"""The HTML page, used in Chromium with the mouse and the keyboard."""

import re

import pytest

from export_inputs import (BAKERY_SELF_MS, BAKERY_TOTAL_MS, HOSTILE_SHOWN, MS, bakery_line, export,
                           hostile_recording, made_up_bakery, recorded)
from harness import Workspace
from saved_profiles import write_sides
from trace_writer import Trace
from viewers import chromium

# WebDriver's codes for keys.
ENTER, ESCAPE, END, LEFT, UP, RIGHT, DOWN = "\ue007\ue00c\ue010\ue012\ue013\ue014\ue015"
ROW_HEIGHT = 19
UNITS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}


class Page:
    def __init__(self, browser):
        from selenium.webdriver import ActionChains
        self.browser = browser
        self.actions = lambda: ActionChains(browser, duration=0)

    def open(self, work, *arguments):
        self.load(export(work, "html", *arguments)[0])

    def load(self, path):
        self.browser.get(path.as_uri())
        self.settle()

    def settle(self):
        """After a scroll or a change of size, the page draws again in the next frame."""
        self.browser.execute_async_script(
            "requestAnimationFrame(() => setTimeout(arguments[0]))")

    def choose(self, condition):
        self.browser.find_element("xpath", f"//option[{condition}]").click()
        self.settle()

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def text(self, selector):
        return self.find(selector).text

    def texts(self, selector):
        """The texts of the children of each element that matches."""
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])]"
            ".map((row) => [...row.children].map((cell) => cell.textContent))", selector)

    def rows(self):
        return self.texts("[role=tabpanel]:not([hidden]) .body .row")

    def click(self, text):
        self.browser.find_element("xpath", f"//button[.='{text}' or span='{text}']"
                                           "[not(ancestor::*[@hidden])]").click()
        self.settle()

    def press(self, keys):
        self.actions().send_keys(keys).perform()
        self.settle()

    def canvas(self):
        return self.find("[role=tabpanel]:not([hidden]) canvas")

    def point_at(self, share, depth):
        """Moves the mouse to a share of the flame graph's width."""
        box = self.canvas().rect
        actions = self.actions()
        actions.w3c_actions.pointer_action.move_to_location(
            int(box["x"] + share * box["width"]), int(box["y"] + (depth + 0.5) * ROW_HEIGHT))
        actions.perform()

    def frame_at(self, share, depth):
        self.point_at(share, depth)
        return self.text("#tooltip").split("\n")[0]

    def colour_at(self, share, depth):
        """Red, green and blue, from above the frame's text."""
        return self.browser.execute_script(
            "const [canvas, share, y] = arguments;"
            "return [...canvas.getContext('2d').getImageData(share * canvas.width, y, 1, 1).data]",
            self.canvas(), share, depth * ROW_HEIGHT + 3)[:3]


def nanoseconds(text):
    number, unit = text.lstrip("~").split()
    return float(number) * UNITS[unit]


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
    page.press("2" + DOWN)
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


def test_blocked_time(page, bakery):
    page.open(bakery)
    page.press("/rest" + ENTER)
    assert "blocked for 15.0 ms" in page.text("#details")


def test_source_lines(page, tmp_path_factory):
    page.open(recorded(tmp_path_factory, "bakery.c", FTRACE_SAMPLE=5000))
    page.click("knead")
    hottest = max(page.texts(".lines .entry"), key=lambda row: int(row[2].replace(",", "")))
    assert re.fullmatch(rf"{bakery_line('long line')} for .*long line \*/", hottest[0])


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
    assert page.texts("#hot-spots .entry")[0][::2] == ["slower", "regression"]
    assert (page.frame_at(0.5, 2), page.frame_at(0.98, 2)) == ("slower", "faster")
    (red, _, blue), (other_red, _, other_blue) = page.colour_at(0.5, 2), page.colour_at(0.98, 2)
    assert red > blue + 100 and other_blue > other_red

    page.choose("contains(., 'base')")
    assert "gone" in [page.frame_at(share / 20, 2) for share in range(12, 20)]
    page.click("Verdicts")
    verdicts = two_builds.report("--diff", "base", "head", status=1)["functions"]
    assert [row[:2] for row in page.rows()] == [[row["name"], row["verdict"]] for row in verdicts]


def test_a_diff_as_svg(two_builds):
    picture = two_builds.analyze("--diff", "base", "head", "--export", "svg", status=1).stdout
    red, _, blue = bytes.fromhex(re.search(r'<title>slower: .*?fill="#(\w+)"', picture)[1])
    assert ">Regression" in picture and red > blue + 100
