"""Fixtures that give a test a Workspace (see harness.py) or a Page, and the rules of a run."""

import os
import signal
import tempfile

import pytest

pytest.register_assert_rewrite("harness")

from harness import Workspace, require_patcher  # noqa: E402


def pytest_configure():
    """Gives every child default signal dispositions and an empty mask, however pytest was started.

    A shell's `&` and nohup leave signals ignored, and exec keeps that. It resets a handler, so one
    that does nothing takes their place. subprocess itself resets the two that Python ignores.
    """
    os.environ.pop("DEBUGINFOD_URLS", None)  # no test may reach a server that it has not started
    for number in signal.valid_signals() - {signal.SIGPIPE, signal.SIGXFSZ}:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])


def forbid_skip(report):
    """Under `test/run --all` a skip is a failure, whoever asked for it."""
    if os.environ.get("FTRACE_TEST_ALL") and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped under --all. {report.longrepr[-1]}"


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    forbid_skip((yield).get_result())


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_make_collect_report():
    forbid_skip((yield).get_result())


@pytest.fixture(scope="session")
def patcher():
    require_patcher()


@pytest.fixture
def work(tmp_path):
    return Workspace(tmp_path)


@pytest.fixture(scope="module")
def module_work(tmp_path_factory):
    """One folder for a whole file, for recordings that many of its tests read."""
    return Workspace(tmp_path_factory.mktemp("module"))


@pytest.fixture
def user_work():
    """Runs everything as an ordinary user, who cannot enter root's pytest folders."""
    with tempfile.TemporaryDirectory(prefix="ftrace-test-") as folder:
        workspace = Workspace(folder)
        workspace.drop_privileges()
        yield workspace


@pytest.fixture(scope="module")
def browser():
    from viewers import chromium
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    from html_page import Page
    yield Page(browser)
    # Script errors show here, and so would any attempt to use the network.
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []
