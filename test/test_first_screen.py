"""What a new user sees first: the threads that worked, no false alarm, and names that do not
mislead."""

import re

import pytest

import trace_writer as tw

MS = 1_000_000
SET_ASIDE = "Set aside 2 idle threads: 2.00 s, mostly in doze. --all includes them."
MAP = "_ZNSt8_Rb_treeI{}St4pairIiiESaIiEE4findEv"


def save_threads(work, *threads, exits=True):
    """Each is (function, wall milliseconds, CPU milliseconds or None), and is in it at the end."""
    trace = tw.Trace()
    process = trace.process(exits=exits)
    for name, wall_ms, cpu_ms in threads:
        thread = process.thread()
        thread.enter(name)
        thread.run(wall_ms * MS)
        if cpu_ms is not None:
            thread.describe(phase=2, cpu_ns=int(cpu_ms * MS))
    trace.save(work / "trace.bin")


@pytest.fixture
def server(work):
    save_threads(work, ("toil", 1000, 150), ("doze", 1000, 0.1), ("doze", 1000, 3))
    return work


@pytest.mark.parametrize("view", ["--flat", "--tree", "--callers", "--graph", "--replay",
                                  "--export svg", "--export dot", "--per process"])
def test_idle_threads_are_set_aside_in_one_line(server, view):
    result = server.analyze(*view.split())
    assert SET_ASIDE in result.stdout and result.stderr == ""
    assert result.stdout.count("doze") == 1 and "toil" in result.stdout
    everything = server.analyze(*view.split(), "--all").stdout
    assert "Set aside" not in everything and "doze" in everything


@pytest.mark.parametrize("options", ["--format json", "--format csv", "--export folded",
                                     "--callers doze", "--focus doze", "--thread doze",
                                     "--hide toil", "--top --all", "--top --format json"])
def test_idle_threads_stay_for_programs_and_for_whoever_asks(server, options):
    text = server.analyze(*options.split()).stdout
    assert "Set aside" not in text and "doze" in text


def test_lists_of_threads_mark_the_idle_and_put_them_last(work):
    save_threads(work, ("doze", 1000, 1), ("toil", 1000, 900))
    assert [(t["entry"], t["idle"]) for t in work.report("--threads")["threads"]] == \
        [("doze", True), ("toil", False)]
    assert "doze [idle]" in work.analyze("--threads").stdout
    assert re.findall(r"^== .*, (\w+)\)", work.analyze("--per", "thread").stdout, re.M) == \
        ["toil", "doze"]


@pytest.mark.parametrize("threads", [
    [("doze", 1000, 0.1)],
    [("doze", 1000, 0.1), ("join", 1000, 2)],
    [("doze", 1000, 50)] * 4,
    [("toil", 1000, 900), ("doze", 1000, None)],
], ids=["alone", "nobody works", "an even pool", "no CPU clock"])
def test_sleep_is_shown_where_it_is_all_that_is_known(work, threads):
    save_threads(work, *threads)
    text = work.analyze().stdout
    assert "Set aside" not in text and re.search(r"% .* doze$", text, re.M)


def test_waiting_that_no_column_shows_is_mentioned(server):
    assert "At least 850 ms of that is waiting. Record with --switches and report with --clock" \
        in server.analyze().stdout
    assert "is waiting" not in server.analyze("--slowest", "toil").stdout


def test_a_table_that_waiting_leads_says_how_to_see_the_work(work):
    trace = tw.Trace()
    thread = trace.process().thread()
    with thread.call("loop"):
        thread.pause(tw.BLOCKED, 900 * MS)
        thread.leaf("toil", 100 * MS)
    trace.save(work / "trace.bin")
    assert "\n900 ms of that is waiting. Report with --clock cpu" in work.analyze().stdout


def test_waiting_is_mentioned_if_the_switches_stopped_early(work):
    trace = tw.Trace()
    thread = trace.process().thread()
    with thread.call("loop"):
        thread.pause(tw.BLOCKED, 10 * MS)
        thread.run(990 * MS)
    thread.end(cpu_ns=100 * MS)
    trace.save(work / "trace.bin")
    assert "At least 900 ms of that is waiting" in work.analyze().stdout


@pytest.mark.parametrize("cost_ms, is_doubled", [(3, False), (4, True)])
def test_doubling_is_judged_by_all_the_cpu_time(work, cost_ms, is_doubled):
    trace = tw.Trace()
    process = trace.process()
    process.cost(cost_ms * MS, 0)
    for thread in process.thread(), process.thread():
        for _ in range(100):
            thread.leaf("toil", 10 * MS)
        thread.end(cpu_ns=700 * MS)
    trace.save(work / "trace.bin")
    assert ("more than doubled" in work.analyze().stdout) == is_doubled


def test_a_saved_profile_knows_that_the_machine_was_busy(work):
    trace = tw.Trace()
    thread = trace.process().thread()
    thread.leaf("toil", 1000 * MS)
    thread.describe(phase=3, cpu_ns=600 * MS, waited_ms=400)
    trace.save(work / "trace.bin")
    work.analyze("--export", "profile", "-o", "saved")
    text = work.analyze("saved").stdout
    assert "include 400 ms of waiting for a CPU" in text and "of that is waiting" not in text


def test_asking_for_cpu_time_records_what_that_needs(work):
    work.compile("#include <unistd.h>\nint main(void) { return usleep(200000); }")
    flat = work.report("--run", "--clock", "cpu", "--", "./app")
    assert flat["functions"][0]["self_ns"] < 100 * MS


def test_asking_for_lines_takes_samples(work):
    work.compile("#include <time.h>\nint main(void) { while (clock() < 50000) {} }")
    assert work.report("--run", "--lines", "main", "--", "./app")["lines"]


@pytest.mark.parametrize("typed, shown", [("1.5s", "1.5s"), ("1500ms", "1500ms"), ("2min", "120s")])
def test_a_schedule_is_shown_as_typed_and_is_no_warning(work, typed, shown):
    work.compile("void leaf(void) {}\nint main(void) { leaf(); }")
    result = work.analyze("--run", "--duration", typed, "--start-at", "main", "--exclude", "leaf",
                          "--", "./app")
    assert f" FTRACE_DURATION={shown}\n" in result.stdout
    assert "Recorded with FTRACE_EXCLUDE=leaf: calls" in result.stderr
    assert "DURATION" not in result.stderr and "START_AT" not in result.stderr


def test_a_function_that_patching_cannot_see_is_explained(work, patcher):
    work.compile("#include <stdio.h>\nint main(void) { return puts(\"\") < 0; }", instrument=False)
    error = work.analyze("--run", "--patch", "--callers", "puts", "--", "./app", status=2).stderr
    assert "inlined" in error and "--libcalls" in error
    assert "main" in work.analyze("--run", "--libcalls", "--callers", "puts", "--", "./app").stdout


@pytest.mark.parametrize("exits", [True, False])
def test_only_an_abnormal_end_is_a_warning(work, exits):
    save_threads(work, ("toil", 10, 9), ("doze", 10, 0.1), exits=exits)
    assert ["no recorded exit" in text for text in work.report()["warnings"]] == \
        ([] if exits else [True])


def test_a_real_program_with_sleeping_threads(work):
    work.compile("idler.c", "-pthread")
    work.record("./app", "60")
    result = work.analyze()
    assert "Set aside 2 idle threads" in result.stdout and result.stderr == ""
    assert not re.search(r"% .* doze$", result.stdout, re.M)
    live = work.analyze("--run", "--top", "--interval", "50ms", "--", "./app", "300").stdout
    assert "Set aside 2 idle threads. --all includes them." in live


# ---- Names ----

def save_calls(work, *symbols, path="trace.bin"):
    trace = tw.Trace()
    process = trace.process()
    for symbol in symbols:
        process.thread().leaf(symbol, MS)
    trace.save(work / path)


def test_omitted_template_arguments_leave_a_sign(work):
    save_calls(work, MAP.format("c"), MAP.format("l"), "_ZNSt6vectorIiSaIiEE5clearEv",
               "_ZNSt6vectorIcSaIcEE5clearEv")
    text = work.analyze().stdout
    assert "std::_Rb_tree<char, ...>::find" in text and "std::vector<int>::clear" in text
    assert "#N" not in text
    for pattern in "std::_Rb_tree<char, ...>::find", "std::_Rb_tree<char>::find":
        assert [f["symbol"] for f in work.report("--focus", pattern)["functions"]] == \
            [MAP.format("c")]


@pytest.mark.parametrize("view", ["--flat", "--tree", "--export svg", "--export dot"])
def test_numbered_names_have_a_legend(work, view):
    save_calls(work, *(f"_Z1fI61{'x' * 60}{last}Evv" for last in "ab"))
    text = work.analyze(*view.split()).stdout
    assert "f #2" in text and text.count("#N tells apart") == 1
    assert "#N" not in work.analyze(*view.split(), "--full-names").stdout


WRITE, OTHER_WRITE = "_ZN7leveldb6DBImpl5WriteEi", "_ZN7rocksdb6DBImpl5WriteEi"


@pytest.mark.parametrize("option", ["--focus", "--callers", "--graph", "--slowest", "--thread"])
def test_a_qualified_tail_finds_its_only_function(work, option):
    save_calls(work, WRITE, "_ZN7leveldb8MyDBImpl5WriteEi")
    text = work.analyze(option, "DBImpl::Write").stdout
    assert "leveldb::DBImpl::Write" in text and "MyDBImpl" not in text
    save_calls(work, WRITE, OTHER_WRITE)
    assert "may mean 'leveldb::DBImpl::Write' or 'rocksdb::DBImpl::Write'" in \
        work.analyze(option, "DBImpl::Write", status=2).stderr


def test_a_whole_name_wins_over_a_tail(work):
    save_calls(work, WRITE, "Write")
    assert [f["symbol"] for f in work.report("--hide", "Write")["functions"]] == [WRITE]


def test_a_budget_takes_a_tail(work):
    save_calls(work, WRITE)
    (work / "budget").write_text("[function DBImpl::Write]\nmax-calls = 0\n")
    report = work.report("--diff", "trace.bin", "trace.bin", "--budget", "budget", status=1)
    assert report["verdict"] == "regression"
