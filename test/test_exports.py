"""Each export is opened in the program that it is meant for, and its sums compared with --flat."""

import base64
import gzip
import json
import re
import resource
import xml.etree.ElementTree as ElementTree
from collections import Counter

import pytest

from export_inputs import (BAKERY_TOTAL_MS, HOSTILE_SHOWN, MS, bakery_line, export, flat,
                           hostile_recording, made_up_bakery, recorded)
from harness import TIMEOUT_S, require
from trace_writer import Trace
from viewers import FLAMEGRAPH, chromium, query_perfetto, speedscope_folder

TIMELINES = ["perfetto", "chrome"]
SUMS = ["html", "svg", "folded", "speedscope", "pprof", "callgrind", "dot"]
BAKERY_CALLS = {"main": 1, "shift": 1, "bake": 3, "rest": 3, "knead": 7, "apprentice": 1, "fold": 4}
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def bakery(tmp_path_factory):
    return recorded(tmp_path_factory, "bakery.c")


@pytest.fixture(scope="module")
def made_up(tmp_path_factory):
    return made_up_bakery(tmp_path_factory)


@pytest.fixture(scope="module")
def sampled(tmp_path_factory):
    return recorded(tmp_path_factory, "bakery.c", FTRACE_SAMPLE=5000)


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    return hostile_recording(tmp_path_factory)


@pytest.fixture(scope="module")
def deep(tmp_path_factory):
    return recorded(tmp_path_factory, "tree_shapes.c", "deep")


def sum_stacks(stacks):
    """Self and total times by name, from (frames, time) pairs."""
    own, total = Counter(), Counter()
    for frames, time in stacks:
        own[frames[-1]] += time
        total.update(dict.fromkeys(frames, time))
    return +own, +total


def read_folded(work, *arguments):
    lines = export(work, "folded", *arguments)[0].read_text().splitlines()
    pairs = (line.rsplit(" ", 1) for line in lines)
    return sum_stacks((stack.split(";"), int(time)) for stack, time in pairs)


def read_speedscope(work, *arguments):
    document = json.loads(export(work, "speedscope", *arguments)[0].read_text())
    names = [frame["name"] for frame in document["shared"]["frames"]]
    sums = document["profiles"][0]
    stacks = ([names[frame] for frame in sample] for sample in sums["samples"])
    return sum_stacks(zip(stacks, sums["weights"]))


def pprof_top(work, *options, arguments=()):
    path = export(work, "pprof", *arguments)[0]
    command = [require("go"), "tool", "pprof", "-top", "-nodefraction=0", *options, path]
    text = work.run(*command).stdout
    rows = re.findall(r"^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+% +(.+)$", text, re.M)
    return (+Counter({name: int(own) for own, _, name in rows}),
            +Counter({name: int(total) for _, total, name in rows}))


def read_pprof(work, *arguments):
    return pprof_top(work, "-unit=ns", arguments=arguments)


def annotate(work, path, *options):
    result = work.run(require("callgrind_annotate"), "--threshold=100", *options, path)
    assert not result.stderr
    return result.stdout


def read_callgrind(work, *arguments):
    """Code from another file has a row of its own, which the function's total already holds."""
    def times(inclusive, combine):
        text = annotate(work, path, "--auto=no", f"--inclusive={inclusive}")
        rows = re.findall(r"^ *([\d,]+) \( *[\d.]+%\) +[^:\n]*:(.+?)(?: \[\S*\])?$", text, re.M)
        return {name: combine(int(time.replace(",", "")) for time, other in rows if other == name)
                for _, name in rows if name != "[all]"}

    path = export(work, "callgrind", *arguments)[0]
    return times("no", sum), times("yes", max)


def join_namesakes(times):
    """Samples may fall in both libc's and the loader's copy of a function."""
    joined = Counter()
    for label, time in times.items():
        joined[label.split(" [")[0]] += time
    return joined


READERS = [read_folded, read_speedscope, read_pprof, read_callgrind]


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize("recording, arguments", [
    ("bakery", []), ("bakery", ["--focus", "bake", "--hide", "rest"]),
    ("sampled", []), ("deep", [])])
def test_sums_equal_the_flat_view(request, read, recording, arguments):
    work = request.getfixturevalue(recording)
    own, total = map(join_namesakes, read(work, *arguments))
    assert own == flat(work, "self_ns", *arguments)
    assert total == flat(work, "total_ns", *arguments)


@pytest.mark.parametrize("read", READERS)
def test_hostile_names_stay_one_name(hostile, read):
    shown = HOSTILE_SHOWN
    if read is read_folded:
        shown = shown.replace(";", ":").replace(" 7", "_7")
    assert set(read(hostile)[1]) == set(BAKERY_CALLS) - {"shift"} | {shown}


@pytest.mark.parametrize("read", READERS)
def test_namesakes_stay_apart(work, read):
    helper = "static void helper(void) { for (volatile int i = 0; i < 99999;) i++; }\n"
    (work / "other.c").write_text(helper + "void other(void) { helper(); }\n")
    work.compile(helper + "void other(void);\nint main(void) { helper(); other(); }\n", "other.c")
    work.record()
    assert {"helper [app.c]", "helper [other.c]"} <= set(read(work)[0])


@pytest.mark.parametrize("form", ["folded", "speedscope", "pprof", "svg"])
def test_a_very_deep_tree_gives_a_small_file_and_a_warning(deep, form):
    path, warnings = export(deep, form)
    assert path.stat().st_size < 5e6
    assert re.search("shortened|cut at depth", warnings)


def test_pprof_counts_calls(bakery):
    assert pprof_top(bakery, "-sample_index=calls")[0] == BAKERY_CALLS
    assert gzip.decompress(export(bakery, "pprof")[0].read_bytes())


def test_pprof_has_line_costs(sampled):
    own = pprof_top(sampled, "-unit=ns", "-lines")[0]
    lines = {int(name.rsplit(":", 1)[1]): own[name] for name in own if name.startswith("knead ")}
    assert max(lines, key=lines.get) == bakery_line("long line")
    assert sum(lines.values()) == flat(sampled, "self_ns")["knead"]


def test_callgrind_has_calls_and_line_costs(sampled):
    text = annotate(sampled, export(sampled, "callgrind")[0], "--auto=yes")
    assert re.search(r"=> .*:knead \(3x\)", text) and re.search(r"=> .*:fold \(3x\)", text)
    share = re.search(r"\( *([\d.]+)%\).*long line", text)
    assert float(share[1]) > 0


@pytest.mark.parametrize("recording", ["bakery", "hostile"])
def test_flamegraph_pl_reads_folded_stacks(request, recording):
    work = request.getfixturevalue(recording)
    result = work.run(require("perl"), require(FLAMEGRAPH), export(work, "folded")[0])
    assert not result.stderr
    assert f"all ({sum(flat(work, 'self_ns').values()):,} samples" in result.stdout


@pytest.mark.browsing
def test_speedscope_opens_the_exports(bakery, hostile, deep):
    page = speedscope_folder() / "index.html"
    cases = [(bakery, "chrome"), (bakery, "speedscope"), (hostile, "speedscope"),
             (deep, "speedscope")]
    with chromium() as browser:
        browser.implicitly_wait(TIMEOUT_S / 4)
        for work, form in cases:
            loader = work / f"{form}.js"
            content = base64.b64encode(export(work, form)[0].read_bytes()).decode()
            loader.write_text(f'speedscope.loadFileFromBase64("export.json", "{content}")')
            browser.get("about:blank")
            browser.get(f"{page.as_uri()}#localProfilePath={loader}")
            browser.find_element("xpath", "//*[contains(text(), 'Sandwich')]").click()
            browser.find_element("xpath", "//td//*[text()='main'] | //td[text()='main']")
            complaints = [entry["message"] for entry in browser.get_log("browser")
                          if entry["source"] in ("console-api", "javascript")
                          and entry["level"] in ("WARNING", "SEVERE")]
            assert complaints == []


def test_speedscope_has_a_timeline_for_each_thread(bakery):
    document = json.loads(export(bakery, "speedscope")[0].read_text())
    timelines = document["profiles"][1:]
    names = [frame["name"] for frame in document["shared"]["frames"]]
    assert len(timelines) == 2
    assert BAKERY_CALLS == Counter(names[event["frame"]] for timeline in timelines
                                   for event in timeline["events"] if event["type"] == "O")


def read_timeline(work, form, *arguments):
    """The trace processor's tables, once it has found nothing wrong, and the warnings."""
    path, warnings = export(work, form, *arguments)
    on_threads = "from slice s join thread_track t on s.track_id = t.id join thread using(utid)"
    tables = query_perfetto(
        path,
        faults=("name", "from stats where value > 0 and "
                        "(severity != 'info' or name glob '*skipped*' or name glob '*misplaced*')"),
        unclosed=("name", "from slice where dur < 0"),
        calls=("s.name, dur, depth, thread.name", f"{on_threads} where t.name is null and dur > 0"),
        marks=("name", "from slice where dur = 0"),
        states=("s.name, dur",
                "from slice s join track t on s.track_id = t.id where t.name = 'state'"),
        processes=("name", "from process where name is not null"))
    assert tables["faults"] == tables["unclosed"] == []
    return tables, warnings


@pytest.mark.parametrize("form", TIMELINES)
def test_a_timeline_has_every_call_and_mark(bakery, form):
    tables, warnings = read_timeline(bakery, form)
    assert Counter(name for name, *_ in tables["calls"]) == BAKERY_CALLS
    assert tables["marks"] == [("shift",)] * 3
    assert tables["processes"] == [("./app",)]
    assert "leaves out" not in warnings
    assert all(thread.startswith("shift: apprentice (tid ")
               for name, _, _, thread in tables["calls"] if name == "fold")
    measured = flat(bakery, "total_ns", "--raw")
    for function in ("main", "bake", "rest", "knead"):
        duration = sum(dur for name, dur, *_ in tables["calls"] if name == function)
        assert duration == pytest.approx(measured[function], abs=100, rel=1e-4)


@pytest.mark.parametrize("form", TIMELINES)
def test_a_timeline_drops_the_shortest_calls_to_fit(bakery, form):
    every_call = read_timeline(bakery, form)[0]["calls"]
    tables, warnings = read_timeline(bakery, form, "--limit", "12")
    assert 0 < len(tables["calls"]) <= 12
    shortest = min(call[1] for call in tables["calls"])
    assert tables["calls"] == [call for call in every_call if call[1] >= shortest]
    assert "--min-time" in warnings


def test_min_time_chooses_what_a_timeline_keeps(deep):
    def begins(*arguments):
        events = json.loads(export(deep, "chrome", *arguments)[0].read_text())["traceEvents"]
        return Counter(event["name"] for event in events if event["ph"] == "B")

    assert begins() == {"main": 1, "descend": 249, "step_0": 248}
    assert begins("--min-time", "1h") == {}


@pytest.mark.parametrize("form", TIMELINES)
def test_a_very_deep_timeline_is_cut_where_the_viewer_ends(deep, form):
    tables, warnings = read_timeline(deep, form)
    assert max(depth for _, _, depth, _ in tables["calls"]) == 249
    assert "frames deep" in warnings


@pytest.mark.parametrize("form", TIMELINES)
def test_hostile_names_in_a_timeline(hostile, form):
    assert read_timeline(hostile, form)[0]["marks"] == [(HOSTILE_SHOWN,)] * 3


@pytest.mark.parametrize("form", TIMELINES)
def test_merged_traces_with_the_same_ids_keep_their_own_rows(bakery, form):
    (bakery / "copy.bin").write_bytes((bakery / "trace.bin").read_bytes())
    tables = read_timeline(bakery, form, "trace.bin", "copy.bin")[0]
    assert [call[2] for call in tables["calls"] if call[0] == "main"] == [0, 0]
    assert len(tables["processes"]) == 2


def test_an_empty_timeline_says_so(bakery):
    assert "timeline is empty" in export(bakery, "chrome", "--hide", "*")[1]


def test_perfetto_shows_blocked_time(made_up):
    assert read_timeline(made_up, "perfetto")[0]["states"] == [("blocked", 5 * MS)] * 3


def svg_frames(path):
    """The title and rectangle of each frame."""
    return [(group.find(SVG + "title").text, group.find(SVG + "rect").attrib)
            for group in ElementTree.parse(path).iter(SVG + "g")]


def test_svg_widths_are_shares_of_the_time(made_up):
    widths = {title.split(":")[0]: int(rect["width"])
              for title, rect in svg_frames(export(made_up, "svg")[0])}
    whole_ms = BAKERY_TOTAL_MS["main"] + BAKERY_TOTAL_MS["apprentice"]
    for name in ("main", "bake", "rest", "apprentice"):
        share = BAKERY_TOTAL_MS[name] / whole_ms
        assert widths[name] == pytest.approx(widths["all"] * share, abs=3)


def test_svg_keeps_hostile_names_as_text(hostile):
    titles = [title for title, _ in svg_frames(export(hostile, "svg")[0])]
    assert any(title.startswith(HOSTILE_SHOWN + ": ") for title in titles)


def graphviz(work, *arguments):
    """The first line of each node as Graphviz draws it, and of each edge by its two ends."""
    def first_line(item):
        return next(step["text"] for step in item["_ldraw_"] if step["op"] == "T").strip()

    result = work.run(require("dot"), "-Tjson", export(work, "dot", *arguments)[0])
    assert not result.stderr
    graph = json.loads(result.stdout)
    names = [first_line(node) for node in graph["objects"]]
    return names, {(names[edge["tail"]], names[edge["head"]]): first_line(edge)
                   for edge in graph.get("edges", [])}


def test_dot_draws_every_call(bakery):
    assert graphviz(bakery, "--all")[1] == {
        ("main", "shift"): "1×", ("shift", "bake"): "3×", ("bake", "knead"): "3×",
        ("bake", "rest"): "3×", ("apprentice", "fold"): "1×", ("fold", "fold"): "3×",
        ("fold", "knead"): "4×"}


def test_dot_keeps_an_edge_that_closes_a_cycle(work):
    trace = Trace()
    thread = trace.process().thread()
    with thread.call("main"), thread.call("walk"), thread.call("visit"), thread.call("walk"):
        thread.leaf("nap", 20 * MS)
    trace.save(work / "trace.bin")
    assert graphviz(work)[1]["visit", "walk"] == "1×"


def test_dot_keeps_the_costliest_functions(made_up):
    assert set(graphviz(made_up, "--limit", "2")[0]) == {"main", "shift"}


def test_dot_keeps_hostile_names_as_text(hostile):
    name = next(name for name in graphviz(hostile, "--all")[0] if "…" in name)
    start, end = name.split("…")
    assert HOSTILE_SHOWN.startswith(start) and HOSTILE_SHOWN.endswith(end)


def test_sums_need_no_timeline(work):
    work.compile("bakery.c")
    work.record(FTRACE_MODE="summary")
    work.analyze("--export", "profile", "-o", "saved")
    for source, reason in (("trace.bin", "summary"), ("saved", "saved profile")):
        for form in SUMS:
            assert export(work, form, source)[0].stat().st_size > 0
        assert read_speedscope(work, source)[0] == flat(work, "self_ns", source)
        for form in TIMELINES:
            assert reason in work.analyze(source, "--export", form, "-o", "out", status=2).stderr
            assert not (work / "out").exists()


@pytest.mark.parametrize("form", SUMS + TIMELINES)
def test_a_failed_write_is_an_error_and_leaves_no_file(bakery, form):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))

    result = bakery.analyze("--export", form, "-o", "half", status=2, preexec_fn=limit_file_size)
    assert "File too large" in result.stderr
    assert list(bakery.folder.glob("*half*")) == []
