"""Times in odd surroundings: threads from anywhere, time namespaces, tight limits, sudden ends."""

import resource

import pytest

import trace_writer as tw
from harness import require, require_root, unavailable

pytestmark = pytest.mark.recording

MS = 1_000_000
SOURCES = pytest.mark.parametrize("source", ["perf", "timer"])


def times(report, field="self_ns"):
    return {row["name"]: row[field] for row in report["functions"]}


@SOURCES
@pytest.mark.parametrize("origin", ["thrd_create", "constructor", "timer", "clone"])
def test_a_thread_is_sampled_or_its_cpu_time_is_announced(work, origin, source):
    flags = []
    if origin == "constructor":
        work.compile("thread_sources.c", "-DLIBRARY", "-shared", "-fPIC", output="early.so",
                     instrument=False)
        flags = ["-Wl,--no-as-needed", work / "early.so"]
    work.compile("thread_sources.c", *flags, instrument=False)
    work.record("./app", origin, FTRACE_SAMPLE=1000, FTRACE_SAMPLE_SOURCE=source)
    report = work.report()
    assert times(report)["afterwards"] > 70 * MS
    if origin in ("thrd_create", "constructor"):
        assert times(report)["in_thread"] > 70 * MS and report["unseen_cpu_ns"] == 0
    else:
        assert 95 * MS < report["unseen_cpu_ns"] < 150 * MS
        assert any("went unseen" in text for text in report["warnings"])
        assert "Unseen: " in work.analyze().stdout


NAPS = """
#include <stdio.h>
#include <time.h>
#include <unistd.h>
void nap(void) { usleep(60000); }
int main(void) {
    struct timespec from, to;
    clock_gettime(CLOCK_MONOTONIC, &from);
    nap();
    clock_gettime(CLOCK_MONOTONIC, &to);
    printf("%lld", (to.tv_sec - from.tv_sec) * 1000000000LL + to.tv_nsec - from.tv_nsec);
}
"""


@pytest.mark.parametrize("offset", [1000, -3])
@pytest.mark.parametrize("settings", [
    {"FTRACE_MODE": "summary"}, {"FTRACE_MODE": "summary", "FTRACE_SAMPLE_SOURCE": "timer"},
    {"FTRACE_SWITCHES": 1}, {"FTRACE_SAMPLE": 1000, "FTRACE_CLOCK": "monotonic"}], ids=str)
def test_a_run_that_enters_a_time_namespace(work, settings, offset):
    require_root("make a time namespace")
    unshare = f"{require('unshare')} --time --monotonic={offset} --fork"
    if work.run(*unshare.split(), "true", status=None).returncode != 0:
        unavailable("this kernel has no time namespaces")
    work.compile(NAPS)
    run = work.record("sh", "-c", f"./app; echo; {unshare} ./app", **settings)
    report = work.report("--raw")
    most = sum(map(int, run.stdout.split())) + 20 * MS
    assert 110 * MS < times(report, "total_ns")["nap"] < most
    if work.has_perf() or "FTRACE_SAMPLE" not in settings:
        assert times(report, "blocked_ns")["nap"] > 100 * MS
    assert work.report("--info").get("time_source") != "every call"


MANY_SLEEPERS = """
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>
static sem_t started;
void *sleeper(void *unused) { sem_post(&started); for (;;) pause(); }
int main(void) {
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 17);
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&thread, &small, sleeper, NULL) || sem_wait(&started))
            return 1;
    timer_t timer;
    for (int i = 0; i < 40; i++)
        if (timer_create(CLOCK_MONOTONIC, NULL, &timer))
            return 2;
    usleep(100000);
    printf("%lld", clock() * 1000LL);
}
"""


def limited(**limits):
    def apply():
        for name, value in limits.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (value, value))
    return apply


@pytest.mark.parametrize("settings", [
    {"FTRACE_MODE": "summary"}, {"FTRACE_SWITCHES": 1}, {"FTRACE_SAMPLE": 1000}], ids=str)
def test_sleeping_threads_without_a_ring_use_no_cpu_time(user_work, settings):
    if not user_work.has_perf():
        unavailable("this kernel refuses perf")
    user_work.compile(MANY_SLEEPERS, "-DTHREADS=100")
    run = user_work.record(preexec_fn=limited(MEMLOCK=0), **settings)
    report = user_work.report("--clock", "cpu")
    assert sum(times(report).values()) < int(run.stdout) + 100 * MS  # each slept as long as that
    assert report["unexplained_ns"] == 0
    assert any("no perf ring" in text for text in report["warnings"])


@pytest.mark.parametrize("limits", [{"SIGPENDING": 300}, {"AS": 300 << 20}], ids=str)
def test_sampling_leaves_the_program_its_timers_and_address_space(user_work, limits):
    user_work.compile(MANY_SLEEPERS, "-DTHREADS=400")
    user_work.record(preexec_fn=limited(**limits), FTRACE_SAMPLE=100, MALLOC_ARENA_MAX=1)
    assert user_work.calls()["sleeper"] == 400
    assert any("fewer samples" in text for text in user_work.report()["warnings"])


KILLED_IN_A_LONG_CALL = """
#include <signal.h>
#include <unistd.h>
void stuck(void) { usleep(150000); raise(SIGKILL); }
int main(void) { stuck(); }
"""


@pytest.mark.parametrize("mode", ["trace", "summary"])
def test_the_call_in_which_a_program_is_killed(work, mode):
    work.compile(KILLED_IN_A_LONG_CALL)
    work.analyze("--run", "--mode", mode, "--", "./app", status=137)
    assert times(work.report())["stuck"] >= 145 * MS
    assert not work.report("--info")["damaged"]
    work.record(FTRACE_MODE=mode, status=-9)
    assert "Any time after that is unexplained" in work.analyze().stderr


def thread_with_switches(mode):
    trace = tw.Trace()
    process = trace.process(mode=mode)
    process.sampling(period_ns=1000, purpose=1 if mode == "summary" else 3)
    return trace, process.thread()


@pytest.mark.parametrize("mode", ["trace", "summary"])
@pytest.mark.parametrize("cpu_ms, unexplained_ms, shown_ms, words", [
    (395, 0, 400, None), (100, 300, 100, "trace shows"), (600, 200, 400, "CPU clock shows")])
def test_running_time_is_checked_against_the_cpu_clock(work, mode, cpu_ms, unexplained_ms,
                                                       shown_ms, words):
    trace, thread = thread_with_switches(mode)
    with thread.call("main"):
        thread.run(400 * MS)
        thread.pause(tw.BLOCKED, 300 * MS)
    thread.end(cpu_ns=cpu_ms * MS)
    trace.save(work / "trace.bin")
    report = work.report("--clock", "cpu")
    assert times(report) == {"main": shown_ms * MS}
    assert report["unexplained_ns"] == unexplained_ms * MS
    assert [words in text for text in report["warnings"]] == [True] * bool(words)
    assert work.report("--threads")["threads"][0]["unexplained_ns"] == unexplained_ms * MS
    assert ("Unexplained: " in work.analyze().stdout) == bool(words)


def test_a_sampled_recording_says_that_the_machine_was_busy(work):
    trace, thread = thread_with_switches("trace")
    with thread.call("main"):
        thread.run(400 * MS)
        thread.pause(tw.PREEMPTED, 300 * MS)
    thread.end(cpu_ns=400 * MS)
    trace.save(work / "trace.bin")
    assert "busy: times include 300 ms" in work.analyze().stdout
    assert "busy" not in work.analyze("--clock", "cpu").stdout


def test_but_not_where_all_times_come_from_samples(work):
    trace = tw.Trace()
    process = trace.process()
    process.sampling(period_ns=MS)
    thread = process.thread()
    thread.sample("work")
    thread.pause(tw.PREEMPTED, 300 * MS)
    thread.end(cpu_ns=MS)
    trace.save(work / "trace.bin")
    assert "busy" not in work.analyze().stdout
