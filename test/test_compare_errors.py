"""--compare, with commands that hang, leave orphans or record no calls."""

import os
import select

import pytest

SLEEP = "sleep 600"


def test_hung_command_is_killed_with_its_descendants_only(work, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("scratch")
    descendants, their_end = os.pipe()
    bystander, its_end = os.pipe()
    hang = f"trap '' TERM; (setsid {SLEEP} &); timeout 600 {SLEEP} & {SLEEP}; true"
    # The analyzer inherits a child from the shell that it replaces.
    script = f'{SLEEP} {their_end}>&- >/dev/null 2>&1 & exec "$@" {its_end}>&-'
    with work.start("bash", "-c", script, "bash", work.analyzer, "--compare", hang, "true",
                    "--max-time", "1ms", pass_fds=[their_end, its_end], TMPDIR=scratch) as process:
        os.close(their_end)
        os.close(its_end)
        stdout, stderr = process.communicate(timeout=120)
        # A pipe becomes readable when its last writer has gone.
        assert select.select([descendants, bystander], [], [], 0)[0] == [descendants]
    os.close(descendants)
    os.close(bystander)
    assert (process.returncode, stdout) == (2, "")
    assert f"the base command '{hang}' had not ended after 10 s" in stderr
    assert "raise --max-time" in stderr
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("prelude", [
    "(sleep 0.1 & echo $! >pid); while kill -0 $(cat pid); do sleep 0.05; done",
    "(exit 7 &)",
], ids=["awaited", "failing"])
def test_orphan_does_not_disturb_the_run(work, prelude):
    work.compile("repeats.c")
    command = f"{prelude}; ./app 1"
    report = work.report("--compare", command, command, "--runs", "1", "--threshold", "none")
    assert report["verdict"] == "pass"


@pytest.mark.parametrize("options", [["--paused"], ["--exclude", "*"], ["--hide", "*"]])
def test_run_without_calls_is_an_error(work, options):
    work.compile("repeats.c")
    result = work.analyze("--compare", "./app 1", "./app 1", *options, status=2)
    assert "the base command './app 1' left no calls to compare" in result.stderr


def test_hide_may_name_a_function_of_one_side_but_not_of_none(work):
    work.compile("repeats.c")
    work.compile("repeats.c", "-Dstep=stride", output="renamed")
    arguments = ["--compare", "./app 1", "./renamed 1", "--runs", "1", "--threshold", "none"]
    rows = work.report(*arguments, "--hide", "step,stride")["functions"]
    assert [row["name"] for row in rows] == ["main"]
    assert "no function matches 'x'" in work.analyze(*arguments, "--hide", "x", status=2).stderr
