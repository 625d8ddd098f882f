"""Fixtures that give a test a Workspace (see harness.py)."""

import tempfile

import pytest

pytest.register_assert_rewrite("harness")

from harness import Workspace  # noqa: E402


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
