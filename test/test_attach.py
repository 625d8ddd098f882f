"""--attach: a running process is recorded, and is then as it was."""

import contextlib
import gzip
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from attaching import changed_code, keeper_of, kill_during, leftovers, wait_until
from harness import (MODES, Workspace, all_paths, calls_by_name, environment, require,
                     require_attaching, require_root, unavailable)

# Does as many calls as each line of input says, and answers it.
SERVER = r"""
#include <setjmp.h>
#include <stdio.h>
#include <sys/prctl.h>
#define APART __attribute__((noipa))
static jmp_buf point;
static volatile long total;
APART void leaf(void) { total += 3; }
APART void fail(void) { total++; longjmp(point, 1); }
APART void handle(int count) {
    while (count--) leaf();
    if (!setjmp(point)) fail();
    leaf();
    total++;
}
APART void greet(void) { puts("ready"); fflush(stdout); getchar(); total++; }
APART void serve(void) {
    greet();
    for (int count; scanf("%d", &count) == 1; fflush(stdout)) { handle(count); puts("done"); }
}
int main(void) { prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); serve(); puts("ok"); }
"""


@pytest.fixture(autouse=True)
def may_attach(patcher):
    require_attaching()


@pytest.fixture(scope="module")
def subject(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("subject")).compile(
        "attach_subject.cpp", "-O2", compiler="g++", instrument=False)


@pytest.fixture
def server(work):
    return work.compile(SERVER, "-O2", instrument=False)


@contextlib.contextmanager
def running(work, *command, **options):
    """Yields a process that has said it is ready. Afterwards it must end well, and say nothing."""
    with work.start(*command, stdin=subprocess.PIPE, **options) as process:
        assert process.stdout.readline() == "ready\n"
        yield process
        assert (*process.communicate(timeout=60), process.returncode) == ("ok\n", "", 0)


@contextlib.contextmanager
def attached(work, pid, *options):
    with work.start(work.analyzer, "--attach", pid, "--format", "json", *options) as analyzer:
        assert "recording process" in (line := analyzer.stderr.readline()), line
        yield analyzer


def ask(process, count):
    process.stdin.write(f"\n{count}\n")
    process.stdin.flush()
    assert process.stdout.readline() == "done\n"


def interrupt(analyzer):
    analyzer.send_signal(signal.SIGINT)
    report, errors = analyzer.communicate(timeout=120)
    assert analyzer.returncode == 0, errors
    return json.loads(report)


def record_request(work, process, count, *options):
    with attached(work, process.pid, "--tree", *options) as analyzer:
        ask(process, count)
        return interrupt(analyzer)


def calls(tree):
    return {path: count for path, count in all_paths(tree).items() if count}


def expected(count):
    return {"main;serve;handle": 1, "main;serve;handle;leaf": count + 1,
            "main;serve;handle;fail": 1}


@pytest.mark.parametrize("mode", MODES)
def test_counts_are_exact_below_the_frames_that_were_open(work, server, mode):
    with running(work, server) as process:
        tree = record_request(work, process, 1000, "--mode", mode)
        assert calls(tree) == expected(1000)
        assert all_paths(tree)["main;serve;greet"] == 0
        assert not any("open frames" in text for text in tree["warnings"])
        assert (changed_code(process.pid), leftovers(process.pid)) == (0, [])


def test_each_attachment_is_a_new_run_with_its_own_settings(work, server):
    with running(work, server) as process:
        assert calls(record_request(work, process, 5, "--sample")) == expected(5)
        ask(process, 99)
        (work / "names").write_text("leaf\r\n")
        tree = record_request(work, process, 6, "--exclude", "@names", "--mode", "summary")
        assert calls(tree) == {"main;serve;handle": 1, "main;serve;handle;fail": 1}
        maps = Path(f"/proc/{process.pid}/maps").read_text()
        assert calls(record_request(work, process, 7)) == expected(7)
        assert Path(f"/proc/{process.pid}/maps").read_text() == maps
        assert "leaf" not in work.calls("trace.bin.old")


# Two threads fight over one CPU, and then both sleep.
ONCE_BUSY = r"""
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <time.h>
__attribute__((noipa)) void *spin(void *unused) {
    while (clock() < CLOCKS_PER_SEC / 4) {}
    return unused;
}
int main(void) {
    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    pthread_t other;
    pthread_create(&other, NULL, spin, NULL);
    spin(NULL);
    pthread_join(other, NULL);
    for (puts("ready"); fflush(stdout), getchar() != EOF; puts("done")) spin(NULL);
    puts("ok");
}
"""


@pytest.mark.parametrize("options", [[], ["--switches"]])
def test_what_a_thread_did_before_the_attachment_is_not_counted(work, options):
    def ran_and_waited_ns():
        return map(int, Path(f"/proc/{process.pid}/schedstat").read_text().split()[:2])

    with running(work, work.compile(ONCE_BUSY, "-O2", instrument=False)) as process:
        before = list(ran_and_waited_ns())
        with attached(work, process.pid, *options) as analyzer:
            print(file=process.stdin, flush=True)
            assert process.stdout.readline() == "done\n"
            time.sleep(0.1)
            interrupt(analyzer)
        ran_ns, waited_ns = (now - then for now, then in zip(ran_and_waited_ns(), before))
    saved = work.analyze("--export", "profile", "-o", "-", text=False).stdout
    thread, = (record for record in map(json.loads, gzip.decompress(saved).splitlines())
               if record["record"] == "thread")
    assert min(before) > 20e6
    assert thread["cpu_ns"] <= ran_ns + 10e6 and thread["waited_ns"] <= waited_ns + 1e6


def test_a_sleeping_process_was_blocked_and_its_trace_is_finished(work, server):
    with running(work, server) as process:
        work.analyze("--attach", process.pid, "--switches", "--duration", "300ms")
        thread, = work.report("--threads")["threads"]
        assert thread["blocked_ns"] > 200e6
        for _ in range(2):
            assert "still writing" not in work.record("true", FTRACE_SAMPLE=1000).stderr


def test_a_process_that_ends_meanwhile_is_reported(work, server):
    with work.start(server, stdin=subprocess.PIPE) as process:
        process.stdout.readline()
        with attached(work, process.pid) as analyzer:
            assert process.communicate("\n4\n")[0] == "done\nok\n"
            assert calls_by_name(json.loads(analyzer.communicate(timeout=120)[0]))["leaf"] == 5


def test_top_watches_it(work, subject):
    with running(work, subject) as process:
        shown = work.analyze("--attach", process.pid, "--top", "--count", 2, "--interval", "300ms")
        assert "batch" in shown.stdout
        assert (changed_code(process.pid), leftovers(process.pid)) == (0, [])


def test_busy_threads_are_unharmed(work, subject):
    with running(work, subject) as process:
        for options in ([], ["--patch=*", "--mode", "summary"], ["--sample", "--mode", "ring"]):
            tree = work.report("--attach", process.pid, "--duration", "200ms", "--tree", *options)
            assert process.poll() is None, (options, process.stderr.read())
            paths = all_paths(tree)
            assert any("main;await_input" in path for path in paths)
            assert not any(path.endswith("jump_back;descend") for path in paths)
            assert (changed_code(process.pid), leftovers(process.pid)) == (0, [])


def test_a_killed_analyzer_leaves_nothing_behind(work, subject):
    with running(work, subject) as process:
        command = [work.analyzer, "--attach", str(process.pid), "--duration", "50ms", "--sample"]
        for delay_s in (0.01, 0.03, 0.08, 0.15, 0.3):
            kill_during(command, delay_s, False, cwd=work.folder, env=environment())
            assert (changed_code(process.pid), leftovers(process.pid)) == (0, [])


def test_recording_ends_by_itself_when_the_keeper_is_killed_too(work, server):
    with running(work, server) as process:
        with attached(work, process.pid, "--sample") as analyzer:
            ask(process, 10)
            assert changed_code(process.pid) > 0
            os.kill(keeper_of(analyzer), signal.SIGKILL)
            assert "was killed" in analyzer.communicate(timeout=120)[1]
        ask(process, 10_000_000)
        assert changed_code(process.pid) == 0
        assert work.calls()["leaf"] < 100_000
        assert calls(record_request(work, process, 3)) == expected(3)
        assert leftovers(process.pid) == []


def test_the_keeper_may_be_killed_at_any_step(work, server):
    with running(work, server) as process:
        command = [work.analyzer, "--attach", str(process.pid), "--duration", "1ms"]
        start = time.monotonic()
        work.run(*command)
        whole_s = time.monotonic() - start
        for step in range(16):
            kill_during(command, whole_s * step / 16, True, cwd=work.folder, env=environment())
            ask(process, 2)
        assert calls(record_request(work, process, 3)) == expected(3)
        assert (changed_code(process.pid), leftovers(process.pid)) == (0, [])


def test_a_sleep_keeps_its_length_and_a_signal_still_ends_a_wait(work):
    sleeper = work.compile(r"""
        #include <assert.h>
        #include <errno.h>
        #include <poll.h>
        #include <signal.h>
        #include <stdio.h>
        #include <sys/epoll.h>
        #include <sys/prctl.h>
        static volatile int woken;
        static void wake(int number) { woken = number; }
        int main(int argc, char **argv) {
            prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
            signal(SIGUSR1, wake);
            int set = epoll_create1(0);
            puts("ready"), fflush(stdout);
            assert(poll(NULL, 0, 1000) == 0);
            puts("slept"), fflush(stdout);
            assert(epoll_wait(set, &(struct epoll_event){0}, 1, -1) == -1);
            assert(errno == EINTR && woken);
            puts("ok");
        }""", instrument=False)
    with running(work, sleeper) as process:
        os.set_blocking(process.stdout.fileno(), False)
        deadline = time.monotonic() + 120
        while not process.stdout.buffer.read():  # never, if each round began the sleep again
            assert time.monotonic() < deadline
            work.analyze("--attach", process.pid, "--duration", "10ms")
        os.set_blocking(process.stdout.fileno(), True)
        work.analyze("--attach", process.pid, "--duration", "10ms")
        status = Path(f"/proc/{process.pid}/status")
        wait_until(lambda: "S (sleeping)" in status.read_text(), "a wait")
        process.send_signal(signal.SIGUSR1)


def test_a_process_in_another_mount_namespace(work, server):
    shell = ["unshare", "--mount", *["--map-root-user"] * (os.geteuid() != 0), "sh", "-ec"]
    (work / "private").mkdir()
    mounts = f"mount -t tmpfs none {work.shim.parent}; mount -t tmpfs none private"
    if work.run(*shell, mounts, status=None).returncode != 0:
        unavailable("this machine does not allow private mounts")
    with running(work, *shell, f"{mounts}; cp app private/; exec private/app") as process:
        for count in (8, 9):
            tree = record_request(work, process, count, "--trace", "private/t")
            assert calls(tree) == expected(count)
        assert os.listdir(f"/proc/{process.pid}/root{work.folder}/private") == ["app"]
        assert sorted(os.listdir(f"/proc/{process.pid}/fd")) == ["0", "1", "2"]


def refusal(work, pid):
    maps = Path(f"/proc/{pid}/maps").read_text()
    message = work.analyze("--attach", pid, "--duration", "10ms", status=2).stderr
    assert Path(f"/proc/{pid}/maps").read_text() == maps and not list(work.folder.glob("trace*"))
    return message


def test_refuses_a_static_program(work):
    with running(work, work.compile(SERVER, "-static", instrument=False)) as process:
        assert "linked statically" in refusal(work, process.pid)


def test_refuses_a_musl_program(work):
    with running(work, work.compile(SERVER, compiler="musl-gcc", instrument=False)) as process:
        assert "musl" in refusal(work, process.pid)


def test_refuses_a_go_program(work):
    with work.start(require("gofmt"), stdin=subprocess.PIPE) as process:
        result = work.analyze("--attach", process.pid, "--duration", "10ms", status=2)
        assert "is a Go program" in result.stderr
        assert process.communicate("package  p\n") == ("package p\n", "")


FILTER = """
#include <linux/filter.h>
#include <linux/seccomp.h>
__attribute__((constructor)) static void allow_all(void) {
    struct sock_filter rule = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &rule});
}
"""


def test_a_seccomp_filter_needs_the_users_word(work):
    with running(work, work.compile(SERVER + FILTER, "-O2", instrument=False)) as process:
        assert "--despite-seccomp" in refusal(work, process.pid)
        assert calls(record_request(work, process, 3, "--despite-seccomp")) == expected(3)


def test_refuses_another_users_process(work, user_work, server):
    require_root("become another user")
    with running(work, server) as process:
        assert "another user (uid 0). Run this with sudo" in refusal(user_work, process.pid)


def test_an_ordinary_user_attaches_to_their_own(user_work):
    with running(user_work, user_work.compile(SERVER, "-O2", instrument=False)) as process:
        assert calls(record_request(user_work, process, 2, "--mode", "summary")) == expected(2)


def test_root_attaches_to_another_users(work, user_work):
    require_root("become another user")
    with running(user_work, user_work.compile(SERVER, "-O2", instrument=False)) as process:
        assert calls(record_request(work, process, 2)) == expected(2)


def test_refuses_a_process_that_is_being_debugged(work, server):
    with running(work, server) as process:
        with work.start(require("strace"), "-p", process.pid, "-o", os.devnull) as tracer:
            assert "attached" in tracer.stderr.readline()
            assert f"a debugger or tracer (pid {tracer.pid})" in refusal(work, process.pid)


def test_refuses_a_stopped_process_and_one_with_the_shim(work, server):
    with running(work, server, LD_PRELOAD=work.shim) as process:
        assert "was started with libftrace.so" in refusal(work, process.pid)
        process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)
        assert "kill -CONT" in refusal(work, process.pid)
        process.send_signal(signal.SIGCONT)


def test_says_so_when_nothing_can_be_patched(work, server):
    with running(work, server) as process:
        result = work.analyze("--attach", process.pid, "--patch=libnone.so", status=2)
        assert "no function of process" in result.stderr
        assert leftovers(process.pid) == [] and not list(work.folder.glob("trace*"))


@pytest.mark.parametrize("arguments, message", [
    (["--attach", "2147483647"], "there is no process"),
    (["--attach", "me"], "--attach"),
    (["--attach", "2147483647", "trace.bin"], "--trace FILE"),
    (["--attach", "2147483647", "--diff"], "do not go together"),
    (["--despite-seccomp"], "goes with --attach"),
])
def test_bad_usage(work, arguments, message):
    assert message in work.analyze(*arguments, status=2).stderr
