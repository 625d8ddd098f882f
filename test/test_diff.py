"""--diff, on seeded synthetic profiles: matching, blame, budgets and the output formats."""

import csv
import io
import xml.etree.ElementTree as ElementTree

import pytest

from harness import require
from saved_profiles import MS, write_profile, write_sides

PASS, REGRESSION, ERROR, INCONCLUSIVE = 0, 1, 2, 3
PROGRAM = {"main": 1, "main;read": 20, "main;parse": 30, "main;parse;token": (25, 1000),
           "main;emit": 15, "main;emit;token": (10, 400), "main;log": (0.01, 3)}
SLOWER = {**PROGRAM, "main;emit;token": (20, 400)}


def diff(work, *options, status):
    report = work.report("--diff", "base", "head", *options, status=status)
    report["rows"] = {row["name"]: row for row in report["functions"]}
    report["blamed"] = {r["name"] for r in report["functions"] if r["verdict"] == "regression"}
    return report


def without(costs, *stacks):
    return {stack: cost for stack, cost in costs.items() if stack not in stacks}


def scaled(costs, factor):
    return {stack: (cost[0] * factor, cost[1]) if isinstance(cost, tuple) else cost * factor
            for stack, cost in costs.items()}


def test_unchanged_program_passes(work):
    write_sides(work, PROGRAM, PROGRAM)
    report = diff(work, status=PASS)
    assert (report["schema"], report["verdict"], report["paired"]) == (1, "pass", True)
    assert report["warnings"] == []
    token = report["rows"]["token"]
    assert token["base_ns"] == pytest.approx(35 * MS, rel=0.02)
    assert token["base_calls"] == token["head_calls"] == 1400


def test_blame_goes_to_the_function_and_its_path_not_its_callers(work):
    write_sides(work, PROGRAM, SLOWER)
    report = diff(work, status=REGRESSION)
    token = report["rows"]["token"]
    assert report["blamed"] == {"token"}
    assert token["path"] == "main > emit > token"
    assert token["low_percent"] < 100 * 10 / 35 < token["high_percent"]


def test_threshold_and_floor(work):
    write_sides(work, PROGRAM, {**PROGRAM, "main;read": 23, "main;log": (0.3, 3)}, runs=14)
    assert diff(work, status=REGRESSION)["blamed"] == {"read"}
    assert diff(work, "--threshold", "20", status=PASS)["verdict"] == "pass"
    assert diff(work, "--floor", "0.1%", status=REGRESSION)["blamed"] == {"read", "log"}


def test_improvement(work):
    write_sides(work, SLOWER, PROGRAM)
    report = diff(work, status=PASS)
    assert report["verdict"] == report["rows"]["token"]["verdict"] == "improvement"


def test_unchanged_function_is_not_blamed_when_all_others_get_faster(work):
    write_sides(work, PROGRAM, {**scaled(PROGRAM, 0.7), "main;read": 20})
    assert diff(work, status=PASS)["rows"]["read"]["verdict"] == "pass"


def test_functions_that_each_change_their_own_way_are_no_drift(work):
    write_sides(work, {"main": 50, "main;hash": 80, "main;order": 70, "main;tally": 160},
                {"main": 20, "main;hash": 16, "main;order": 110, "main;tally": 140})
    result = diff(work, status=REGRESSION)
    assert result["blamed"] == {"order"}
    assert result["rows"]["tally"]["change_percent"] == pytest.approx(-12.5, abs=4)


def test_one_stalled_run_changes_nothing(work):
    write_sides(work, PROGRAM, lambda run: {**PROGRAM, "main;read": 900 if run == 3 else 20})
    assert diff(work, status=PASS)["rows"]["read"]["head_ns"] < 21 * MS


def test_preemption_is_taken_out(work):
    preempted = {"calls": 1, "self_ns": 30 * MS, "preempted_ns": 10 * MS}
    write_sides(work, PROGRAM, {**PROGRAM, "main;read": preempted}, waits=True)
    assert diff(work, status=PASS)["without_preemption"]


def test_thread_that_waits_for_a_slower_one_is_not_blamed(work):
    def program(ms):
        return {"join": {"calls": 1, "self_ns": ms * MS, "blocked_ns": ms * MS}, "worker": ms}

    write_sides(work, program(50), program(70), threads=2, waits=True)
    assert diff(work, status=REGRESSION)["blamed"] == {"worker"}


def test_noise_is_inconclusive_until_the_promised_number_of_runs(work):
    write_sides(work, PROGRAM, PROGRAM, runs=4, noise=0.08)
    needed = diff(work, status=INCONCLUSIVE)["runs_needed"]
    assert 4 < needed < 200
    text = work.analyze("--diff", "base", "head", status=INCONCLUSIVE).stdout
    assert f"About {needed} runs a side" in " ".join(text.split())
    write_sides(work, PROGRAM, PROGRAM, runs=4 * needed, noise=0.08)
    diff(work, status=PASS)


@pytest.mark.parametrize("factor, in_turn, host, status", [
    (1.1, True, "here", REGRESSION),
    (1.1, False, "here", INCONCLUSIVE),
    (1.3, False, "here", REGRESSION),
    (1.3, False, "there", INCONCLUSIVE),
    (2.0, False, "there", REGRESSION),
])
def test_uniform_slowdown_may_be_the_machine_unless_runs_alternate(work, factor, in_turn, host,
                                                                   status):
    write_sides(work, PROGRAM, scaled(PROGRAM, factor), in_turn=in_turn, of_head={"host": host})
    assert diff(work, status=status)["paired"] == in_turn


def test_slower_function_is_found_on_a_slower_machine(work):
    write_sides(work, PROGRAM, scaled(SLOWER, 1.1), in_turn=False, of_head={"host": "there"})
    assert diff(work, status=REGRESSION)["blamed"] == {"token"}


def test_saved_baseline_against_repeated_runs(work):
    write_sides(work, PROGRAM, SLOWER)
    report = work.report("--diff", "base/0.profile", "head", status=REGRESSION)
    assert (report["base_runs"], report["head_runs"]) == (1, 10)
    assert report["functions"][0]["name"] == "token"


class TestOneRunASide:
    def test_says_what_it_cannot_know(self, work):
        write_sides(work, PROGRAM, SLOWER, runs=1)
        report = diff(work, status=INCONCLUSIVE)
        assert report["functions"][0]["name"] == "token"
        assert report["rows"]["token"]["low_percent"] is None
        assert report["rows"]["log"]["verdict"] == "pass"
        assert "One run a side" in work.analyze("--diff", "base", "head", status=3).stdout

    def test_flags_a_gross_change(self, work):
        write_sides(work, PROGRAM, {**PROGRAM, "main;read": 60}, runs=1)
        assert diff(work, status=REGRESSION)["blamed"] == {"read"}

    def test_flags_costly_extra_calls(self, work):
        write_sides(work, PROGRAM, {**PROGRAM, "main;emit;token": (17, 680)}, runs=1)
        assert diff(work, status=REGRESSION)["blamed"] == {"emit"}

    def test_can_gate_on_calls_alone(self, work):
        write_sides(work, PROGRAM, SLOWER, runs=1)
        diff(work, "--threshold", "none", "--max-calls-increase", "0", status=PASS)

    def test_a_recording_equals_itself(self, work):
        write_profile(work / "one", PROGRAM)
        assert "same recording" in work.analyze("--diff", "one", "one").stderr


class TestCalls:
    def test_limit_is_exact(self, work):
        write_sides(work, PROGRAM, {**PROGRAM, "main;emit;token": (10, 540)})
        assert "Changed call counts:\n  token" in work.analyze("--diff", "base", "head").stdout
        diff(work, "--max-calls-increase", "10", status=PASS)
        assert diff(work, "--max-calls-increase", "9.9", status=REGRESSION)["blamed"] == {"token"}

    def test_counts_that_vary_are_treated_as_noisy(self, work):
        def program(offset):
            return lambda run: {**PROGRAM, "main;log": (0.01, 100 + (7 * run + offset) % 50)}

        write_sides(work, program(0), program(20))
        report = diff(work, "--max-calls-increase", "0", status=INCONCLUSIVE)
        assert report["rows"]["log"]["calls_vary"] and not report["rows"]["token"]["calls_vary"]
        write_sides(work, program(0), lambda run: {**PROGRAM, "main;log": (0.01, 900 + run)})
        assert diff(work, "--max-calls-increase", "0", status=REGRESSION)["blamed"] == {"log"}


class TestMatching:
    def test_statics_go_by_source_file_not_address(self, work):
        write_sides(work, {"main": 1, "main;init@a.c": 20, "main;init@b.c": 40},
                    {"main": 1, "main;init@src/b.c": 40, "main;init@src/a.c": 30})
        rows = diff(work, status=REGRESSION)["functions"]
        assert {row["unit"]: row["verdict"] for row in rows if row["name"] == "init"} == \
            {"src/a.c": "regression", "src/b.c": "pass"}

    def test_function_may_move_to_another_file(self, work):
        write_sides(work, {"main": 1, "main;init@a.c": 20}, {"main": 1, "main;init@new.c": 20})
        assert diff(work, status=PASS)["rows"]["init"]["presence"] == "both"

    def test_rename_is_listed_and_no_regression(self, work):
        write_sides(work, PROGRAM, {**without(PROGRAM, "main;read"), "main;load": 20})
        report = diff(work, status=PASS)
        assert report["verdict"] == "pass"
        assert [report["rows"][name]["presence"] for name in ("read", "load")] == \
            ["removed", "added"]

    @pytest.mark.parametrize("inlined", [
        {**without(PROGRAM, "main;read"), "main": 21},
        {**without(PROGRAM, "main;emit;token"), "main;emit": 25},
    ], ids=["everywhere", "at one site"])
    def test_inlining_is_no_regression(self, work, inlined):
        write_sides(work, PROGRAM, inlined)
        assert "time moved here" in work.analyze("--diff", "base", "head").stdout

    def test_hooks_of_an_extracted_function_are_no_regression(self, work):
        half = {"calls": 1_000_000, "self_ns": 10 * MS, "hooks_ns": 6 * MS}
        write_sides(work, {**PROGRAM, "main;read": {"calls": 1, "self_ns": 20 * MS, "hooks_ns": 5}},
                    {**PROGRAM, "main;read": {**half, "calls": 1}, "main;read;byte": half},
                    call_cost_ns=10)
        assert diff(work, status=PASS)["verdict"] == "pass"

    @pytest.mark.parametrize("head, culprit", [
        ({**PROGRAM, "main;parse;verify": 8}, "verify"),
        ({**PROGRAM, "new_thread": 8}, "new_thread"),
        ({**without(PROGRAM, "main;read"), "main;load": 28}, "load"),
    ])
    def test_new_cost_is_blamed_on_the_new_function(self, work, head, culprit):
        write_sides(work, PROGRAM, head)
        assert diff(work, status=REGRESSION)["blamed"] == {culprit}


@pytest.mark.parametrize("head", [PROGRAM, SLOWER])
@pytest.mark.parametrize("facts, warning", [
    ({"lost_events": 1000}, "lost 6,000 events"),
    ({"damaged": True}, "damaged"),
    ({"mode": 2}, "different modes (trace and summary)"),
    ({"mode": 3}, "ring mode"),
    ({"filters": "FTRACE_MAX_DEPTH=2"}, "FTRACE_MAX_DEPTH=2"),
    ({"sample_source": 1}, "FTRACE_SAMPLE"),
])
def test_unlike_recordings_get_no_verdict(work, head, facts, warning):
    write_sides(work, PROGRAM, head, runs=6, of_head=facts)
    assert any(warning in text for text in diff(work, status=INCONCLUSIVE)["warnings"])


class TestBudget:
    @pytest.mark.parametrize("budget, blamed", [
        ("[function tok*]\nignore = true", set()),
        ("[defaults]\nthreshold = 40", set()),
        ("[total]\nthreshold=15\n[function *]\nthreshold=2\n[function token]\nthreshold=40", set()),
        ("[function parse]\nmax-self-time = 25ms", {"token", "parse"}),
        ("[function parse]\nmax-self-time = 35ms\nmax-total-time = 60ms", {"token"}),
        ("[function parse]\nmax-total-time = 50ms", {"token", "parse"}),
        ("[function log]\nmax-calls = 2", {"token", "log"}),
        ("\ufeff# typed\r\n\r\n [ Function  token ] \r\n\tIgnore= TRUE \r\n", set()),
        ("[defaults] # for all\nthreshold =\u00a0'40 %' ; noisy", set()),
    ])
    def test_limits(self, work, budget, blamed):
        write_sides(work, PROGRAM, SLOWER)
        (work / "budget").write_text(budget)
        assert diff(work, "--budget", "budget", status=bool(blamed))["blamed"] == blamed

    def test_command_line_wins_over_defaults(self, work):
        write_sides(work, PROGRAM, SLOWER)
        (work / "budget").write_text("[defaults]\nthreshold = 40")
        diff(work, "--budget", "budget", "--threshold", "5", status=REGRESSION)

    def test_pattern_that_matches_nothing_is_warned_of(self, work):
        write_sides(work, PROGRAM, PROGRAM)
        (work / "budget").write_text("\n[function tokn]\nignore = true")
        [warning] = diff(work, "--budget", "budget", status=PASS)["warnings"]
        assert warning.startswith("budget:2:") and "token" in warning

    @pytest.mark.parametrize("budget, message", [
        ("threshold = 5", "budget:1: put [defaults]"),
        ("[defaults]\n\ntreshold = 5", "budget:3: this section has no key 'treshold'"),
        ("# nothing", "budget has no section"),
        ("[parse]", "budget:1: [parse] is none of"),
        ("[function]", "budget:1: [function] is none of"),
        ("[function f]\nmax-self-time = 5", "budget:2: '5' is not a time"),
        ("[function f]\nthreshold = -5", "budget:2: '-5' is not a percentage"),
        ("[function f]\nmax-calls = 1.5", "budget:2: '1.5' is not a count"),
        ("[function f]\nignore", "budget:2: 'ignore' is neither"),
        ("[total\nignore = true", "budget:1: '[total' is neither"),
    ])
    def test_mistake_is_reported_with_its_line(self, work, budget, message):
        (work / "budget").write_text(budget)
        assert message in work.analyze("--diff", "a", "b", "--budget", "budget", status=2).stderr


class TestFormats:
    NAME = 'a<b>&"|`*\x1b[31m\uffff'

    def output(self, work, form):
        write_sides(work, {**PROGRAM, self.NAME: 10}, {**PROGRAM, self.NAME: 13})
        return work.analyze("--diff", "base", "head", "--format", form, status=REGRESSION).stdout

    def test_text(self, work):
        text = self.output(work, "text")
        assert text.startswith("Regression in 1 function.\n") and "\x1b" not in text

    def test_markdown_table_survives_any_name(self, work):
        rows = [line for line in self.output(work, "markdown").splitlines() if line.startswith("|")]
        assert len(rows) == 2 + 1 + 7
        assert {row.replace("\\|", "").count("|") for row in rows} == {9}

    def test_csv(self, work):
        rows = list(csv.DictReader(io.StringIO(self.output(work, "csv"))))
        assert [row["verdict"] for row in rows] == ["regression"] + ["pass"] * 6

    def test_junit(self, work):
        suite = ElementTree.fromstring(self.output(work, "junit")).find("testsuite")
        [failed] = [case for case in suite.iter("testcase") if case.find("failure") is not None]
        assert failed.get("name").startswith('a<b>&"|')
        assert (suite.get("tests"), suite.get("failures")) == ("8", "1")

    @pytest.mark.parametrize("head, status", [(PROGRAM, PASS), (SLOWER, REGRESSION)])
    def test_junitparser_agrees_with_the_exit_status(self, work, head, status):
        write_sides(work, PROGRAM, head)
        work.analyze("--diff", "base", "head", "--format", "junit", "-o", "out.xml", status=status)
        assert work.run(require("junitparser"), "verify", "out.xml", status=status).stderr == ""


@pytest.mark.parametrize("arguments, message", [
    (["base"], "expected two operands"),
    (["base", "missing"], "missing"),
    (["base", "empty"], "holds no trace"),
    (["base", "head", "--threshold", "lots"], "--threshold: 'lots'"),
    (["base", "head", "--budget", "missing"], "missing"),
    (["base", "head", "--export", "pprof", "-o", "out"], "html or svg"),
    (["base", "head", "-o", "base/0.profile"], "would replace the input"),
    (["base", "head", "--runs", "3"], "--compare"),
])
def test_bad_usage(work, arguments, message):
    write_sides(work, PROGRAM, PROGRAM, runs=1)
    (work / "empty").mkdir()
    assert message in work.analyze("--diff", *arguments, status=ERROR).stderr
