"""A trace that cannot be mapped loses little, says what it lost, and never traps the program."""

import os
import signal
import time

import pytest

from harness import MODES, calls_by_name, require, require_root

pytestmark = pytest.mark.recording

CHILDREN = r"""
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
__attribute__((noinline)) void request(void) { __asm__(""); }
void end(int how) {
    char *words[] = {"sh", "-c", "test $# = 0", NULL};
    switch (how) {
    case 0: execl("/bin/sh", "sh", "-c", "test $9$# = i9", "0", "a", "b", "c", "d", "e", "f", "g",
                  "h", "i", NULL); break;
    case 1: execle("/bin/sh", "sh", "-c", "test $A = 1", NULL, (char *[]){"A=1", NULL}); break;
    case 2: execlp("true", "true", NULL); break;
    case 3: execv("/bin/sh", words); break;
    case 4: execve("/bin/sh", words, environ); break;
    case 5: execvp("sh", words); break;
    case 6: execvpe("sh", words, environ); break;
    case 7: fexecve(open("/bin/sh", O_RDONLY), words, environ); break;
    case 8: execveat(AT_FDCWD, "/bin/sh", words, environ, 0); break;
    case 9: execv("/absent", words); request(); _exit(0);
    case 10: execv("/absent", words); request(); /* and dies */
    case 11: raise(SIGKILL);
    }
    _exit(1);
}
int main(int argc, char **argv) {
    int failures = 0, status;
    for (int how = atoi(argv[1]); how <= atoi(argv[2]); how++) {
        if (!fork()) {
            request();
            end(how);
        }
        wait(&status);
        failures += WEXITSTATUS(status) != 0;
    }
    return failures;
}
"""

BUSY = r"""
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
static volatile int stop;
__attribute__((noinline)) void tiny(void) { __asm__(""); }
void on_signal(int number) { stop = number; }
void *spin(void *unused) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    for (;;)
        tiny();
}
int main(int argc, char **argv) {
    pthread_t thread;
    if (strstr(argv[1], "handler"))
        signal(SIGTERM, on_signal);
    if (strstr(argv[1], "thread"))
        pthread_create(&thread, NULL, spin, NULL);
    puts("ready");
    fflush(stdout);
    while (!stop)
        tiny();
    return 7;
}
"""


def through_pipe(work, command, mode):
    work.run("bash", "-c", f"set -o pipefail; LD_PRELOAD=$SHIM {command} 3>&1 | cat >trace.bin",
             SHIM=work.shim, FTRACE_OUTPUT="/dev/fd/3", FTRACE_MODE=mode)
    return work.report("--flat")


def missing(flat):
    return [warning for warning in flat["warnings"] if "are missing" in warning]


@pytest.mark.parametrize("mode", MODES)
def test_children_that_exec_lose_nothing(work, mode):
    work.compile(CHILDREN)
    flat = through_pipe(work, "./app 0 9", mode)
    assert (calls_by_name(flat)["request"], calls_by_name(flat)["end"]) == (11, 10)
    assert missing(flat) == []


@pytest.mark.parametrize("mode", MODES)
def test_children_that_are_killed_are_named(work, mode):
    work.compile(CHILDREN)
    [warning] = missing(through_pipe(work, "./app 10 11", mode))
    assert "of app (pid" in warning and "1 more process" in warning


def state_of(process):
    with open(f"/proc/{process.pid}/stat") as status:
        return status.read().rpartition(")")[2].split()[0]


def wait_for_state(process, state):
    deadline = time.monotonic() + 60
    while state_of(process) != state:
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def stalled(work):
    """The reading end of ./pipe, which nobody reads."""
    work.compile(BUSY)
    os.mkfifo(work / "pipe")
    with open(os.open(work / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        yield reader


@pytest.mark.parametrize("shape, number, status", [
    ("plain", signal.SIGTERM, -signal.SIGTERM),
    ("plain", signal.SIGUSR1, -signal.SIGUSR1),
    ("thread", signal.SIGTERM, -signal.SIGTERM),
    ("handler", signal.SIGTERM, 7),
    ("handler and thread", signal.SIGTERM, 7),
])
def test_a_stalled_reader_does_not_keep_signals_away(work, stalled, shape, number, status):
    with work.recording("./app", shape, FTRACE_OUTPUT="pipe") as program:
        wait_for_state(program, "S")
        program.send_signal(number)
        errors = program.communicate(timeout=60)[1]
    assert program.returncode == status
    assert status < 0 or "reader has stalled" in errors


def test_a_stalled_program_can_be_stopped_and_loses_nothing_by_it(work, stalled):
    # The kernel ignores SIGTSTP in a process group whose parent is in another session.
    with work.recording("./app", "plain", FTRACE_OUTPUT="pipe", start_new_session=False,
                        preexec_fn=os.setpgrp) as program:
        wait_for_state(program, "S")
        program.send_signal(signal.SIGTSTP)
        wait_for_state(program, "T")
        program.send_signal(signal.SIGCONT)
        os.set_blocking(stalled.fileno(), True)
        assert len(stalled.read(1 << 20)) == 1 << 20


def test_a_slow_reader_gets_everything(work):
    work.compile("steps.c")
    work.run("sh", "-c", "LD_PRELOAD=$SHIM ./app 300000 2 3>&1 >out | (sleep 1; cat) >trace.bin",
             SHIM=work.shim, FTRACE_OUTPUT="/dev/fd/3")
    assert work.calls()["step"] == 600_000


def test_the_size_cap_of_a_pipe_is_named(work):
    work.compile("steps.c")
    flat = through_pipe(work, "FTRACE_MAX_SIZE=100K sh -c './app 1000000 >out'", "trace")
    unrecorded = 1_000_000 - calls_by_name(flat)["step"]
    assert flat["lost_events"] == pytest.approx(2 * unrecorded, abs=10)
    assert any("reached FTRACE_MAX_SIZE" in warning for warning in flat["warnings"])


def test_a_file_system_without_shared_mappings(work):
    require_root("mount a file system")
    work.compile(CHILDREN)
    (work / "disk").mkdir()
    (work / "below").mkdir()
    mount = f"{require('bindfs')} -o direct_io below disk; trap 'umount disk' EXIT"
    work.run_with_mounts(mount, "LD_PRELOAD=$SHIM ./app 0 11", SHIM=work.shim,
                         FTRACE_OUTPUT="disk/trace.bin")
    flat = work.report("below/trace.bin", "--flat")
    assert calls_by_name(flat)["request"] == 12 and len(missing(flat)) == 1


@pytest.mark.parametrize("size, mode", [("120M", "ring"), ("120M", "summary"), ("3G", "summary")])
def test_a_copy_on_write_disk_that_fills_up_sends_no_signal(work, size, mode):
    require_root("mount a file system")
    work.compile("two_acts.c")
    (work / "disk").mkdir()
    work.run("truncate", "-s", size, "image")
    work.run(require("mkfs.btrfs"), "image")
    os.mkfifo(work / "go")
    script = """
        LD_PRELOAD=$SHIM ./app 100000 <go >out &
        exec 3>go
        until test -s out; do sleep 0.01; done
        sync -f disk
        for size in 256M 16M 1M 64K 4K; do
            while fallocate -l $size $(mktemp -p disk); do :; done
        done 2>refusals
        exec 3>&-
        wait $!
        cp disk/trace.bin .
    """
    run = work.run_with_mounts("mount -o loop image disk", script, SHIM=work.shim,
                               FTRACE_MODE=mode, FTRACE_OUTPUT="disk/trace.bin",
                               FTRACE_MAX_SIZE="100M")
    if size == "3G":
        assert work.calls()["late_step"] == 100_000
    else:
        assert "cannot be mapped safely" in run.stderr and "No space left" in run.stderr
        assert missing(work.report())
