"""FTRACE_OVERHEAD, on a program whose counts follow from its source."""

import pytest

from harness import all_paths, require_patcher, unavailable

ROUNDS, CALLS = 10, 3_000_000
HOT = {"first_leaf", "second_leaf", "between"}


def record(work, way, *arguments, flags=(), **settings):
    if way == "patched":
        require_patcher()
        settings["FTRACE_PATCH"] = 1
    work.compile("phases.c", "-falign-functions=16", *flags, instrument=way == "hooks")
    return work.record("./app", *arguments, FTRACE_OVERHEAD=" 5 % ", **settings)


def functions(work, *arguments):
    return {f["name"]: f for f in work.report("--flat", *arguments)["functions"]}


@pytest.mark.parametrize("way, mode, source", [
    ("patched", "trace", "perf"), ("patched", "summary", "perf"), ("patched", "ring", "timer"),
    ("hooks", "trace", "timer"), ("hooks", "summary", "perf")])
def test_the_busiest_functions_of_each_phase_are_dropped_and_sampled(work, way, mode, source):
    result = record(work, way, FTRACE_MODE=mode, FTRACE_SAMPLE_SOURCE=source)
    assert result.stdout.split() == [str(CALLS * (20 + 40 + 1)),
                                     "changed" if way == "patched" else "unchanged"]
    found = functions(work)
    assert {name for name, f in found.items() if not f["calls_complete"]} == HOT
    assert all(0 < found[name]["calls"] < CALLS / 10 for name in HOT)
    assert found["first_round"]["calls"] == found["second_round"]["calls"] == ROUNDS
    times = all_paths(work.report("--tree", "--clock", "cpu"), "self_ns")
    leaves = {path: ns for path, ns in times.items() if path.endswith("_leaf")}
    assert set(leaves) == {"main;first_round;first_leaf", "main;second_round;between;second_leaf"}
    if way == "patched":
        assert sum(leaves.values()) > sum(times.values()) / 2
    assert "jump" not in work.analyze().stderr


def test_a_jump_that_cannot_be_taken_off_is_announced(work):
    """Each entry is 13 bytes past a multiple of 16, so a jump there spans two fetches."""
    result = record(work, "patched", flags=["-fpatchable-function-entry=13,13"])
    assert result.stdout.split() == [str(CALLS * (20 + 40 + 1)), "unchanged"]
    assert {name for name, f in functions(work).items() if not f["calls_complete"]} == HOT
    assert work.analyze().stderr.count("-falign-functions=16") == 1


def test_lower_bounds_are_marked_everywhere(work):
    record(work, "hooks")
    for view in ["--flat"], ["--tree"], ["--callers", "first_leaf"], ["--graph", "first_leaf"]:
        result = work.analyze(*view, "--all")
        rows = [row for row in result.stdout.splitlines() if row.endswith("first_leaf")]
        assert any(">=" in row for row in rows), result.stdout
        assert "lower bound" in result.stderr and "still call their hooks" in result.stderr
    assert "only the calls before" in work.analyze("--slowest", "first_leaf").stdout
    assert "only the calls before" not in work.analyze("--slowest", "first_round").stdout
    for export, mark in {"dot": "≥", "svg": "at least", "callgrind": "lower bound"}.items():
        work.analyze("--export", export, "-o", "out")
        assert mark in (work / "out").read_text()
    work.analyze("--export", "profile", "-o", "saved")
    assert {n for n, f in functions(work, "saved").items() if not f["calls_complete"]} == HOT


def test_a_function_that_was_asked_for_is_never_dropped(work):
    record(work, "patched", FTRACE_FOCUS="first_leaf,second_round", FTRACE_MODE="summary")
    found = functions(work)
    assert (found["first_leaf"]["calls"], found["first_leaf"]["calls_complete"]) == (CALLS, True)
    assert not found["between"]["calls_complete"]


def test_a_child_goes_on_with_its_own_budget(work):
    record(work, "patched", "fork")
    found = functions(work)
    assert {name for name, f in found.items() if not f["calls_complete"]} == HOT
    assert found["second_round"]["calls"] == ROUNDS


@pytest.mark.parametrize("share", ["0%", "101%", "five", "5ms"])
def test_a_bad_share_is_refused(work, share):
    work.compile("obedient.c")
    assert "FTRACE_OVERHEAD" in work.record(FTRACE_OVERHEAD=share).stderr
    assert "such as 5%" in work.analyze("--run", "--overhead", share, "./app", status=2).stderr


WAITER = """
#include <time.h>
#include <unistd.h>
static volatile int sink;
void nap(void) { usleep(1); }
void spin(void) {
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 5;)
        for (int i = 0; i < 100000; i++)
            sink++;
}
int main(void) {
    for (int i = 0; i < 2000; i++)
        nap();
    spin();
}
"""


@pytest.mark.parametrize("mode", ["trace", "summary"])
def test_a_thread_that_waits_very_often_gives_up_perf_and_keeps_its_time(work, mode):
    if not work.has_perf():
        unavailable("the kernel refuses perf_event")
    work.compile(WAITER)
    work.record(FTRACE_OVERHEAD="5%", FTRACE_MODE=mode)
    assert "waited so often" in work.analyze().stderr
    if mode == "trace":
        assert work.report("--threads")["threads"][0]["blocked_ns"] is None
    assert functions(work, "--clock", "cpu")["spin"]["total_ns"] == pytest.approx(200e6, rel=0.25)


SPINS_TWICE = """
#include <time.h>
static volatile int sink;
static inline __attribute__((always_inline, no_instrument_function)) void spin(void) {
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 4;)
        for (int i = 0; i < 100000; i++)
            sink++;
}
void early(void) { spin(); }
void late(void) { spin(); }
int main(void) {
    early();
    late();
}
"""


@pytest.mark.parametrize("mode", ["trace", "summary"])
def test_later_samples_are_rarer_and_weigh_more(work, mode):
    if not work.has_perf():
        unavailable("the kernel refuses perf_event")
    work.compile(SPINS_TWICE, "-fno-ipa-icf")
    work.record(FTRACE_OVERHEAD="10%", FTRACE_MODE=mode)
    early, late = (work.report("--lines", name, "--clock", "cpu")["lines"]
                   for name in ("early", "late"))
    assert sum(line["samples"] for line in late) < 0.7 * sum(line["samples"] for line in early)
    for lines in early, late:
        assert sum(line["self_ns"] for line in lines) == pytest.approx(250e6, rel=0.3)
