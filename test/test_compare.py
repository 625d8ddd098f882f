"""--compare, with real programs. Verdicts here rest on call counts, never on timings."""

import json

import pytest

ON_CALLS = ["--threshold", "none", "--max-calls-increase", "10"]


@pytest.fixture(scope="module")
def bench(module_work):
    module_work.compile("repeats.c")
    module_work.compile("repeats.c", "-O2", output="rebuilt")
    return module_work


def test_stops_once_the_verdict_is_clear_and_leaves_nothing_behind(bench, tmp_path):
    result = bench.analyze("--compare", "./app 5", "./rebuilt 6", "--format", "json", *ON_CALLS,
                           status=1, TMPDIR=tmp_path)
    report = json.loads(result.stdout)
    step = report["functions"][0]
    assert (step["name"], step["verdict"]) == ("step", "regression")
    assert (step["base_calls"], step["head_calls"]) == (5, 6)
    assert (report["base_runs"], report["head_runs"], report["paired"]) == (6, 6, True)
    assert "chatter" not in result.stdout + result.stderr
    assert not list(tmp_path.iterdir()) and not (bench / "trace.bin").exists()


def test_sides_warm_up_then_toss_for_first_place(bench):
    base, head = (f"printf {side} >>order; ./app 1" for side in "bh")
    pairs = []
    for _ in range(5):
        assert bench.report("--compare", base, head, *ON_CALLS)["verdict"] == "pass"
        order = (bench / "order").read_text()
        (bench / "order").unlink()
        assert order.startswith("bh") and len(order) == 14
        pairs += [order[i:i + 2] for i in range(2, 14, 2)]
    assert set(pairs) == {"bh", "hb"}


def test_time_limit_leaves_at_least_one_run_a_side(bench):
    report = bench.report("--compare", "./app 2", "./app 2", "--max-time", "1ms", *ON_CALLS)
    assert report["head_runs"] == 1
    assert any("--max-time" in warning for warning in report["warnings"])


def test_recording_options_reach_the_commands(bench):
    report = bench.report("--compare", "./app 1", "./app 9", "--exclude", "step", *ON_CALLS)
    assert [row["name"] for row in report["functions"]] == ["main"]


@pytest.mark.parametrize("head, message", [
    ("./app 1; echo the reason; exit 7", "exited with status 7. Its output:"),
    ("./missing", "./missing: not found"),
    ("true", "recorded nothing"),
    ("./app 1; kill -SEGV $$", "SIGSEGV"),
    ("./app 1; mkdir once", "exited with status 1"),
    ("./app 1; kill -TERM $PPID; exec sleep 30", "interrupted"),
])
def test_failing_command_is_an_error(bench, head, message):
    result = bench.analyze("--compare", "./app 1", head, status=2)
    assert message in result.stderr and result.stdout == ""


def test_a_comparison_in_the_background_ignores_ctrl_c(bench):
    bench.run("env", "--ignore-signal=INT", bench.analyzer, "--compare", "./app 1",
              "./app 1; kill -INT $PPID", "--runs", 1, *ON_CALLS)


def test_unquoted_commands_are_refused(bench):
    assert "in quotes" in bench.analyze("--compare", "./app", "1", "./app", "1", status=2).stderr
