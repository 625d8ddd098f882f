"""What the shim says of its own cost, against what the program and the test see of it.

test_attribution.py has the arithmetic that the analyzer does with those figures.
"""

import time
from pathlib import Path

import pytest

from harness import all_paths

pytestmark = pytest.mark.recording

# The quickest of many short rounds, which a loaded machine does not slow down.
TIMES_AN_EMPTY_CALL = """
#include <stdio.h>
#include <time.h>
__attribute__((noinline)) static void empty(void) { __asm__ volatile(""); }
int main(void) {
    double least_ns = 1e18;
    for (int round = 0; round < 2000; round++) {
        struct timespec from, to;
        clock_gettime(CLOCK_MONOTONIC, &from);
        for (int i = 0; i < 500; i++)
            empty();
        clock_gettime(CLOCK_MONOTONIC, &to);
        double ns = (to.tv_sec - from.tv_sec) * 1e9 + (to.tv_nsec - from.tv_nsec);
        least_ns = ns < least_ns ? ns : least_ns;
    }
    printf("%f", least_ns / 500);
}
"""


@pytest.mark.parametrize("mode", ["trace", "summary"])
def test_the_cost_of_a_call_is_about_what_the_program_finds(work, mode):
    work.compile(TIMES_AN_EMPTY_CALL)
    found_ns = float(work.record(FTRACE_MODE=mode).stdout)
    assert found_ns / 5 < work.report("--info")["call_cost_ns"] < found_ns * 5


def wait_until_asleep(process):
    while Path(f"/proc/{process.pid}/stat").read_text().split()[2] not in "SZ":
        time.sleep(0.01)


def test_a_wait_for_the_reader_of_the_trace_is_not_the_programs_time(work):
    stall_s = 0.3
    work.compile("steps.c")
    with work.start("sh", "-c", "exec ./app 3000000 3>&1 >/dev/null", text=False,
                    LD_PRELOAD=work.shim, FTRACE_OUTPUT="/dev/fd/3") as program:
        start = program.stdout.read(100_000)
        wait_until_asleep(program)
        time.sleep(stall_s)
        (work / "copy").write_bytes(start + program.stdout.read())
    info = work.report("--info", "copy")
    assert info["calls"] == 3_000_002
    assert info["overhead_ns"] >= stall_s * 1e9


CALLS_A_TINY_FUNCTION = """
static volatile int sink;
__attribute__((noinline)) static void tiny(void) { sink++; }
__attribute__((noinline)) static void busy(void) { for (int i = 0; i < 3000000; i++) tiny(); }
__attribute__((noinline)) static void calm(void) { for (int i = 0; i < 9000000; i++) sink++; }
int main(void) { busy(); calm(); }
"""


@pytest.mark.parametrize("settings", [
    {"FTRACE_EXCLUDE": "tiny"}, {"FTRACE_MAX_DEPTH": 2}, {"FTRACE_MIN_TIME": "100us"},
    {"FTRACE_EXCLUDE": "tiny", "FTRACE_MODE": "ring"},
    {"FTRACE_EXCLUDE": "tiny", "FTRACE_MODE": "summary", "FTRACE_SAMPLE_SOURCE": "timer"}],
    ids=lambda settings: "-".join(settings))
def test_calls_that_are_left_out_are_paid_for_by_their_caller(work, settings):
    work.compile(CALLS_A_TINY_FUNCTION)
    work.record(**settings)
    raw, shown = (all_paths(work.report("--tree", *flag), "self_ns") for flag in (["--raw"], []))
    taken = {path: raw[path] - shown[path] for path in ("main;busy", "main;calm")}
    # No processor gets through two hooks in a nanosecond.
    assert taken["main;busy"] >= min(3_000_000, raw["main;busy"]) > 0
    assert taken["main;calm"] < 1_000_000
    assert (work / "trace.bin").stat().st_size < 100_000
