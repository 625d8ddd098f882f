"""Saved profiles, and the merging of shards."""

import gzip
import socket

import pytest

from harness import ROOT, calls_by_name, require
from saved_profiles import MS, write_profile

HEADER = '{"record":"ftrace-profile","version":1}\n'
FUNCTION = '{"record":"module","path":"m"}\n{"record":"function","symbol":"f"}\n'


@pytest.fixture(scope="module")
def saved(module_work):
    """a.bin and b.bin with 2 and 5 steps, and their profiles; the program is gone."""
    program = module_work.compile("repeats.c")
    for name, steps in (("a", 2), ("b", 5)):
        module_work.record("./app", steps, FTRACE_OUTPUT=f"{name}.bin")
        module_work.analyze(f"{name}.bin", "--export", "profile", "-o", f"{name}.profile")
    program.unlink()
    return module_work


@pytest.mark.parametrize("view", ["--tree", "--threads", "--callers", "--modules"])
def test_views_equal_those_of_the_trace(saved, view):
    def rows(source):
        return saved.analyze(source, view, "--format", "csv").stdout

    assert rows("a.profile") == rows("a.bin") != ""


def test_keeps_source_locations(saved):
    step = next(f for f in saved.report("a.profile")["functions"] if f["name"] == "step")
    source = (ROOT / "test/programs/repeats.c").read_text().splitlines()
    assert step["file"].endswith("repeats.c") and "void step" in source[step["line"] - 1]


def test_filters_apply(saved):
    assert saved.calls("b.profile", "--focus", "step") == {"step": 5}
    assert saved.calls("b.profile", "--hide", "step") == {"main": 1}


@pytest.mark.parametrize("option", [["--replay"], ["--from", "1ms"], ["--thread", "1"], ["--raw"]])
def test_says_what_needs_the_trace(saved, option):
    assert "saved profile" in saved.analyze("a.profile", *option, status=2).stderr


@pytest.mark.parametrize("sources", [("a.profile", "b.profile"), ("a.profile", "b.bin")])
def test_merges_with_others(saved, sources):
    assert saved.calls(*sources) == {"main": 2, "step": 7}
    saved.analyze(*sources, "--export", "profile", "-o", "both.profile")
    assert saved.calls("both.profile") == {"main": 2, "step": 7}


def test_is_a_baseline_for_a_trace(saved):
    report = saved.report("--diff", "a.profile", "b.bin", "--max-calls-increase", "0", status=1)
    step = next(row for row in report["functions"] if row["name"] == "step")
    assert (step["base_calls"], step["head_calls"], step["verdict"]) == (2, 5, "regression")


def test_version_1_stays_readable(work):
    assert work.calls(ROOT / "test/fixtures/version-1.profile") == {"main": 1, "step": 3}


def test_cut_or_corrupt_file_is_refused(saved, work):
    whole = (saved / "a.profile").read_bytes()
    text = gzip.decompress(whole)
    flipped = whole[:-6] + bytes([whole[-6] ^ 1]) + whole[-5:]
    cuts = [whole[:size] for size in range(20, len(whole), 97)]
    for content in [*cuts, flipped, text[:text.rindex(b"{")]]:
        (work / "bad").write_bytes(content)
        assert "bad" in work.analyze("bad", status=2).stderr


@pytest.mark.parametrize("text, message", [
    (HEADER.replace("1", "2"), "version 2"),
    (HEADER + "[1]\n", "line 2"),
    (HEADER + '{"record":"node","function":1}\n', 'impossible "function"'),
    (HEADER + '{"record":"run","mode":9}\n', 'impossible "mode"'),
    (HEADER + FUNCTION + '{"record":"node","self_ns":-1}\n', 'impossible "self_ns"'),
    (HEADER + FUNCTION + '{"record":"node","parent":1}\n', "before its parent"),
    (HEADER + FUNCTION + '{"record":"node"}\n' * 2, "twice"),
    (HEADER + '{"record":"run","mode":null}\n', 'impossible "mode"'),
    (HEADER + '{"record":"run"} {}\n', "line 2"),
    (HEADER + FUNCTION + '{"record":"node","calls":18446744073709551617}\n', "line 4"),
    pytest.param(HEADER + '{"record":"run","x":' + "[" * 10**6 + "]" * 10**6 + "}\n", "line 2",
                 id="nested"),
])
def test_impossible_content_is_refused(work, text, message):
    (work / "bad").write_text(text + '{"record":"end"}\n')
    assert message in work.analyze("bad", status=2).stderr


def test_large_integers_stay_exact(work):
    calls = 2**55 + 1  # no double holds it
    node = f'{{"record":"node","calls":{calls}}}\n'
    (work / "large").write_text(HEADER + FUNCTION + node + '{"record":"end"}\n', newline="\r\n")
    work.analyze("large", "--export", "profile", "-o", "again")
    assert work.calls("again") == {"f": calls}


def test_unknown_records_and_fields_are_skipped(work):
    (work / "later").write_text(HEADER + FUNCTION + '{"record":"gpu"}\n'
                                '{"record":"node","calls":4,"joules":2}\n{"record":"end"}\n')
    assert work.calls("later") == {"f": 4}


def test_spread_across_shards(work):
    for name, ms, start in (("a", 10, 3), ("b", 60, 1), ("c", 20, 2)):
        write_profile(work / name, {"main": 1, "main;solve": ms, f"main;only_{name}": 2}, start)
    report = work.report("a", "b", "c", "--spread")
    assert report["functions"][0] == {
        "name": "solve", "calls": 3, "self_ns": 90 * MS, "min_ns": 10 * MS, "median_ns": 20 * MS,
        "max_ns": 60 * MS, "imbalance": 2, "slowest": "b"}
    assert report["functions"][-1]["min_ns"] == 0
    assert {shard["shard"]: shard["total_ns"] for shard in report["shards"]} == \
        {"a": 13 * MS, "b": 63 * MS, "c": 23 * MS}


def test_folder_of_shards_is_one_run(work):
    for side in ("base", "head"):
        for shard in range(3):
            write_profile(work / side / "run" / f"{shard}", {"main": (10, 2)})
    report = work.report("--diff", "base", "head")
    assert (report["head_runs"], report["total"]["head_calls"]) == (1, 6)


@pytest.mark.parametrize("output, files", [("rank-%h-%p.bin", 3), ("trace.bin", 1)])
def test_mpi_ranks(work, output, files):
    mpirun = [require("mpirun.openmpi"), "--allow-run-as-root", "--oversubscribe", "-n", "3",
              "--host", "localhost:3"]
    work.compile("repeats.c")
    if files == 1:
        work.record(*mpirun, "./app", 10)
    else:
        work.run(*mpirun, "-x", f"LD_PRELOAD={work.shim}", "-x", f"FTRACE_OUTPUT={output}",
                 "./app", 10)
    traces = list(work.folder.glob(output.replace("%h", socket.gethostname()).replace("%p", "*")))
    report = work.report(*traces, "--spread")
    step = next(row for row in report["functions"] if row["name"] == "step")
    assert (len(traces), len(report["shards"])) == (files, 3)
    assert calls_by_name(report) == work.calls(*traces) == {"main": 3, "step": 10 + 20 + 30}
    assert step["min_ns"] >= 10 * MS and step["max_ns"] >= 29 * MS
