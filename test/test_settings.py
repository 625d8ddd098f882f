"""The shim's settings: bad values, and the filters that apply while recording."""

import os
import pwd

import pytest

from harness import ARCHIVE, MODES, all_paths, require_root, nodes_on_path

pytestmark = pytest.mark.recording

# The whole tree of layers.c.
LAYERS = {
    "main": 1,
    "main;parse": 3,
    "main;parse;next_token": 300,
    "main;parse;next_token;util_copy": 300,
    "main;parse;util_hash": 3,
    "main;parse;util_hash;util_copy": 3,
    "main;store": 1,
    "main;store;util_hash": 1,
    "main;store;util_hash;util_copy": 1,
    "main;store;util_wait": 1,
}
WITHOUT_UTILITIES = {path: calls for path, calls in LAYERS.items() if "util_" not in path}
WAIT_NS = 150_000_000


def filtered_tree(work, *flags, **settings):
    work.compile("layers.c", *flags)
    assert work.record(**settings).stderr == ""
    return work.report("--tree")


@pytest.mark.parametrize("name, value", [
    ("FTRACE_MODE", "fast"),
    ("FTRACE_MODE", "two\nlines"),
    ("FTRACE_MAX_SIZE", "-1"),
    ("FTRACE_MAX_SIZE", "5 parsecs"),
    ("FTRACE_MAX_SIZE", "9" * 40),
    ("FTRACE_MAX_SIZE", str(2**64 + 2**20)),
    ("FTRACE_RING_SIZE", "1"),
    ("FTRACE_MAX_DEPTH", "0"),
    ("FTRACE_MAX_DEPTH", "2.5"),
    ("FTRACE_MIN_TIME", "10"),
    ("FTRACE_MIN_TIME", "soon"),
    ("FTRACE_SAMPLE", "1e9"),
    ("FTRACE_SAMPLE_SOURCE", "dice"),
    ("FTRACE_CLOCK", "sundial"),
    ("FTRACE_PAUSED", "perhaps"),
    ("FTRACE_EXCLUDE", "@absent"),
    ("FTRACE_EXCLUDE", "@app"),
    ("FTRACE_FOCUS", "@."),
    ("FTRACE_FOCUS", "@/dev/zero"),
])
def test_a_bad_value_is_named_once_and_ignored(work, name, value):
    work.compile("steps.c")
    run = work.record("sh", "-c", "./app 2; ./app 3", **{name: value})
    assert run.stdout == "steps 2\nsteps 3\n"
    assert len(run.stderr.splitlines()) == 1 and name in run.stderr
    assert work.calls() == {"main": 2, "walk": 2, "step": 5}


@pytest.mark.parametrize("name, value", [
    ("FTRACE_MODE", " Summary\r"),
    ("FTRACE_MODE", ""),
    ("FTRACE_OUTPUT", ""),
    ("FTRACE_MAX_SIZE", "1.5 GiB"),
    ("FTRACE_MAX_SIZE", "500m"),
    ("FTRACE_CLOCK", "MONOTONIC"),
    ("FTRACE_EXCLUDE", " , "),
])
def test_values_as_people_type_them(work, name, value):
    work.compile("steps.c")
    assert work.record("./app", 5, **{name: value}).stderr == ""
    assert work.calls() == {"main": 1, "walk": 1, "step": 5}


def test_a_setuid_program_ignores_settings(user_work):
    require_root("make a setuid program for another user")
    user_work.require_setuid()
    program = user_work.compile("steps.c", ARCHIVE, "-llz4")
    settings = {"FTRACE_OUTPUT": "chosen.bin", "FTRACE_MODE": "bad"}
    assert "FTRACE_MODE" in user_work.run(program, **settings).stderr
    (user_work / "chosen.bin").unlink()

    os.chown(program, pwd.getpwnam("nobody").pw_uid, -1)
    program.chmod(0o4755)
    run = user_work.run(program, user=0, **settings)
    assert run.stdout == "steps 1\n" and "FTRACE_MODE" not in run.stderr
    assert not (user_work / "chosen.bin").exists()


@pytest.mark.parametrize("mode", MODES)
class TestFilters:
    def test_an_excluded_call_leaves_its_time_with_its_caller(self, work, mode):
        tree = filtered_tree(work, FTRACE_MODE=mode, FTRACE_EXCLUDE="util_*")
        assert all_paths(tree) == WITHOUT_UTILITIES
        assert nodes_on_path(tree, "main;store")[0]["self_ns"] > 0.9 * WAIT_NS

    def test_callees_of_an_excluded_function_move_up(self, work, mode):
        tree = filtered_tree(work, "-O2", FTRACE_MODE=mode, FTRACE_EXCLUDE="p[a-c]rse, ?tore,*hash")
        assert all_paths(tree) == {"main": 1, "main;next_token": 300, "main;util_copy": 4,
                                   "main;next_token;util_copy": 300, "main;util_wait": 1}

    def test_focus(self, work, mode):
        tree = filtered_tree(work, FTRACE_MODE=mode, FTRACE_FOCUS="util_hash")
        assert all_paths(tree) == {"util_hash": 4, "util_hash;util_copy": 4}

    def test_max_depth(self, work, mode):
        tree = filtered_tree(work, FTRACE_MODE=mode, FTRACE_MAX_DEPTH=2)
        assert all_paths(tree) == {"main": 1, "main;parse": 3, "main;store": 1}

    def test_filters_combine(self, work, mode):
        tree = filtered_tree(work, FTRACE_MODE=mode, FTRACE_FOCUS="parse",
                             FTRACE_EXCLUDE="next_token", FTRACE_MAX_DEPTH=2)
        assert all_paths(tree) == {"parse": 3, "parse;util_copy": 300, "parse;util_hash": 3}


@pytest.mark.parametrize("mode", ["trace", "ring"])
def test_min_time(work, mode):
    tree = filtered_tree(work, FTRACE_MODE=mode, FTRACE_MIN_TIME="140ms")
    assert all_paths(tree)["main;store;util_wait"] == 1
    # Any other call may have been held up for that long too.
    calls = work.report("--replay")["calls"]
    assert min(call["end_ns"] - call["start_ns"] for call in calls) > 0.9 * 140_000_000


def test_min_time_keeps_the_file_small(work):
    work.compile("steps.c")
    work.record("./app", 3_000_000, FTRACE_MIN_TIME="1ms")
    assert (work / "trace.bin").stat().st_size < 512 * 1024


@pytest.mark.parametrize("text", [
    "util_copy\nutil_hash\nutil_wait\n",
    "\ufeffutil_copy\r\n\r\n  util_hash \t\r\n# main\r\nutil_wait  # sleeps",
])
def test_patterns_from_a_file(work, text):
    (work / "patterns").write_bytes(text.encode())
    assert all_paths(filtered_tree(work, FTRACE_EXCLUDE="@patterns")) == WITHOUT_UTILITIES


def test_a_pattern_file_is_found_after_a_change_of_directory(work):
    work.compile("layers.c")
    (work / "patterns").write_text("util_*\n")
    work.record("sh", "-c", 'cd / && "$OLDPWD/app"', FTRACE_EXCLUDE="@patterns")
    assert all_paths(work.report("--tree")) == WITHOUT_UTILITIES


def test_reports_mention_the_filters(work):
    filtered_tree(work, FTRACE_EXCLUDE="util_*")
    report = work.analyze("--flat")
    assert "FTRACE_EXCLUDE=util_*" in report.stdout + report.stderr
