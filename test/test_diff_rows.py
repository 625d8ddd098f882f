"""How a comparison reads: a row's figures agree, and the reason for a regression comes first."""

import re

import pytest

from saved_profiles import write_sides

REST = {"main": 1, "main;read": 20, "main;parse": 30, "main;emit": 15}
REASON = "step: it is called more often; 1,000,000 to 1,460,000 calls, 26.5 ms to 38.7 ms, +46.0%"


@pytest.fixture
def more_calls(work):
    """The hooks of the extra calls could explain nearly all of the extra time."""
    base, head = ({**REST, "main;step": {"calls": calls, "self_ns": ns, "hooks_ns": 1}}
                  for calls, ns in [(1_000_000, 26_500_000), (1_460_000, 38_700_000)])
    write_sides(work, base, head, noise=0, call_cost_ns=50)
    return lambda *options: work.analyze("--diff", "base", "head", *options, status=1).stdout


def row_of(text, name):
    lines = [re.split(r"\s{2,}", line) for line in text.splitlines()]
    titles, cells = (next(line for line in lines if line[-1] == end) for end in ("function", name))
    return dict(zip(titles, cells))


def test_change_is_that_of_the_times_beside_it(more_calls):
    row = row_of(more_calls(), "step")
    assert [row[title] for title in ("verdict", "base", "head", "change", "calls")] == \
        ["regression", "26.5 ms", "38.7 ms", "+46.0%", "+46.0%"]
    assert row["corrected"].startswith("+2.6% ±")


@pytest.mark.parametrize("width", [60, 80, 200])
def test_reason_stands_whole_above_the_table(more_calls, width):
    text = more_calls("--width", width)
    assert REASON in " ".join(text[:text.index("verdict")].split())
    assert max(map(len, text.splitlines())) <= width


@pytest.mark.parametrize("options", [["--format", "markdown"], ["--format", "junit"],
                                     ["--export", "html"]])
def test_other_formats_give_the_same_reason(more_calls, options):
    assert REASON.removeprefix("step: ") in more_calls(*options)


def test_limit_explains_why_one_growth_fails_and_a_larger_one_passes(work):
    head = {**REST, "main;read": 23, "main;log": 0.7}
    write_sides(work, {**REST, "main;log": 0.5}, head, noise=0)
    text = work.analyze("--diff", "base", "head", status=1).stdout
    assert "read: time grew beyond its limit of +5.0%; 20.0 ms to 23.0 ms, +15.0%" in text
    log = row_of(text, "log")
    assert (log["verdict"], log["change"]) == ("pass", "+40.0%") and float(log["limit"][:-1]) > 40


def test_runs_needed_are_those_of_the_likeliest_regression(work):
    def head(run):
        swing = (-1) ** run
        return {"read": 30 + 4 * swing, "parse": 30 + 15 * swing}

    write_sides(work, {"read": 20, "parse": 30}, head, runs=4, noise=0)
    report = work.report("--diff", "base", "head", status=3)
    needs = {row["name"]: row["runs_needed"] for row in report["functions"]}
    assert report["runs_needed"] == needs["read"] < needs["parse"]
    assert "read: probably slower" in work.analyze("--diff", "base", "head", status=3).stdout


def test_hide_may_name_a_function_of_one_side_but_not_of_none(work):
    write_sides(work, REST, {**REST, "main;read": 15, "main;read;fill": 5})
    rows = work.report("--diff", "base", "head", "--hide", "fill,emit")["functions"]
    assert {row["name"] for row in rows} == {"main", "read", "parse"}
    assert "did you mean 'fill'" in \
        work.analyze("--diff", "base", "head", "--hide", "emit,fil", status=2).stderr


def test_a_few_samples_make_no_removed_function(work):
    write_sides(work, {**REST, "main;stray": (0.02, 0), "main;large": (1, 0),
                       "main;counted": (0.02, 1)}, REST)
    text = work.analyze("--diff", "base", "head").stdout
    assert set(re.findall(r"^  (\w+): .*removed", text, re.M)) == {"large", "counted"}
