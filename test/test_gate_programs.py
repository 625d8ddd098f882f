"""The gate on real programs. Verdicts here rest on counts, or on changes far beyond any noise."""

import json
import xml.etree.ElementTree as ElementTree

import pytest

from harness import unavailable

ON_CALLS = ["--threshold", "none", "--max-calls-increase", "2"]


def blamed(report):
    return [row["name"] for row in report["functions"] if row["verdict"] == "regression"]


@pytest.fixture(scope="module")
def workers(module_work):
    for name, flags in {"base": [], "crash": ["-DCRASH"], "stripped": ["-s"],
                        "more": ["-s", "-DN=3"]}.items():
        module_work.compile("gate/worker.c", *flags, output=name)
        module_work.run(f"./{name}", LD_PRELOAD=module_work.shim, FTRACE_OUTPUT=f"{name}.bin",
                        status=None)
    return module_work


@pytest.mark.parametrize("arguments, reason", [
    (["--diff", "base.bin", "crash.bin"], "The head did not finish"),
    (["--diff", "base.bin", "crash.bin", *ON_CALLS], "The head did not finish"),
    (["--compare", "./base worker", "./crash worker", "--runs", 1], "The head did not finish"),
    (["--diff", "stripped.bin", "more.bin", *ON_CALLS], "The builds are stripped"),
])
def test_what_cannot_be_judged_does_not_pass(workers, arguments, reason):
    assert workers.analyze(*arguments, status=3).stdout.startswith(f"Inconclusive. {reason}")


def test_one_stripped_binary_can_be_compared_with_itself(workers):
    workers.analyze("--compare", "./stripped", "./stripped", "--runs", 1, *ON_CALLS)


def test_failed_command_is_an_error_in_junit_and_markdown(workers):
    junit, markdown = (workers.analyze("--compare", "./base", "./crash", "--format", form,
                                       status=2).stdout for form in ("junit", "markdown"))
    assert "the head command './crash'" in ElementTree.fromstring(junit).find(".//error").text
    assert markdown.startswith("### No verdict: the head command")


@pytest.mark.parametrize("limit", [["--runs", 1], ["--max-time", "1ms"]])
def test_one_run_a_side_gives_no_verdict_on_times(work, limit):
    work.compile("#include <stdlib.h>\n#include <unistd.h>\n"
                 "int main(int c, char **v) { usleep(atoi(v[1])); }\n")
    report = work.report("--compare", "./app 1000", "./app 100000", *limit, status=3)
    assert any("inlining" in warning for warning in report["warnings"])


def test_second_pass_is_blamed_on_its_caller_not_the_library(work):
    work.compile("gate/second_pass.cpp", "-O2", output="old", compiler="g++")
    work.compile("gate/second_pass.cpp", "-O2", "-DSLOW", output="new", compiler="g++")
    report = work.report("--compare", "./old", "./new", "--runs", 1, *ON_CALLS, status=1)
    assert [name.partition("(")[0] for name in blamed(report)] == ["scan"]


@pytest.mark.parametrize("compiler, change", [("g++", "-DNEARBY"), ("clang++", "-DELSEWHERE")])
def test_one_more_lambda_is_no_regression(work, compiler, change):
    work.compile("gate/lambdas.cpp", output="old", compiler=compiler)
    work.compile("gate/lambdas.cpp", change, output="new", compiler=compiler)
    rows = work.report("--compare", "./old", "./new", "--runs", 1, *ON_CALLS)["functions"]
    assert [row["head_calls"] for row in rows if row["presence"] != "both"] == [1]


@pytest.mark.recording
def test_patching_sees_lost_inlining(work):
    for version in (1, 2):
        work.compile("gate/lost_inlining.c", "-O3", f"-DV={version}", output=f"v{version}",
                     instrument=False)
    report = work.report("--compare", "./v1", "./v2", "--patch", "--clock", "cpu",
                         "--max-time", "1h", "--runs", 30, status=1)
    step = next(row for row in report["functions"] if row["name"] == "step")
    assert (step["presence"], step["head_calls"]) == ("added", 2000 * 4096)
    assert set(blamed(report)) <= {"step", "pass"}
    assert {row["module"] for row in report["functions"] if row["head_calls"]} == {"v2"}
    assert not any("inlining" in warning for warning in report["warnings"])
    assert report["counter"]["event"] == "instructions"
    assert bool(report["counter"]["unavailable"]) != bool(report["counter"]["runs"])


@pytest.mark.recording
def test_counts_that_a_budget_cut_short_are_not_judged(work):
    work.compile("gate/lost_inlining.c", "-DV=2", instrument=False)
    report = work.report("--compare", "./app", "./app", "--patch", "--overhead", "1%", "--runs", 1,
                         *ON_CALLS, status=3)
    assert [row["name"] for row in report["functions"] if "--overhead" in row["reason"]] == ["step"]


TOUCH_PAGES = """#include <stdlib.h>
#include <sys/mman.h>
int main(int c, char **v) {
    for (int i = atoi(v[1]); i > 0; i--)
        *(char *)mmap(0, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}
"""


@pytest.mark.recording
def test_steady_counter_decides_with_too_few_runs_for_times(work):
    if not work.has_perf():
        unavailable("the kernel refuses perf_event")
    work.compile(TOUCH_PAGES)
    result = work.analyze("--compare", "./app 1000", "./app 6000", "--counter", "page-faults",
                          "--runs", 7, "--format", "json", status=1)
    report = json.loads(result.stdout)
    assert report["counter"]["head"] - report["counter"]["base"] == pytest.approx(5000, abs=50)
    assert report["counter"]["runs"] == 7 and "page-faults" in report["total"]["reason"]
