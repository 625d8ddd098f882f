"""Which function a comparison blames, on seeded synthetic profiles."""

import re
import xml.etree.ElementTree as ElementTree

import pytest

from saved_profiles import MS, write_sides
from test_diff import INCONCLUSIVE, PASS, PROGRAM, REGRESSION, diff

SORT = "_ZSt4sortIPiEvT_S1_"  # std::sort<int*>
NEXT = "_ZN9__gnu_cxx4nextEv"  # __gnu_cxx::next()
HEADER = "decode@/usr/include/codec.h"


class TestLibraries:
    @pytest.mark.parametrize("helper", [SORT, HEADER])
    def test_time_goes_to_the_caller_below_which_it_grew(self, work, helper):
        base = {**PROGRAM, f"main;read;{helper}": 20, f"main;emit;{helper}": 20}
        write_sides(work, base, {**base, f"main;emit;{helper}": 30})
        report = diff(work, status=REGRESSION)
        emit = report["rows"]["emit"]
        assert report["blamed"] == {"emit"}
        assert emit["head_ns"] == pytest.approx(15 * MS, rel=0.02)
        assert emit["head_charged_ns"] == pytest.approx(45 * MS, rel=0.02)
        assert emit["change_percent"] == pytest.approx(100 * 10 / 35, abs=2)

    def test_new_helper_is_not_blamed(self, work):
        write_sides(work, PROGRAM, {**PROGRAM, f"main;read;{SORT}": 1,
                                    f"main;read;{SORT};{NEXT}": 9})
        assert diff(work, status=REGRESSION)["blamed"] == {"read"}

    def test_own_function_below_a_helper_answers_for_itself(self, work):
        base = {**PROGRAM, f"main;read;{SORT}": 5, f"main;read;{SORT};less": 20}
        write_sides(work, base, {**base, f"main;read;{SORT};less": 30})
        assert diff(work, status=REGRESSION)["blamed"] == {"less"}

    def test_edited_copy_of_a_header_is_the_programs_own(self, work):
        write_sides(work, {**PROGRAM, f"main;{HEADER}": 20},
                    {**PROGRAM, "main;decode@/src/codec.h": 30})
        assert diff(work, status=REGRESSION)["blamed"] == {"decode"}

    def test_budget_can_ignore_a_helper(self, work):
        write_sides(work, {**PROGRAM, f"main;read;{SORT}": 9}, {**PROGRAM, f"main;read;{SORT}": 30})
        (work / "budget").write_text("[function std::sort]\nignore = true")
        diff(work, "--budget", "budget", status=PASS)

    def test_limit_on_calls_blames_the_caller(self, work):
        write_sides(work, {**PROGRAM, f"main;read;{NEXT}": (0.01, 100)},
                    {**PROGRAM, f"main;read;{NEXT}": (0.02, 200)})
        assert diff(work, "--max-calls-increase", "5", status=REGRESSION)["blamed"] == {"read"}


class TestExtraCalls:
    @staticmethod
    def program(lookups):
        return {**PROGRAM, "main;read;lookup": (lookups / 100, lookups),
                "main;read;lookup;hash": (lookups / 10, 3 * lookups)}

    def test_belong_to_the_first_function_that_makes_more(self, work):
        write_sides(work, self.program(100), self.program(200))
        report = diff(work, status=REGRESSION)
        assert report["blamed"] == {"read"}
        assert "hash (300 to 600)" in report["rows"]["read"]["reason"]

    def test_add_up_over_callees_that_are_each_negligible(self, work):
        def program(calls):
            return {**PROGRAM, **{f"main;emit;put{i}": (calls / 500, calls) for i in range(12)}}

        write_sides(work, program(100), program(200))
        assert diff(work, status=REGRESSION)["blamed"] == {"emit"}

    def test_of_main_are_named_by_what_it_calls(self, work):
        write_sides(work, PROGRAM, {**PROGRAM, "main;parse": (60, 2),
                                    "main;parse;token": (50, 2000)})
        assert diff(work, status=REGRESSION)["blamed"] == {"parse"}

    def test_do_not_excuse_a_callee_that_got_slower_itself(self, work):
        write_sides(work, PROGRAM, {**PROGRAM, "main;emit;token": (40, 410)})
        assert diff(work, status=REGRESSION)["blamed"] == {"token"}


@pytest.mark.parametrize("name", ["run()::{lambda()#%d}::operator()", "$_%d::operator()",
                                  "{unnamed type#%d}::get", "main._omp_fn.%d"])
class TestNumberedNames:
    def sides(self, work, name, head):
        def program(costs):
            return {**PROGRAM, **{"main;" + name % (i + 1): cost for i, cost in enumerate(costs)}}

        write_sides(work, program([(2, 80), (20, 40), (24, 40)]),
                    {**program(head), "main;in_another_build": 0.001})

    @pytest.mark.parametrize("head", [[(0.001, 1), (2, 80), (20, 40), (24, 40)],
                                      [(20, 40), (24, 40)], [(20, 40), (2, 80), (24, 40)]],
                             ids=["added", "removed", "reordered"])
    def test_match_across_builds(self, work, name, head):
        self.sides(work, name, head)
        assert not diff(work, "--max-calls-increase", "0", status=PASS)["blamed"]

    def test_hide_no_regression(self, work, name):
        self.sides(work, name, [(0.001, 1), (2, 80), (20, 40), (36, 40)])
        report = diff(work, status=REGRESSION)
        assert report["blamed"] == {name % 4}
        assert report["rows"][name % 4]["base_ns"] == pytest.approx(24 * MS, rel=0.02)


class TestWaiting:
    @staticmethod
    def blamed(work, base, head):
        def program(costs):
            return {stack: {"calls": 1, "self_ns": ms * MS, "blocked_ns": ms * MS}
                    if "wait" in stack else ms for stack, ms in costs.items()}

        write_sides(work, program(base), program(head), threads=2, waits=True)
        return diff(work, status=REGRESSION)["blamed"]

    def test_is_excused_only_as_far_as_another_thread_slowed_down(self, work):
        assert self.blamed(work, {"wait": 50, "worker": 50}, {"wait": 150, "worker": 60}) == \
            {"wait", "worker"}

    def test_is_not_excused_by_its_own_thread(self, work):
        base = {"main": 1, "main;wait": 50, "main;work": 50, "worker": 50}
        assert self.blamed(work, base, {**base, "main;wait": 70, "main;work": 70}) == \
            {"wait", "work"}

    def test_uses_each_slowdown_once(self, work):
        base = {"main": 1, "main;wait_a": 50, "main;wait_b": 50, "worker": 50}
        head = {"main": 1, "main;wait_a": 70, "main;wait_b": 70, "worker": 70}
        assert len(self.blamed(work, base, head)) == 2


class TestRefusals:
    ON_CALLS = ["--threshold", "none", "--max-calls-increase", "2"]

    def reason(self, work, *options):
        """What the report says first, which JSON and JUnit must repeat."""
        refusal = diff(work, *options, status=INCONCLUSIVE)["refusal"]
        text, junit = (work.analyze("--diff", "base", "head", "--format", form, *options,
                                    status=INCONCLUSIVE).stdout for form in ("text", "junit"))
        assert " ".join(text.split()).startswith(f"Inconclusive. {refusal}")
        assert refusal in ElementTree.fromstring(junit).find(".//testcase/skipped").text
        return refusal

    @pytest.mark.parametrize("options", [[], ON_CALLS])
    @pytest.mark.parametrize("base, head, side", [
        ([True], [False], "head"), ([False], [True], "base"), ([False], [False], "head"),
        ([True, True], [True, False], "head"), ([True, False], [True, False, False], "head")])
    def test_unfinished_process(self, work, options, base, head, side):
        write_sides(work, PROGRAM, PROGRAM, exits=base, of_head={"exits": head})
        assert f"The {side} did not finish" in self.reason(work, *options)

    def test_workers_may_be_stopped_on_both_sides_but_not_early(self, work):
        write_sides(work, PROGRAM, PROGRAM, exits=[True, False])
        assert "taken to be intended" in diff(work, status=PASS)["warnings"][0]
        write_sides(work, PROGRAM, {**PROGRAM, "main;parse;token": (5, 200)}, exits=[True, False])
        assert "did not finish" in self.reason(work)

    @pytest.mark.parametrize("options", [[], ON_CALLS])
    @pytest.mark.parametrize("head", [
        {"main": 1, "main;log": (0.01, 3), "main;solve": 30, "main;solve;pivot": (20, 70)},
        {"main": 1, "main;usage": 0.1}, {"main": 1}], ids=["other", "usage", "nothing"])
    def test_another_program(self, work, options, head):
        write_sides(work, PROGRAM, head)
        assert "one program" in self.reason(work, *options)

    def test_new_name_does_not_carry_more_calls_past_their_limit(self, work):
        write_sides(work, {**PROGRAM, "main;get": (1, 100)}, {**PROGRAM, "main;fetch": (1, 300)})
        assert "get" in diff(work, *self.ON_CALLS, status=INCONCLUSIVE)["rows"]["fetch"]["reason"]


class TestSmallDoubts:
    def sides(self, work, ms):
        def program(phase):
            return lambda run: {**PROGRAM, "main;seed": ms * (0.5, 1.5)[(run + phase) % 2]}

        write_sides(work, program(0), program(1), runs=10, noise=0.001)

    def test_pass_and_say_what_is_ruled_out(self, work):
        self.sides(work, 1.5)
        report = diff(work, status=PASS)
        assert (report["rows"]["seed"]["verdict"], report["rows"]["seed"]["minor"]) == \
            ("inconclusive", True)
        assert report["ruled_out_ns"] == pytest.approx(1.5 * MS, rel=0.05)
        text = " ".join(work.analyze("--diff", "base", "head").stdout.split())
        assert re.search(r"1 function in doubt; there, a growth by more than 1\.\d+ ms", text)

    def test_a_large_one_does_not(self, work):
        self.sides(work, 8)
        diff(work, "--threshold", "10", status=INCONCLUSIVE)


@pytest.mark.parametrize("head", [
    {"main": 1, "main;outer": 0.01, "main;outer;inner": 50},
    {"main": 1, "main;outer": 0.01, "main;outer;inner": 2},
    {"main": 1, "main;outer": {"calls": 1, "self_ns": 1000, "hooks_ns": 50 * MS}}])
@pytest.mark.parametrize("order", [1, -1])
def test_no_row_has_percentages_that_contradict_each_other(work, head, order):
    base = {"main": 1, "main;outer": 20}
    write_sides(work, *[{**PROGRAM, **side} for side in (base, head)][::order])
    result = work.analyze("--diff", "base", "head", "--all", status=None)
    for line in result.stdout.splitlines():
        figures = [float(figure) for figure in re.findall(r"(?<!of )([-+][\d.]+)%", line)]
        assert min(figures, default=0) >= -100
        assert len(figures) < 2 or abs(figures[0] - figures[1]) < 50, line


def test_markdown_fits_a_comment(work):
    names = [f"main;f{i}_{'x' * 300}" for i in range(400)] + ["main;" + "y" * 70_000]
    write_sides(work, *({"main": 1, **dict.fromkeys(names, (1, calls))} for calls in (1, 2)),
                runs=1)
    text = work.analyze("--diff", "base", "head", "--format", "markdown", "--all",
                        "--max-calls-increase", "0", status=REGRESSION).stdout
    assert text.startswith("### Regression") and 30_000 < len(text) < 65_536
    assert "Left out to fit a comment" in text.splitlines()[-1]


@pytest.mark.parametrize("place, cost, is_suspect", [
    ((0x1030, 200), 39, True), ((0x1040, 200), 39, False), ((0x1030, 210), 39, False),
    ((0x1030, 200), 70, False), ((0x1030, 200), (39, 2), False),
], ids=["moved", "aligned alike", "edited", "doubled", "called more"])
def test_code_that_only_moved_is_said_to_have_and_comes_last(work, place, cost, is_suspect):
    write_sides(work, PROGRAM, {**PROGRAM, "main;parse": cost, "main;read": 24},
                places={"parse": (0x1000, 200)}, of_head={"places": {"parse": place}})
    report = diff(work, status=REGRESSION)
    assert report["blamed"] == {"parse", "read"}
    assert ("-falign-functions" in report["rows"]["parse"]["reason"]) == is_suspect
    assert report["functions"][0]["name"] == ("read" if is_suspect else "parse")
