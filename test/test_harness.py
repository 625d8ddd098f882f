"""The rules that conftest.py sets for a whole run, tried on small suites."""

import shutil
import sys

import pytest

from harness import ROOT

pytestmark = pytest.mark.recording


def run_suite(work, text, launcher=(), **options):
    for name in "conftest.py", "harness.py":
        shutil.copy(ROOT / "test" / name, work.folder)
    (work / "test_it.py").write_text(f"import harness, pytest\n{text}")
    return work.run(*launcher, sys.executable, "-m", "pytest", "-q", "test_it.py",
                    PYTEST_DISABLE_PLUGIN_AUTOLOAD=1, **options).stdout


SKIPS = """
def test_tool(): harness.require("no-such-tool")
def test_call(): pytest.skip("by a call")
@pytest.mark.skipif(True, reason="by a mark")
def test_mark(): pass
@pytest.mark.xfail(strict=True)
def test_known_failure(): assert False
"""


def test_under_all_nothing_is_skipped(work):
    assert "3 skipped, 1 xfailed" in run_suite(work, SKIPS)
    assert "2 failed, 1 xfailed, 1 error" in run_suite(work, SKIPS, FTRACE_TEST_ALL=1, status=1)
    whole_file = "pytest.importorskip('no_such_module')"
    assert "no_such_module" in run_suite(work, whole_file, FTRACE_TEST_ALL=1, status=2)


def test_children_do_not_inherit_ignored_or_blocked_signals(work):
    run_suite(work, """
def test_signals(work):
    masks = work.run("grep", "-E", "^Sig(Ign|Blk)", "/proc/self/status").stdout.split()[1::2]
    assert [int(mask, 16) & 0x7FFFFFFF for mask in masks] == [0, 0]
""", launcher=["env", "--ignore-signal=INT,QUIT,HUP,PIPE,CHLD", "--block-signal=TERM,USR1"])
