"""A comparison as an HTML page, in Chromium, and as an SVG flame graph."""

import re

import pytest

from harness import Workspace
from saved_profiles import write_sides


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
