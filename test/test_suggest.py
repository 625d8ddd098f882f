"""--suggest cuts the events, and never hides where the time goes."""

import pytest

from trace_writer import BLOCKED, Trace

CALLS = 1000


def write_rounds(work, one_round, idle=None):
    """`one_round` is given the thread, inside main, CALLS times."""
    trace = Trace()
    process = trace.process()
    thread = process.thread()
    with thread.call("main"):
        for _ in range(CALLS):
            one_round(thread)
            thread.new_chunk()
    if idle:
        sleeper = process.thread()
        with sleeper.call("sleeper"):
            idle(sleeper)
        sleeper.end(cpu_ns=1)
    trace.save(work / "trace.bin")


def names(rows):
    return [row["name"] for row in rows]


def hot_and_trivial(thread):
    thread.leaf("hot", 199)
    thread.leaf("trivial", 1)


@pytest.mark.parametrize("idle", [None, lambda thread: thread.run(10**9),
                                  lambda thread: thread.pause(BLOCKED, 10**9)],
                         ids=["alone", "beside a sleeper", "beside a blocked thread"])
def test_a_small_hot_spot_is_kept_and_its_share_shown(work, idle):
    write_rounds(work, hot_and_trivial, idle)
    advice = work.report("--suggest")
    assert (advice["exclude"], names(advice["kept"])) == (["trivial"], ["hot"])
    rows = {line.split()[-1]: line.split() for line in work.analyze("--suggest").stdout.splitlines()
            if line.strip()}
    assert (rows["hot"][2], rows["trivial"][2]) == ("99.5%", "0.5%")


def test_time_spread_over_helpers_keeps_their_caller_but_not_its_wrapper(work):
    def one_round(thread):
        thread.run(500)
        with thread.call("wrapper"):
            thread.run(1)
            with thread.call("lookup"):
                for i in range(5):
                    thread.leaf(f"helper{i}", 10)

    write_rounds(work, one_round)
    advice = work.report("--suggest")
    assert [(row["name"], row["time_ns"]) for row in advice["kept"]] == [("lookup", 50 * CALLS)]
    assert set(advice["exclude"]) == {"wrapper", *(f"helper{i}" for i in range(5))}


def test_no_pattern_or_flag_catches_a_hot_spot(work):
    def one_round(thread):
        thread.leaf("find_slot", 100)
        thread.leaf("find_slot", 1, module="/lib/other.so")
        thread.leaf("find", 1)
        thread.leaf("_ZSt4sortv", 100)
        thread.leaf("_ZSt4movev", 1)

    write_rounds(work, one_round)
    advice = work.report("--suggest")
    assert set(advice["exclude"]) == {"find", "_ZSt4movev"}
    assert advice["gcc_flags"] == ["-finstrument-functions-exclude-function-list=std::move"]


def test_it_fits_a_screen(work):
    def one_round(thread):
        for i in range(10):
            thread.leaf(f"costly_function_{i}", 400)
        for i in range(50):
            thread.leaf(f"trivial_function_{i}", 1)

    write_rounds(work, one_round)
    lines = work.analyze("--suggest", "--width", "100").stdout.splitlines()
    assert sum(len(line) // 101 + 1 for line in lines) <= 40
    assert len(work.analyze("--suggest", "--exclude-list").stdout.split()) == 50


@pytest.mark.parametrize("attribute, inlined", [("always_inline", 5000), ("noinline", 0)])
def test_patching_is_offered_for_inlined_functions(work, attribute, inlined):
    work.compile(f"""
        static volatile int sink;
        static inline __attribute__(({attribute})) void step(void) {{ sink++; }}
        int main(void) {{ for (int i = 0; i < 5000; i++) step(); }}
    """, "-w")
    work.record()
    assert work.report("--suggest")["inlined_calls"] == inlined
    assert ("--run --patch" in work.analyze("--suggest").stdout) == bool(inlined)


def test_following_the_advice_removes_most_events(work):
    source = """
        #include <algorithm>
        #include <ctime>
        #include <vector>
        namespace app {
        template <class T> struct Mixer { T scramble(T x) { return x * 2654435761u >> 7; } };
        unsigned checksum(unsigned x) { return Mixer<unsigned>().scramble(x); }
        void shuffle(std::vector<unsigned> &v) { for (auto &x : v) x = checksum(&x - &v[0]); }
        void compute() { for (auto end = clock() + CLOCKS_PER_SEC / 5; clock() < end;) {} }
        }
        int main() {
            std::vector<unsigned> v(5000);
            app::shuffle(v);
            std::sort(v.begin(), v.end());
            app::compute();
        }
    """
    work.compile(source, compiler="g++")
    # On the wall clock, one pre-emption makes a cheap function look costly.
    work.record(FTRACE_SWITCHES=1)
    suggest = ["--suggest", "--clock", "cpu"]
    advice = work.report(*suggest)
    work.analyze(*suggest, "--exclude-list", "-o", "exclude.txt")
    assert (work / "exclude.txt").read_text() in work.analyze(*suggest, "--all").stdout

    work.record(FTRACE_EXCLUDE="@exclude.txt")
    left = sum(work.calls().values())
    assert left == advice["calls"] - advice["excluded_calls"] < 0.2 * advice["calls"]

    work.compile(source, *advice["gcc_flags"], compiler="g++")
    work.record()
    calls = work.calls()
    assert sum(calls.values()) < 0.2 * advice["calls"]
    assert any("shuffle" in name for name in calls)
