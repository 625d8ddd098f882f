"""What the shim holds does not grow with the length of a run, and never starves the program.

These count kilobytes and mappings over a few thousand rounds; test/bench/soak goes on for longer.
"""

from collections import namedtuple

import pytest

from harness import MODES, Workspace, calls_by_name

pytestmark = pytest.mark.recording

Use = namedtuple("Use", "memory_kib space_kib mappings")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    work = Workspace(tmp_path_factory.mktemp("service"))
    work.compile("service.c")
    work.compile("service_plugin.c", "-shared", "-fPIC", output="plugin.so")
    return work


@pytest.fixture
def service(work, built):
    for name in ("app", "plugin.so"):
        (work / name).symlink_to(built / name)
    return work


def uses(run):
    return [Use(*map(int, line.split())) for line in run.stdout.splitlines()]


def assert_level(run):
    _, early, late = uses(run)
    assert late.memory_kib - early.memory_kib < 1500
    assert late.space_kib - early.space_kib < 2500
    assert late.mappings - early.mappings < 20


@pytest.mark.parametrize("mode", ["trace", "summary"])
@pytest.mark.parametrize("shape, rounds", [
    ("threads", 2000), ("vanishing_threads", 2000), ("heirs", 200), ("same_plugin", 1000),
    ("new_plugins", 1000)])
def test_rounds_leave_nothing_behind(service, shape, rounds, mode):
    assert_level(service.record("./app", shape, rounds, FTRACE_MODE=mode))
    calls = service.calls()
    assert (calls["request"], calls["step"]) == (rounds, 10 * rounds)


@pytest.mark.parametrize("mode", MODES)
def test_threads_leave_nothing_behind_once_the_trace_is_full(service, mode):
    assert_level(service.record("./app", "threads", 2000, FTRACE_MODE=mode, FTRACE_MAX_SIZE="40K"))
    assert any("FTRACE_MAX_SIZE" in warning for warning in service.report()["warnings"])


def test_blocks_share_mappings(service):
    before, _, after = uses(service.run("./app", "live_threads", 1000, 300))
    untraced = after.mappings - before.mappings
    before, _, after = uses(service.record("./app", "live_threads", 1000, 300, FTRACE_MODE="ring"))
    assert after.mappings - before.mappings < untraced + 200
    assert service.calls()["step"] == 300 * 1000


@pytest.mark.parametrize("mode", ["trace", "ring"])
def test_a_limit_on_address_space_is_left_to_the_program(service, mode):
    command = ["./app", "live_threads", 400, 20_000]
    limit_kib = uses(service.run(*command))[-1].space_kib + 10_000
    service.record("sh", "-c", f'ulimit -v {limit_kib} && exec "$@"', "sh", *command,
                   FTRACE_MODE=mode)
    flat = service.report("--flat")
    recorded = calls_by_name(flat)["step"]
    assert recorded > 20_000
    assert recorded == 400 * 20_000 or any(
        "memory" in warning or "ring holds only" in warning for warning in flat["warnings"])


def test_ring_mode_says_how_many_threads_it_dropped(service):
    service.record("./app", "threads", 300, FTRACE_MODE="ring")
    flat = service.report("--flat")
    missing = 300 - calls_by_name(flat)["request"]
    assert missing > 0
    assert any(f"calls of {missing} threads" in warning for warning in flat["warnings"])


def test_threads_that_recorded_nothing_are_not_missed(service):
    service.record("./app", "threads", 300, FTRACE_MODE="ring", FTRACE_FOCUS="main")
    assert not any("threads" in warning for warning in service.report()["warnings"])
