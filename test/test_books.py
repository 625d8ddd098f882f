"""Random programs that time themselves (programs/timekeeper.c), against what the reports say.

FTRACE_TEST_SEEDS=N tries N seeds, each with one of the ways to record and to end.
"""

import itertools
import os
import platform
import random
import struct
import time
from collections import namedtuple

import pytest

pytestmark = pytest.mark.recording

MS = 1_000_000
STEPS = ["spin", "sleep_once", "doze", "read_zeros", "call_often"]
LAST = ["last_sleep", "last_spin"]
STATUS = {"exit": 0, "_exit": 0, "exec": 0, "crash": -11, "kill": -9}
NO_PERF = {"FTRACE_SAMPLE_SOURCE": "timer"}
SETTINGS = {
    "summary": {"FTRACE_MODE": "summary"},
    "summary-tick": {"FTRACE_MODE": "summary", **NO_PERF},
    "summary-sample": {"FTRACE_MODE": "summary", "FTRACE_SAMPLE": 1000},
    "summary-timer": {"FTRACE_MODE": "summary", "FTRACE_SAMPLE": 1000, **NO_PERF},
    "trace": {},
    "switches": {"FTRACE_SWITCHES": 1},
    "switches-tick": {"FTRACE_SWITCHES": 1, **NO_PERF},
    "sample": {"FTRACE_SAMPLE": 1000},
    "timer": {"FTRACE_SAMPLE": 1000, **NO_PERF},
    "ring-switches": {"FTRACE_MODE": "ring", "FTRACE_SWITCHES": 1},
}
ENTRIES = ["hooked", "patched"] if platform.machine() == "x86_64" else ["hooked"]
Truth = namedtuple("Truth", "least_wall least_cpu most_wall most_cpu")


def trials():
    """Every setting meets both kinds of user within the first 20."""
    ways = itertools.cycle(itertools.product(["work", "user_work"], SETTINGS))
    for seed, (who, setting) in zip(range(int(os.environ.get("FTRACE_TEST_SEEDS", 20))), ways):
        chance = random.Random(seed)
        yield seed, who, setting, chance.choice(ENTRIES), chance.choice(list(STATUS))


def stolen_ns():
    """What a hypervisor has taken. The programs' CPU clocks leave it out, and perf does not."""
    with open("/proc/stat") as file:
        return int(file.readline().split()[8]) * 10**9 // os.sysconf("SC_CLK_TCK")


def totals(report):
    return {row["name"]: row["total_ns"] for row in report["functions"]}


@pytest.mark.parametrize("seed, who, setting, entry, ending", trials())
def test_times_are_those_that_the_program_measured(request, seed, who, setting, entry, ending):
    work = request.getfixturevalue(who)
    work.compile("timekeeper.c", instrument=entry == "hooked")
    settings = SETTINGS[setting] | ({"FTRACE_PATCH": 1} if entry == "patched" else {})
    has_perf = "FTRACE_SAMPLE_SOURCE" not in settings and work.has_perf()
    stolen, start_ns = stolen_ns(), time.monotonic_ns()
    work.record("./app", seed, ending, status=STATUS[ending], **settings)
    stolen, run_ns = stolen_ns() - stolen, time.monotonic_ns() - start_ns
    rows = struct.iter_unpack("4q", (work / "truth").read_bytes())
    truth = dict(zip(STEPS + LAST, map(Truth._make, rows)))
    slack = (12 if has_perf else 35) * MS + stolen

    def check(name, got, least, most):
        assert 0.9 * least - slack <= got <= 1.1 * most + slack, f"{name}: {truth[name]}"

    report = work.report("--raw")
    wall = totals(report)
    for name in STEPS:
        check(name, wall.get(name, 0), truth[name].least_wall, truth[name].most_wall)
    for name in LAST:
        check(name, wall[name], truth[name].least_wall, run_ns)
    if setting == "trace":
        assert report["unexplained_ns"] == 0
        return

    report = work.report("--clock", "cpu")
    cpu = totals(report)
    is_abrupt = STATUS[ending] != 0
    assert cpu.get("last_sleep", 0) < slack
    if is_abrupt and setting != "timer":
        assert report["unexplained_ns"] >= truth["last_sleep"].least_wall - slack
        assert any("unexplained" in text for text in report["warnings"])
    elif report["unexplained_ns"]:
        # The tick cannot place waits that are shorter than itself between a log's events.
        assert stolen > 10 * MS or (not has_perf and "summary" not in setting), report["warnings"]
        return
    else:
        check("last_spin", cpu["last_spin"], truth["last_spin"].least_cpu, run_ns)
    overhead = work.report("--info", "--clock", "cpu")["overhead_ns"]
    for name in STEPS:
        check(name, cpu.get(name, 0), truth[name].least_cpu - overhead, truth[name].most_cpu)
