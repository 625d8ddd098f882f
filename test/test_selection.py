"""--focus, --hide and their kin mean the same in trees, summary traces and timelines."""

from collections import Counter

import pytest

import trace_writer as tw
from harness import all_paths
from trace_writer import Trace

LIBRARY = "/lib/libz.so"


def save_example(work, mode="trace"):
    trace = Trace()
    process = trace.process(mode=mode, command=["/bin/server"])
    process.sampling(period_ns=1000)
    main = process.thread("server")
    with main.call("main"):
        main.run(1)
        with main.call("load"):
            main.pause(tw.BLOCKED, 20)
            with main.call("inflate", LIBRARY):
                main.run(300)
                main.leaf("grow", 4000)
        main.leaf("grow", 50_000)
    worker = trace.process(mode=mode, command=["/bin/helper"]).thread("pool-1")
    worker.process.sampling(period_ns=1000)
    with worker.call("walk"):
        with worker.call("visit"), worker.call("walk"):
            worker.run(7)
            worker.leaf("grow", 80)
    trace.save(work / "trace.bin")


SERVER = {"main": 1, "main;load": 20, "main;load;inflate": 300, "main;load;inflate;grow": 4000,
          "main;grow": 50_000}
HELPER = {"walk;visit;walk": 7, "walk;visit;walk;grow": 80}
SELECTIONS = {
    "--focus load": {"load": 20, "load;inflate": 300, "load;inflate;grow": 4000},
    "--focus gr*": {"grow": 54_080},
    "--focus load --hide load": {"inflate": 300, "inflate;grow": 4000},
    "--process server --hide load --hide inflate": {"main": 321, "main;grow": 54_000},
    "--process server --hide main --hide grow": {"load": 20, "load;inflate": 4300},
    "--module libz.so": {"inflate": 4300},
    "--thread pool-*": HELPER,
    "--thread walk": HELPER,
    "--thread 1000": SERVER,
    "--process 2000": HELPER,
    "--focus load --hide inflate --clock cpu": {"load": 300, "load;grow": 4000},
}


@pytest.mark.parametrize("mode", ["trace", "summary"])
@pytest.mark.parametrize("options", SELECTIONS)
def test_trees(work, mode, options):
    save_example(work, mode)
    tree = work.report("--tree", *options.split())
    assert +Counter(all_paths(tree, "self_ns")) == SELECTIONS[options]


@pytest.mark.parametrize("options", SELECTIONS)
def test_timelines(work, options):
    save_example(work)
    self_ns, stack = Counter(), []
    for call in work.report("--replay", *options.split())["calls"]:
        stack[call["depth"]:] = [call["name"]]
        self_ns[";".join(stack)] += call["self_ns"]
    assert +self_ns == SELECTIONS[options]


def test_folded_recursion_joins_the_open_frame(work):
    save_example(work)
    tree = work.report("--tree", "--process", "helper", "--fold-recursion")
    assert all_paths(tree) == {"walk": 2, "walk;visit": 1, "walk;grow": 1}
    timeline = work.report("--replay", "--process", "helper", "--fold-recursion")
    assert [call["name"] for call in timeline["calls"]] == ["walk", "visit", "grow"]


def test_a_recursive_total_counts_once(work):
    save_example(work)
    [walk] = [f for f in work.report()["functions"] if f["name"] == "walk"]
    assert (walk["calls"], walk["total_ns"]) == (2, 87)


@pytest.mark.parametrize("options, message", [
    ("--focus infalte", "no function matches 'infalte'; did you mean 'inflate'?"),
    ("--focus mian", "did you mean 'main'?"),
    ("--hide zzzzzz", "no function matches 'zzzzzz'"),
    ("--module libz", "did you mean 'libz.so'"),
    ("--thread pool", "did you mean 'pool-1'"),
    ("--process help", "did you mean 'helper'"),
    ("--from 1s", "after the end of the run"),
])
def test_what_matches_nothing_is_an_error(work, options, message):
    save_example(work)
    assert message in work.analyze(*options.split(), status=2).stderr


@pytest.mark.parametrize("options", ["--replay", "--to 1us"])
def test_summary_mode_has_no_timeline(work, options):
    save_example(work, "summary")
    assert "FTRACE_MODE=trace" in work.analyze(*options.split(), status=2).stderr


@pytest.mark.parametrize("pattern, hidden", [
    ("std::*", "_ZNSt6vectorIiSaIiEEixEm"),
    ("std::vector::operator[]", "_ZNSt6vectorIiSaIiEEixEm"),
    ("mine::make", "_ZN4mine4makeIiEESt6vectorIT_SaIS2_EEv"),
    ("_ZN4mine*", "_ZN4mine4makeIiEESt6vectorIT_SaIS2_EEv"),
    ("f(int)", "_Z1fi"),
])
def test_cxx_names_match_without_their_return_types(work, pattern, hidden):
    symbols = {"_ZNSt6vectorIiSaIiEEixEm", "_ZN4mine4makeIiEESt6vectorIT_SaIS2_EEv", "_Z1fi",
               "_Z1fd"}
    trace = Trace()
    thread = trace.process().thread()
    for symbol in symbols:
        thread.leaf(symbol, 1)
    trace.save(work / "trace.bin")
    assert {f["symbol"] for f in work.report("--hide", pattern)["functions"]} == symbols - {hidden}
