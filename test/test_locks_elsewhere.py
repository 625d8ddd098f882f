"""Waits for locks outside --locks itself, and beside what else may be in a process."""

import json
import signal
import subprocess

import pytest

from attaching import leftovers, wait_until
from harness import Workspace, require_attaching, require_patcher, unavailable
from trace_writer import CONDITION, MUTEX, Trace
from viewers import query_perfetto

# For each line of input, `tend` holds the lock while `serve` waits for it.
SERVER = r"""
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>
#define APART __attribute__((noipa))
pthread_mutex_t garden = PTHREAD_MUTEX_INITIALIZER, shed = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t chore = PTHREAD_COND_INITIALIZER;
static sem_t is_held;
static int chores;
APART void tend(void) {
    pthread_mutex_lock(&garden);
    sem_post(&is_held);
    while (*(volatile int *)&garden.__data.__lock != 2) usleep(500);
    pthread_mutex_unlock(&garden);
    usleep(1);
}
APART void *gardener(void *unused) {
    for (pthread_mutex_lock(&shed);; chores--, tend())
        while (!chores) pthread_cond_wait(&chore, &shed);
    return unused;
}
APART void serve(void) {
    pthread_mutex_lock(&shed);
    chores++;
    pthread_mutex_unlock(&shed);
    pthread_cond_signal(&chore);
    sem_wait(&is_held);
    pthread_mutex_lock(&garden);
    pthread_mutex_unlock(&garden);
    puts("done");
}
int main(void) {
    pthread_t thread;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    sem_init(&is_held, 0, 0);
    pthread_create(&thread, NULL, gardener, NULL);
    for (puts("ready"); !fflush(stdout) && getchar() != EOF;) serve();
}
"""


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    work = Workspace(tmp_path_factory.mktemp("locks"))
    work.compile("contended.c", output="hooked")
    work.compile(SERVER, "-O2", output="server", instrument=False)
    work.record("./hooked", "global", "condition", FTRACE_LOCKS=1)
    return work


def meetings(report):
    """Lock to its count of waits, its waiters and its holders."""
    return {lock["lock"]: (lock["waits"], *([party["name"] for party in lock[role]]
                                            for role in ("waiters", "holders")))
            for lock in report["locks"]}


def ask(server, count):
    for _ in range(count):
        server.stdin.write("\n")
        server.stdin.flush()
        assert server.stdout.readline() == "done\n"


def test_slowest_shows_the_wait_and_its_holder(programs):
    [call] = programs.report("--slowest", "look_up")["calls"]
    assert meetings(call) == {"table_lock": (1, ["look_up"], ["rebuild"])}
    assert call["conditions"] == []
    assert meetings(programs.report("--locks", "--call", call["call"])) == meetings(call)
    holder = next(thread["tid"] for thread in programs.report("--threads")["threads"]
                  if thread["entry"] == "rebuild")
    assert call["locks"][0]["holders"][0]["tid"] == holder

    text = " ".join(programs.analyze("--slowest", "look_up").stdout.split())
    assert "for table_lock in look_up" in text and "held by rebuild" in text
    text = " ".join(programs.analyze("--slowest", "consume").stdout.split())
    assert "for the condition has_work" in text and "signalled by produce" in text


@pytest.mark.parametrize("form", ["perfetto", "chrome"])
def test_a_timeline_has_an_arrow_from_the_release_to_the_waiter(programs, form):
    programs.analyze("--export", form, "-o", form)
    tables = query_perfetto(
        programs / form,
        faults=("name", "from stats where value > 0 and severity != 'info'"),
        waits=("name", "from slice where dur > 1e7 and name glob '* by *' order by ts"),
        arrows=("a.name, above_a.name, b.name, above_b.name",
                "from flow join slice a on a.id = slice_out join slice b on b.id = slice_in "
                "join slice above_a on above_a.id = a.parent_id "
                "join slice above_b on above_b.id = b.parent_id where a.ts < b.ts order by a.ts"))
    assert tables == {
        "faults": [],
        "waits": [("wait for table_lock, held by rebuild",),
                  ("idle on has_work, signalled by produce",),
                  ("wait for table_lock, held by produce",)],
        "arrows": [("release table_lock", "rebuild", "take table_lock", "grab"),
                   ("signal has_work", "produce", "wake from has_work", "consume"),
                   ("release table_lock", "produce", "take table_lock", "consume")]}


@pytest.mark.parametrize("form", ["perfetto", "chrome"])
def test_waits_in_a_row_do_not_overlap_by_rounding(work, form):
    trace = Trace(ns_per_tick=0.4)
    process = trace.process()
    waiter, holder = process.thread(), process.thread()
    holder.leaf("produce", 10**7)
    ends = [0]
    with waiter.call("consume"):
        for kind, address in [(CONDITION, 0x1000), (MUTEX, 0x2000)] * 5:
            waiter.wait(kind, address, 100_004, holder)  # 40,001.6 ns
            ends.append(round((waiter.now - trace.start) * 0.4))
    trace.save(work / "trace.bin")
    work.analyze("--export", form, "-o", form)
    waits = query_perfetto(work / form, waits=("dur", "from slice where name glob '* by *' "
                                                      "order by ts"))["waits"]
    assert waits == [(end - start,) for start, end in zip(ends, ends[1:])]
    report = work.report("--locks")
    assert [lock["unheld_ns"] for lock in report["locks"]] == [0]


def test_a_running_program_and_its_snapshot(work, programs):
    with work.recording(programs / "server", FTRACE_LOCKS=1) as server:
        ask(server, 2)
        work.analyze("--pause")
        ask(server, 1)
        work.analyze("--resume")
        ask(server, 1)
        work.analyze("--snapshot", "copy.bin")
        wait_until(lambda: work.report("--locks")["still_waiting"], "the gardener to idle")
        [idle] = work.report("--locks")["still_waiting"]
    assert (idle["lock"], idle["name"], idle["deadlock"]) == ("chore", "gardener", False)
    assert meetings(work.report("--locks", "copy.bin"))["garden"] == (3, ["serve"], ["tend"])


def test_attaching_twice_to_a_program_whose_thread_goes_on_waiting(work, programs):
    require_attaching()
    with work.start(programs / "server", stdin=subprocess.PIPE) as server:
        assert server.stdout.readline() == "ready\n"
        for count in (2, 3):
            with work.start(work.analyzer, "--attach", server.pid, "--locks", "--format",
                            "json") as analyzer:
                assert "recording" in analyzer.stderr.readline()
                ask(server, count)
                analyzer.send_signal(signal.SIGINT)
                output, errors = analyzer.communicate(timeout=60)
            assert "inside the shim" not in errors and leftovers(server.pid) == []
            assert meetings(json.loads(output))["garden"] == (count, ["serve"], ["tend"])
        ask(server, 1)
        assert (*server.communicate(timeout=60), server.returncode) == ("", "", 0)


def test_a_trace_that_goes_through_a_pipe(work, programs):
    work.run("sh", "-c", f'LD_PRELOAD={work.shim} {programs / "hooked"} deadlines many 2000 '
             '3>&1 >/dev/null | cat >piped.bin', FTRACE_LOCKS=1, FTRACE_OUTPUT="/dev/fd/3")
    assert sorted(lock["waits"] for lock in work.report("--locks", "piped.bin")["locks"]) == \
        [1, 2, 4, 2000]


@pytest.mark.parametrize("patch, libcalls", [("*", 0), ("1", 1), ("*", 1)])
def test_traced_lock_functions_have_the_programs_own_calls(work, programs, patch, libcalls):
    require_patcher()
    work.record(programs / "hooked", "global", FTRACE_LOCKS=1, FTRACE_PATCH=patch,
                FTRACE_LIBCALLS=libcalls)
    assert meetings(work.report("--locks")) == {"table_lock": (1, ["look_up"], ["rebuild"])}
    calls = work.calls("--focus", "grab")
    assert (calls["pthread_mutex_lock"], calls["pthread_mutex_trylock"]) == (2, 0)


def test_a_plugin_with_the_old_condition_variables_and_an_allocator_that_locks(work):
    require_patcher()  # for x86-64, which has the old ones
    work.compile(r"""
        #include <pthread.h>
        __asm__(".symver pthread_cond_timedwait, pthread_cond_timedwait@GLIBC_2.2.5");
        pthread_mutex_t plugin_lock = PTHREAD_MUTEX_INITIALIZER;
        int use_plugin(void) {
            struct { void *cond; long after[8]; } old = {0};
            struct timespec past = {0};
            pthread_mutex_lock(&plugin_lock);
            pthread_mutex_timedlock(&plugin_lock, &past);
            pthread_cond_timedwait((pthread_cond_t *)&old, &plugin_lock, &past);
            pthread_mutex_unlock(&plugin_lock);
            return !old.cond || old.after[0] || old.after[1];
        }""", "-shared", "-fPIC", "-w", output="plugin.so", instrument=False)
    work.compile(r"""
        #include <dlfcn.h>
        #include <pthread.h>
        void *__libc_malloc(size_t size);
        static pthread_mutex_t heap_lock = PTHREAD_MUTEX_INITIALIZER;
        void *malloc(size_t size) {
            pthread_mutex_lock(&heap_lock);
            void *memory = __libc_malloc(size);
            pthread_mutex_unlock(&heap_lock);
            return memory;
        }
        int main(void) {
            for (int i = 0; i < 2; i++) {
                void *plugin = dlopen("./plugin.so", RTLD_LAZY);
                if (((int (*)(void))dlsym(plugin, "use_plugin"))() || dlclose(plugin)) return 1;
            }
        }""")
    work.run("./app")
    work.record(FTRACE_LOCKS=1)
    assert meetings(work.report("--locks")) == {"plugin_lock": (2, ["use_plugin"], ["use_plugin"])}


PLUGIN = """
#include <pthread.h>
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
int use_plugin(void) { return pthread_mutex_lock(&lock) || pthread_mutex_unlock(&lock); }
"""

# Loads and uses each plugin that its input names, in the way that the line says.
LOADER = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
static pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;
static void *take(void *unused) { return pthread_mutex_lock(&own) ? &own : unused; }
int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, take, NULL);
    pthread_join(thread, NULL);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    char path[99], how[99];
    for (puts("ready"); !fflush(stdout) && scanf("%98s %98s", path, how) == 2; puts("done")) {
        void *plugin = strstr(how, "apart") ? dlmopen(LM_ID_NEWLM, path, RTLD_LAZY)
                                            : dlopen(path, RTLD_LAZY);
        if (((int (*)(void))dlsym(plugin, "use_plugin"))()) return 1;
        if (strstr(how, "close")) dlclose(plugin);
    }
}
"""


def missed_plugins(warnings):
    return sorted(text.split()[3] for text in warnings if text.startswith("The locks of ./"))


def test_plugins_whose_locks_are_not_seen_are_named(work):
    work.compile(LOADER, instrument=False)
    work.compile(PLUGIN, "-shared", "-fPIC", output="usual.so", instrument=False)
    work.compile(PLUGIN, "-shared", "-fPIC", "-nostartfiles", output="bare.so", instrument=False)

    def warnings(lines):
        (work / "lines").write_text("\n".join(lines))
        work.run("sh", "-c", f"LD_PRELOAD={work.shim} ./app <lines", FTRACE_LOCKS=1)
        return work.report("--locks")["warnings"]

    assert missed_plugins(warnings(["./usual.so close", "./usual.so keep"])) == []
    assert missed_plugins(warnings(["./usual.so keep", "./bare.so keep"])) == ["./bare.so"]
    assert missed_plugins(warnings(["./usual.so close", "./bare.so close"])) == ["./bare.so"]
    assert missed_plugins(warnings(["./usual.so apart"])) == ["./usual.so"]


def test_a_plugin_that_comes_after_attaching_is_named(work):
    require_attaching()
    work.compile(LOADER, instrument=False)
    work.compile(PLUGIN, "-shared", "-fPIC", output="usual.so", instrument=False)
    with work.start("./app", stdin=subprocess.PIPE) as app:
        assert app.stdout.readline() == "ready\n"
        with work.start(work.analyzer, "--attach", app.pid, "--locks", "--format",
                        "json") as analyzer:
            assert "recording" in analyzer.stderr.readline()
            print("./usual.so keep", file=app.stdin, flush=True)
            assert app.stdout.readline() == "done\n"
            analyzer.send_signal(signal.SIGINT)
            output, _ = analyzer.communicate(timeout=60)
        assert (*app.communicate(timeout=60), app.returncode) == ("", "", 0)
    assert missed_plugins(json.loads(output)["warnings"]) == ["./usual.so"]


# A timer interrupts a loop of waits that are over at once. Its handler forks a child that returns
# from it, or jumps out of it. Then come ten waits for another lock.
INTERRUPTED = r"""
#define _GNU_SOURCE
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, last = PTHREAD_MUTEX_INITIALIZER;
static const struct itimerval soon = {.it_value.tv_usec = 50};
static const struct timespec past = {-1};
static volatile int rounds, is_child, jumps;
static sigjmp_buf start;
static void on_alarm(int status) {
    rounds++;
    if (jumps) siglongjmp(start, 1);
    if ((is_child = _Fork() == 0)) return;
    if (wait(&status) < 0 || status) _exit(1);
    if (rounds < 300) setitimer(ITIMER_REAL, &soon, NULL);
}
int main(int argc, char **argv) {
    jumps = argv[1][0] == 'j';
    pthread_mutex_lock(&first);
    pthread_mutex_lock(&last);
    pthread_mutex_timedlock(&first, &past);
    signal(SIGALRM, on_alarm);
    sigsetjmp(start, 1);
    if (rounds < 300) setitimer(ITIMER_REAL, &soon, NULL);
    while (rounds < 300 && !is_child) pthread_mutex_timedlock(&first, &past);
    for (int i = 0; i < 10 && !is_child; i++) pthread_mutex_timedlock(&last, &past);
}
"""


@pytest.mark.parametrize("how", ["fork", "jump"])
def test_a_signal_handler_may_fork_or_jump_at_any_point_of_a_wait(work, how):
    work.compile(INTERRUPTED, "-O2", instrument=False)
    work.record("./app", how, FTRACE_LOCKS=1, FTRACE_MODE="summary")
    report = work.report("--locks")
    assert [lock["waits"] for lock in report["locks"] if lock["lock"] == "last"] == [10]
    assert not [text for text in report["warnings"] if "are missing" in text]


def test_the_thread_sanitizer_still_sees_each_lock(work):
    work.compile(r"""
        #include <pthread.h>
        pthread_mutex_t a = PTHREAD_MUTEX_INITIALIZER, b = PTHREAD_MUTEX_INITIALIZER;
        void take(pthread_mutex_t *first, pthread_mutex_t *second) {
            pthread_mutex_lock(first), pthread_mutex_lock(second);
            pthread_mutex_unlock(second), pthread_mutex_unlock(first);
        }
        int main(void) { take(&a, &b), take(&b, &a); }
        """, "-fsanitize=thread", instrument=False)
    options = {"TSAN_OPTIONS": "symbolize=0", "status": None}
    if "lock-order-inversion" not in work.run("setarch", "-R", "./app", **options).stderr:
        unavailable("ThreadSanitizer does not run here")
    traced = work.record("setarch", "-R", "./app", FTRACE_LOCKS=1, **options)
    assert "lock-order-inversion" in traced.stderr
    assert work.report("--locks")["locks"] == []
