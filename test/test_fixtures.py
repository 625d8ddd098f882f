"""Traces that earlier versions of the shim recorded stay readable, without their program."""

import pytest

from harness import MODES, ROOT, nodes_on_path

FIBONACCI_CALLS = 2 * 233 - 1  # twice the 13th number, less one


@pytest.mark.parametrize("mode", MODES)
def test_version_1(work, mode):
    trace = ROOT / f"test/fixtures/version-1-{mode}.bin"
    assert +work.calls(trace) == {"main": 1, "fibonacci": FIBONACCI_CALLS, "worker": 1,
                                  "resting": 1, "nap": 1, "child": 1}
    tree = work.report(trace, "--tree")
    [nap] = nodes_on_path(tree, "worker;resting;nap")
    assert nap["total_ns"] >= 19_000_000
    assert tree["warnings"] == []
    info = work.report(trace, "--info")
    assert (info["mode"], info["process_count"], info["thread_count"]) == (mode, 2, 3)
