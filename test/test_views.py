"""The views, against gprof's counts and against sleeps of known length."""

import csv
import io
import re
from collections import Counter

import pytest

from export_inputs import INTERPRETER_EDGES_MS, made_up_interpreter
from harness import calls_on_path, nodes_on_path, require
from trace_writer import Trace

MS = 1_000_000
SUMMED_VIEWS = ["--flat", "--tree", "--callers", "--graph", "--threads", "--modules", "--suggest",
                "--info"]
TIMELINE_VIEWS = ["--replay", "--slowest=handle", "--latency"]
JSON_TABLES = {"--flat": "functions", "--tree": "nodes", "--callers": "nodes", "--graph": "edges",
               "--threads": "threads", "--modules": "modules", "--replay": "calls",
               "--slowest=handle": "calls"}


@pytest.fixture(scope="module")
def shop(module_work):
    module_work.compile("shop.c", "-O0", "-D_GNU_SOURCE")
    module_work.record()
    module_work.record("./app", "busy", FTRACE_OUTPUT="busy.bin")
    module_work.record(FTRACE_OUTPUT="summary.bin", FTRACE_MODE="summary")
    return module_work


def by_name(rows):
    return {row["name"]: row for row in rows}


def names_in(text):
    """The last word of each row of a text table."""
    return [line.split()[-1] for line in text.splitlines() if re.match(r" *[\d.]+% ", line)]


def function_column(text, row_pattern):
    """The last column of a text table, with its indentation."""
    start = len(re.search(r"^(.*  )function$", text, re.M)[1])
    return [line[start:] for line in text.splitlines() if re.match(row_pattern, line)]


def gprof_edges(work):
    """(caller, callee) to calls, from gprof's call graph of the same source."""
    work.compile("shop.c", "-O0", "-D_GNU_SOURCE", "-pg", output="profiled", instrument=False)
    work.run("./profiled")
    graph = work.run(require("gprof"), "-bq", "profiled").stdout
    edges = Counter()
    for entry in re.sub(r" <cycle \d+>", "", graph).split("-----\n"):
        if callee := re.search(r"^\[\d+\].* (\w+) \[\d+\]$", entry, re.M):
            callers = entry[:callee.start()]
            for calls, caller in re.findall(r"(\d+)(?:/\d+)? +(\w+) \[\d+\]$", callers, re.M):
                edges[caller, callee[1]] += int(calls)
    return edges


def test_counts_agree_with_gprof(shop):
    expected = gprof_edges(shop)
    assert len(expected) == 12
    edges = shop.report("--graph")["edges"]
    assert {(e["caller"], e["callee"]): e["calls"] for e in edges if e["caller"]} == expected

    calls = Counter(main=1)
    for (_, callee), count in expected.items():
        calls[callee] += count
    assert shop.calls() == calls


def test_flat_times_hold_the_sleeps_and_add_up(shop):
    functions = by_name(shop.report("--flat")["functions"])
    assert functions["nap"]["self_ns"] >= 0.99 * 89 * MS
    assert functions["handle"]["total_ns"] >= 0.99 * 69 * MS
    assert sum(f["self_ns"] for f in functions.values()) == functions["main"]["total_ns"]
    assert functions["fib"]["total_ns"] == functions["fib"]["self_ns"]
    assert functions["nap"]["file"].endswith("shop.c") and functions["nap"]["line"] == 9


@pytest.mark.parametrize("column, key", [("self", "self_ns"), ("total", "total_ns"),
                                         ("calls", "calls"), ("max", "max_ns")])
def test_flat_sorts(shop, column, key):
    values = [f[key] for f in shop.report("--sort", column)["functions"]]
    assert len(values) == 9 and values == sorted(values, reverse=True)


def test_flat_text_is_limited_and_says_so(shop):
    text = shop.analyze("--sort", "calls", "--limit", "2").stdout
    assert names_in(text) == ["fib", "lookup"]
    assert "Hid 7 functions" in text


def test_latencies_match_the_single_calls(shop):
    calls = shop.report("--replay")["calls"]
    for function in shop.report("--latency")["functions"]:
        times = sorted(call["total_ns"] for call in calls if call["name"] == function["name"])
        assert (function["min_ns"], function["max_ns"]) == (times[0], times[-1])
        assert function["median_ns"] == pytest.approx(times[(len(times) - 1) // 2], rel=0.02)
        assert function["p99_ns"] == times[-1]


def test_tree_nodes_add_up(shop):
    tree = shop.report("--tree")
    assert calls_on_path(tree, "main;handle;fetch;nap") == 10
    assert calls_on_path(tree, "main;audit;lookup") == 1
    for node in tree["nodes"]:
        children = [child["total_ns"] for child in tree["nodes"] if child["parent"] == node["id"]]
        assert node["total_ns"] == node["self_ns"] + sum(children)
        assert children == sorted(children, reverse=True)


@pytest.mark.parametrize("pruning", [("--depth", "2"), ("--min-time", "10ms"), ("--limit", "3"),
                                     ("--min-percent", "5%")])
def test_pruning_drops_rows_and_changes_none(shop, pruning):
    whole = shop.report("--tree")["nodes"]
    pruned = shop.report("--tree", *pruning)["nodes"]
    assert 1 < len(pruned) < len(whole) and all(node in whole for node in pruned)
    text = shop.analyze("--tree", *pruning).stdout
    assert f"Hid {len(whole) - len(pruned)} of {len(whole)} call paths" in text


def test_tree_text_draws_branches(work):
    trace = Trace()
    thread = trace.process().thread()
    with thread.call("main"), thread.call("handle"):
        thread.leaf("lookup", 10)
        with thread.call("fetch"):
            thread.leaf("nap", MS)
    trace.save(work / "trace.bin")
    text = work.analyze("--tree", "--focus", "handle").stdout
    drawn = function_column(text, r" *[\d.]+% ")
    assert drawn == ["handle", "├ fetch", "│ └ nap", "└ lookup"]


def test_callers_split_a_function_by_chain(shop):
    tree, callers = shop.report("--tree"), shop.report("--callers", "nap")
    assert calls_on_path(callers, "nap") == 11
    for chain in ("main;handle;fetch;nap", "main;audit;nap"):
        [inverted] = nodes_on_path(callers, ";".join(reversed(chain.split(";"))))
        [node] = nodes_on_path(tree, chain)
        assert (inverted["calls"], inverted["total_ns"]) == (node["calls"], node["total_ns"])
    text = shop.analyze("--callers", "nap").stdout
    immediate = text[text.index("Immediate callers"):text.index("Chains")]
    assert "fetch" in immediate and "audit" in immediate and "handle" not in immediate


def test_callers_count_recursion_once(shop):
    functions = by_name(shop.report("--flat")["functions"])
    for name in ("fib", "is_odd"):
        [root] = nodes_on_path(shop.report("--callers", name), name)
        assert (root["calls"], root["total_ns"]) == (functions[name]["calls"],
                                                     functions[name]["total_ns"])
    roots = [node for node in shop.report("--callers")["nodes"] if node["parent"] is None]
    assert {root["name"]: root["total_ns"] for root in roots} == \
        {name: function["self_ns"] for name, function in functions.items()}


def test_graph_edges_add_up_to_their_callee(shop):
    graph = shop.report("--graph")
    assert len(graph["functions"]) == 9
    for function in graph["functions"]:
        edges = [edge for edge in graph["edges"] if edge["callee_id"] == function["id"]]
        for key in ("calls", "self_ns", "total_ns"):
            assert sum(edge[key] for edge in edges) == function[key]
    text = shop.analyze("--graph", "fetch").stdout
    assert re.search(r"10 +from handle\n.* 10 +fetch\n.* 10 +to +nap\n", text)


def test_graph_times_a_call_into_an_open_function(work):
    made_up_interpreter().save(work / "trace.bin")
    edges = work.report("--graph")["edges"]
    assert {(edge["caller"], edge["callee"]): edge["open_ns"] // MS for edge in edges} == \
        INTERPRETER_EDGES_MS
    text = work.analyze("--graph", "loop").stdout
    assert re.findall(r"(\S+) ms .* to +(\w+)", text) == [("62.0", "call"), ("9.00", "fetch")]


def test_threads_are_named(shop):
    report = shop.report("busy.bin", "--threads")
    assert len(report["processes"]) == 2 and len(report["threads"]) == 3
    clerk = by_name(report["threads"])["clerk"]
    assert (clerk["entry"], clerk["calls"]) == ("clerk", 4)
    assert clerk["total_ns"] >= 0.99 * 20 * MS


@pytest.mark.parametrize("unit, parts", [("thread", 3), ("process", 2)])
def test_parts_add_up_to_the_whole(shop, unit, parts):
    report = shop.report("busy.bin", "--per", unit, "--hide", "fib")
    calls = Counter()
    for part in report["parts"]:
        calls.update({function["name"]: function["calls"] for function in part["functions"]})
    assert len(report["parts"]) == parts and calls == shop.calls("busy.bin", "--hide", "fib")
    assert shop.analyze("busy.bin", "--per", unit).stdout.count(f"== {unit} ") == parts
    table = shop.analyze("busy.bin", "--per", unit, "--format", "csv").stdout
    assert len({row[unit] for row in csv.DictReader(io.StringIO(table))}) == parts


@pytest.mark.parametrize("view", SUMMED_VIEWS + TIMELINE_VIEWS)
def test_every_view_works_per_thread(shop, view):
    parts = shop.report("busy.bin", view, "--per", "thread")["parts"]
    assert len(parts) == (1 if "handle" in view else 3)


@pytest.mark.parametrize("view", SUMMED_VIEWS + ["--replay", "--latency"])
def test_every_view_survives_an_empty_selection(shop, view):
    assert "./app" in shop.analyze(view, "--hide", "*").stdout
    assert shop.report(view, "--hide", "*").get("functions", []) == []


def test_modules_split_the_time(work):
    work.compile("#include <unistd.h>\nvoid serve(void (*back)(void)) { usleep(9000); back(); }\n",
                 "-shared", "-fPIC", output="libserve.so")
    work.compile("#include <unistd.h>\nvoid serve(void (*)(void));\n"
                 "static void back(void) { usleep(5000); }\nint main(void) { serve(back); }\n",
                 "./libserve.so")
    work.record()
    modules, functions = (by_name(work.report(f"--{view}")[key])
                          for view, key in (("modules", "modules"), ("flat", "functions")))
    assert modules["libserve.so"]["self_ns"] == functions["serve"]["self_ns"] >= 0.99 * 9 * MS
    assert modules["libserve.so"]["total_ns"] == functions["serve"]["total_ns"]
    assert modules["app"]["total_ns"] == functions["main"]["total_ns"]
    assert modules["app"]["calls"] == 2


def test_replay_is_in_time_order(shop):
    calls = shop.report("--replay")["calls"]
    assert Counter(call["name"] for call in calls) == shop.calls()
    assert [call["start_ns"] for call in calls] == sorted(call["start_ns"] for call in calls)
    assert [(call["depth"], call["name"]) for call in calls[:7]] == [
        (0, "main"), (1, "handle"), (2, "lookup"), (2, "lookup"), (2, "lookup"), (2, "fetch"),
        (3, "nap")]


def replayed(work, *options):
    return function_column(work.analyze("--replay", *options).stdout, r" *\d+\.\d{6} ")


def test_replay_folds_identical_calls(shop):
    assert replayed(shop)[:6] == ["main", "  handle ×10", "    lookup ×3", "    fetch",
                                  "      nap", "  audit"]
    assert len(replayed(shop, "--no-fold")) == sum(shop.calls().values())


def test_replay_folds_around_calls_too_large_to_hold(work):
    work.compile("""
        static void tick(void) {}
        static void tock(void) {}
        static void phase(int n) { for (int i = 0; i < n; i++) tick(); tock(); }
        int main(void) { phase(2); phase(2); phase(100000); phase(3); phase(2); tock(); }
    """)
    work.record()
    assert [row.strip() for row in replayed(work)] == [
        "main", "phase ×2", "tick ×2", "tock", "phase", "tick ×100,000", "tock",
        "phase", "tick ×3", "tock", "phase", "tick ×2", "tock", "tock"]


def test_slowest_finds_and_explains_the_outlier(shop):
    report = shop.report("--slowest", "handle")
    assert report["count"] == sum(bucket["calls"] for bucket in report["histogram"]) == 10
    requests = [call for call in shop.report("--replay")["calls"] if call["name"] == "handle"]
    assert [call["total_ns"] for call in report["calls"]] == \
        sorted((call["total_ns"] for call in requests), reverse=True)
    [outlier] = [call for call in report["calls"] if call["start_ns"] == requests[7]["start_ns"]]
    assert outlier["stack"] == ["main", "handle"]
    callees = by_name(outlier["callees"])
    assert callees["fetch"]["total_ns"] >= 0.99 * 60 * MS and callees["lookup"]["calls"] == 3
    assert outlier["self_ns"] + sum(c["total_ns"] for c in callees.values()) == outlier["total_ns"]
    assert shop.report("--slowest", "handle", "--limit", "2")["calls"] == report["calls"][:2]


def test_info_counts_what_was_recorded(shop):
    info = shop.report("--info")
    assert (info["command"], info["mode"], info["lost_events"]) == ("./app", "trace", 0)
    assert info["events"] == 2 * info["calls"] == 2 * sum(shop.calls().values())
    assert info["file_bytes"] == (shop / "trace.bin").stat().st_size
    assert info["measured_ns"] == shop.report("--info", "--raw")["total_ns"]


@pytest.mark.parametrize("view", JSON_TABLES)
def test_csv_holds_what_json_does(shop, view):
    rows = list(csv.DictReader(io.StringIO(shop.analyze(view, "--format", "csv").stdout)))
    objects = shop.report(view)[JSON_TABLES[view]]
    assert [int(row["total_ns"]) for row in rows] == [row["total_ns"] for row in objects] != []


@pytest.mark.parametrize("view", SUMMED_VIEWS)
def test_summed_views_work_on_a_summary(shop, view):
    assert "summary" in shop.analyze("summary.bin", view).stdout
    assert shop.report("summary.bin", view)["schema"] == 1


@pytest.mark.parametrize("view", TIMELINE_VIEWS)
def test_timeline_views_explain_a_summary(shop, view):
    result = shop.analyze("summary.bin", view, status=2)
    assert "summary" in result.stderr and result.stdout == ""


def test_saved_profiles_merge_with_traces(shop):
    shop.analyze("--export", "profile", "-o", "saved.profile")
    calls = shop.calls()
    assert shop.calls("saved.profile", "trace.bin") == calls + calls
    for view in ("--flat", "--tree", "--callers", "--graph"):
        assert "handle" in shop.analyze("saved.profile", view).stdout
    for view in TIMELINE_VIEWS:
        assert "saved profile" in shop.analyze("saved.profile", view, status=2).stderr


def test_selection_reaches_the_views(shop):
    assert shop.calls("--focus", "audit,fetch") == {"audit": 1, "lookup": 1, "fetch": 10, "nap": 11}
    assert calls_on_path(shop.report("--tree", "--hide", "fetch"), "main;handle;nap") == 10
    assert calls_on_path(shop.report("--tree", "--fold-recursion"), "main;fib") == 67
    assert shop.calls("busy.bin", "--thread", "clerk")["audit"] == 1
    audit = by_name(shop.report("--replay")["calls"])["audit"]
    assert "handle" not in +shop.calls("--from", f"{audit['start_ns']}ns")
    assert "fib" not in shop.calls("--to", f"{audit['start_ns']}ns")
    assert "Selected with --hide fetch" in shop.analyze("--hide", "fetch").stdout


@pytest.mark.parametrize("option", ["--callers", "--graph", "--slowest", "--focus"])
def test_a_mistyped_name_gets_a_suggestion(shop, option):
    assert "handle" in shop.analyze(option, "hnadle", status=2).stderr


def test_a_very_deep_tree(work):
    work.compile("static int down(int n) { return n ? down(n - 1) + 1 : 0; }\n"
                 "int main(void) { return down(49999) == 0; }\n", "-O0")
    work.record()
    assert len(work.report("--tree")["nodes"]) == 50001
    assert len(work.analyze("--tree").stdout.splitlines()) < 80
    assert calls_on_path(work.report("--callers", "down"), "down;main") == 50000
    for view in ("--tree", "--replay"):
        lines = work.analyze(view, "--all", "--width", "80").stdout.splitlines()
        assert len(lines) > 50000 and max(map(len, lines)) <= 80
