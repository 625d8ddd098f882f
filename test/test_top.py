"""--top: snapshots through a pipe, and the screen in tmux."""

import contextlib
import json
import mmap
import os
import re
import shlex
import signal
import socket
import subprocess
import time

import pytest

import trace_writer as tw
from harness import MODES, TIMEOUT_S, calls_by_name, require
from trace_writer import Trace

FAST = ("--interval", "50ms")
INTERVAL_NS = 50_000_000


@pytest.fixture(scope="module")
def kitchen(module_work):
    return module_work.compile("kitchen.c", "-D_GNU_SOURCE")


def documents(text):
    """The JSON documents in `text`, which may have the program's own lines between them."""
    return [json.JSONDecoder().raw_decode(text, found.start())[0]
            for found in re.finditer(r'^{"schema"', text, re.M)]


def snapshots(work, *arguments, **options):
    return documents(work.analyze("--top", "--format", "json", *FAST, *arguments, **options).stdout)


def self_ns(snapshot, name=None):
    """Of one function, which need not have a row, or of all."""
    return sum(function["self_ns"] for function in snapshot["functions"]
               if name in (None, function["name"]))


def unfinished_output(work):
    """What has been written so far of the file that -o names."""
    return "".join(path.read_text() for path in work.folder.glob(".ftrace-*"))


def eventually(look, test):
    deadline = time.monotonic() + TIMEOUT_S / 2
    while not test(seen := look()):
        assert time.monotonic() < deadline, f"it never changed from:\n{seen}"
        time.sleep(0.03)
    return seen


# ---- Snapshots ----

def follow_kitchen(work, program, *options, until, **settings):
    """Runs it until four snapshots name `until`. Returns all snapshots, and what it printed."""
    with work.start(work.analyzer, "--run", "--top", "--format", "json", *FAST, "-o", "out",
                    *options, "--", program, stdin=subprocess.PIPE, **settings) as top:
        eventually(lambda: unfinished_output(work).split('{"schema"'),
                   lambda texts: sum(f'"{until}"' in text for text in texts) >= 4)
        stdout, stderr = top.communicate(timeout=TIMEOUT_S)
    assert top.returncode == 0, stderr
    return documents((work / "out").read_text()), stdout


@pytest.mark.parametrize("mode", MODES)
def test_intervals_add_up_to_the_programs_own_count(work, kitchen, mode):
    (*intervals, whole), printed = follow_kitchen(work, kitchen, "--mode", mode, until="chop")
    assert all(each["running"] for each in intervals)
    assert not any(each["warnings"] for each in [*intervals, whole] if each["functions"])
    ends = [each["to_ns"] for each in intervals]
    assert [each["from_ns"] for each in intervals] == [0] + ends[:-1]
    assert not whole["running"] and whole["from_ns"] == 0
    assert calls_by_name(whole) == work.calls()
    assert printed == f"kitchen is open\n{calls_by_name(whole)['chop']} chops\n"


@pytest.mark.parametrize("source", ["perf", "timer"])
def test_following_loses_no_sample(work, source):
    work.compile("kitchen.c", "-D_GNU_SOURCE", instrument=False)
    seen, _ = follow_kitchen(work, "./app", "--sample", 1000, until="main",
                             FTRACE_SAMPLE_SOURCE=source, FTRACE_CLOCK="monotonic")
    assert self_ns(seen[-1]) == self_ns(work.report("--flat")) > 0


class StagedRun:
    """A made-up trace that the test writes. It counts as running while the test has it mapped."""

    def __init__(self, work, mode="trace"):
        start_ns = time.monotonic_ns() - 10**9
        self.work, self.trace = work, Trace(start=start_ns, start_monotonic_ns=start_ns)
        self.process = self.trace.process(os.getpid(), mode=mode, host=socket.gethostname(),
                                          exits=False)
        self.thread = self.process.thread()

    @contextlib.contextmanager
    def followed(self):
        """Afterwards the run has ended, and `seen` has every snapshot."""
        records, *_ = self.process.chunks()
        chunks = [records, self.thread.events_chunk(0, packed=False, live=True)]
        path = self.trace.save(self.work / "trace.bin",
                               None if self.process.mode == "summary" else chunks)
        command = [self.work.analyzer, "--top", "--format", "json", *FAST, "-o", "out"]
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as mapping:
            with self.work.start(*command) as top:
                self.await_reading()
                yield
                self.await_reading()
                mapping.close()
                assert top.wait(TIMEOUT_S) == 0
        self.seen = documents((self.work / "out").read_text())

    def await_reading(self):
        """Two snapshots, since the first may have been under way."""
        def count():
            return unfinished_output(self.work).count('{"schema"')

        before = count()
        eventually(count, lambda now: now >= before + 2)

    def pack_events(self):
        with open(self.work / "trace.bin", "ab") as file:
            for sequence in range(len(self.thread.pieces)):
                file.write(bytes(self.thread.events_chunk(sequence)))


@pytest.mark.parametrize("shift", [0, 4])
@pytest.mark.parametrize("chunk_ends", [False, True])
def test_a_reading_between_events_of_one_moment_counts_each_once(work, chunk_ends, shift):
    run = StagedRun(work)
    run.trace.shift = shift
    run.process.sampling(period_ns=1000, source=tw.CPU_TIMER)
    run.process.address("late")
    thread = run.thread
    thread.run(1000 + (7 - thread.now - 1000) % 16)  # to a time that the shift rounds down
    thread.sample("early")
    thread.event(tw.WEIGHT, 4)
    with run.followed():
        thread.sample("late")
        if chunk_ends:
            thread.new_chunk()
        thread.sample("late")
        run.pack_events()
    assert self_ns(run.seen[-1], "early") == 1000
    assert self_ns(run.seen[-1], "late") == 4000 + (1000 if chunk_ends else 4000)


@pytest.mark.parametrize("mode", MODES)
def test_a_silent_thread_gets_all_of_each_interval(work, mode):
    run = StagedRun(work, mode)
    run.thread.enter("hang")
    with run.followed():
        pass
    for each in run.seen[:-1]:
        assert self_ns(each, "hang") == pytest.approx(each["to_ns"] - each["from_ns"], abs=256)
    assert run.seen[-1]["to_ns"] > 10**9 + 2 * INTERVAL_NS


@pytest.mark.parametrize("mode", MODES)
def test_a_hang_shows_in_the_stacks_and_in_the_times(work, kitchen, mode):
    with work.recording(kitchen, FTRACE_MODE=mode, FTRACE_OUTPUT="elsewhere.bin") as program:
        eventually(lambda: work.calls("elsewhere.bin"), lambda calls: calls["wait_for_oven"])
        seen = snapshots(work, "--pid", program.pid, "--count", 3, "--stacks")
        assert program.poll() is None
    assert len(seen) == 3 and seen[-1]["warnings"] == []
    stacks = {thread["name"]: thread["stack"] for thread in seen[-1]["threads"]}
    assert stacks["baker"] == ["bake", "wait_for_oven"] and stacks["app"][0] == "main"
    assert not any(calls_by_name(each)["wait_for_oven"] for each in seen)
    # A late reading shortens the next interval, but two whole ones lie within any three.
    waited_ns = sum(self_ns(each, "wait_for_oven") for each in seen)
    assert 0.9 * 2 * INTERVAL_NS < waited_ns < 1.1 * seen[-1]["to_ns"]


@pytest.mark.parametrize("mode", MODES)
def test_threads_at_full_speed_raise_no_false_alarm(work, mode):
    work.compile("endless.c")
    with work.recording("./app", FTRACE_MODE=mode):
        eventually((work / "progress").read_bytes, lambda counts: any(counts[:8]))
        seen = snapshots(work, "--count", 5, "--since-start")
    chops = [calls_by_name(each)["left_step"] for each in seen]
    assert chops == sorted(chops) and chops[-1] > 0
    warnings = {warning for each in seen for warning in each["warnings"]}
    assert all("estimates" in warning and mode == "ring" for warning in warnings)


def test_a_waiting_thread_keeps_its_time_beside_busy_ones(work):
    work.compile("""
        #include <pthread.h>
        #include <stdio.h>
        static void step(void) {}
        static void *spin(void *unused) { puts("spinning"); fflush(stdout); for (;;) step(); }
        int main(void) {
            pthread_t thread;
            pthread_create(&thread, NULL, spin, NULL);
            pthread_join(thread, NULL);
        }
        """)
    with work.recording("./app"):
        seen = snapshots(work, "--count", 6)
    waited_ns = [self_ns(each, "main") for each in seen]
    assert all(sum(pair) > 0.9 * INTERVAL_NS for pair in zip(waited_ns, waited_ns[1:]))


def test_it_ends_with_a_killed_program_and_says_where_that_was(work, kitchen):
    with work.recording(kitchen) as program, work.start(work.analyzer, "--top", *FAST) as top:
        assert "running" in top.stdout.readline()
        program.kill()
        program.wait()
        stdout, stderr = top.communicate(timeout=TIMEOUT_S)
    assert top.returncode == 0 and ", ended)\nSince the start" in stdout
    assert "no recorded exit" in stderr


def test_an_interrupt_completes_the_output_file_and_spares_the_program(work, kitchen):
    with work.recording(kitchen) as program:
        with work.start(work.analyzer, "--top", *FAST, "--format", "csv", "-o", "top.csv") as top:
            eventually(lambda: unfinished_output(work), lambda text: "\n2," in text)
            top.send_signal(signal.SIGINT)
            assert top.wait(TIMEOUT_S) == 0
        assert program.poll() is None
    lines = (work / "top.csv").read_text().splitlines()
    assert [line for line in lines if not line[0].isdigit()] == [
        "snapshot,self_ns,total_ns,calls,calls_per_second,module,name,symbol,sampled"]


def test_run_passes_on_the_status_and_count_ends_the_program(work, kitchen):
    assert "status 7" in work.analyze("--run", "--top", "--", kitchen, 1, 7, status=7).stderr
    result = work.analyze("--run", "--top", "--count", 2, *FAST, "--", kitchen, 10**9)
    assert len(re.findall("^Last ", result.stdout, re.M)) == 2 and "SIGTERM" in result.stderr
    assert "recorded nothing" in work.analyze("--run", "--top", "--", "true", status=1).stderr


def test_a_pattern_may_match_later_but_must_in_the_end(work, kitchen):
    with work.recording(kitchen):
        (snapshot,) = snapshots(work, "--count", 1, "--focus", "x")
    assert "So far, no function" in snapshot["warnings"][0]
    assert "no function matches" in work.analyze("--top", "--focus", "x", status=2).stderr


@pytest.mark.parametrize("arguments, complaint", [
    (["--pid", 2**31 - 1], "no process"),
    (["--pid", 1, "trace.bin"], "finds the trace itself"),
    (["--count", 0], "--count"),
    (["--interval", "1ms"], "at least 10ms"),
    (["--from", "1s"], "do not go with --top"),
    (["--run", "--trace", "%p.bin", "--", "true"], "follows one file"),
    (["missing.bin"], "missing.bin"),
])
def test_bad_usage(work, arguments, complaint):
    assert complaint in work.analyze("--top", *arguments, status=2).stderr


def test_an_untraced_process_is_refused(work):
    with work.start("sleep", 60) as program:
        assert "not being traced" in work.analyze("--top", "--pid", program.pid, status=2).stderr


# ---- The screen ----

class Terminal:
    """A shell in a tmux server of its own."""

    def __init__(self, work):
        self.work = work

    def tmux(self, *words):
        return self.work.run("tmux", "-S", "socket", *words).stdout

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def analyze(self, *arguments):
        command = shlex.join(str(word) for word in (self.work.analyzer, *arguments))
        self.press(f"stty -g >before; {command}; echo status $?; stty -g >after; echo $((6 * 7))",
                   "Enter")

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def shows(self, *patterns, without="$^x"):
        return eventually(self.screen, lambda screen: not re.search(without, screen) and all(
            re.search(pattern, screen, re.M) for pattern in patterns))

    def is_restored_with_status(self, status):
        screen = self.shows(f"^status {status}$", "^42$")
        assert (self.work / "before").read_text() == (self.work / "after").read_text()
        assert self.tmux("display", "-p", "#{alternate_on} #{cursor_flag}") == "0 1\n"
        return screen


@pytest.fixture
def terminal(work):
    tmux = [require("tmux"), "-u", "-S", "socket", "-f", "/dev/null"]
    with work.start(*tmux, "-D", SHELL="/bin/sh", TMPDIR=work.folder, stdout=subprocess.DEVNULL):
        terminal = Terminal(work)
        eventually(lambda: work.run(*tmux, "show-options", "-s", status=None),
                   lambda answer: answer.returncode == 0)
        # A prompt would land anywhere among the keys that were typed ahead of it.
        terminal.tmux("new-session", "-d", "-x", 100, "-y", 30, "PS1= exec sh")
        yield terminal
        with contextlib.suppress(AssertionError):
            terminal.tmux("kill-server")


def test_the_keys_on_a_running_program(work, kitchen, terminal):
    with work.recording(kitchen) as program:
        terminal.analyze("--top", *FAST)
        terminal.shows("running", "^Last ", "self% .* calls/s +module +function", "app +simmer")
        terminal.press("i", "s", "s")
        terminal.shows("^Since the start.*by calls", r"function\n.* chop$")
        terminal.press("/", "COOK", "Enter")
        terminal.shows("cook_meal", without="simmer")
        terminal.press("Enter")
        terminal.shows(r"cook_meal\n\nCallers.*\n.* main\n\nCallees.*\n.* simmer\n.* chop$")
        terminal.press("w")
        terminal.shows(r"\(baker, bake\): no call for at least .*\n +wait_for_oven .*\n +bake ")
        terminal.press("t", "/", "baker", "Enter", "Down", "Enter")
        terminal.shows(r"of thread \d+ \(baker", "wait_for_oven", without="simmer")

        terminal.press("p")
        paused = terminal.shows("PAUSED").split("PAUSED")[0]
        time.sleep(0.2)
        assert terminal.screen().startswith(paused + "PAUSED")
        terminal.press("p", "t", "Enter")
        for width, height in [(9, 3), (1, 1), (60, 12)]:
            terminal.tmux("resize-window", "-x", width, "-y", height)
        terminal.shows(r"\A(.*\n){11}q quit", "simmer", without="PAUSED")
        terminal.tmux("resize-window", "-x", 100, "-y", 30)
        chops = int(program.communicate(timeout=TIMEOUT_S)[0].split()[0])
    terminal.shows(r"ended\)", f" {chops:,} .* chop$")
    terminal.press("q")
    terminal.is_restored_with_status(0)


def test_the_programs_output_waits_until_the_screen_closes(work, kitchen, terminal):
    terminal.analyze("--run", "--top", "--", kitchen, 10, 3)
    terminal.shows("exited with status 3", "chop$", without="kitchen is open")
    terminal.press("o")
    terminal.shows("^kitchen is open\n500 chops$")
    terminal.press("q")
    assert "kitchen is open\n500 chops\n" in terminal.is_restored_with_status(3)
    assert not list(work.folder.glob("ftrace-output-*"))


@pytest.mark.parametrize("key, status", [("q", 0), ("C-c", 128 + signal.SIGINT)])
def test_leaving_ends_the_program_that_run_started(work, kitchen, terminal, key, status):
    terminal.press("trap : INT", "Enter")
    terminal.analyze("--run", "--top", *FAST, "--", kitchen, 10**9)
    terminal.shows("running", "simmer")
    terminal.press(key)
    assert "kitchen is open" in terminal.is_restored_with_status(status)
    assert "no recorded exit" in work.analyze().stderr


def test_a_finished_trace_is_a_tree_and_its_names_stay_text(work, terminal):
    trace = Trace()
    thread = trace.process().thread()
    with thread.call("main"):
        thread.leaf(b"evil\x1b[2J\xff\n%s", 90_000)
        with thread.call("minor"):
            thread.leaf("größe", 1000)
    trace.save(work / "trace.bin")
    terminal.analyze("--top")
    terminal.shows("finished", "- main$", r"  evil\\x1b\[2J\\xff\\x0a%s$", r"\+ minor$",
                   without="größe")
    terminal.press("End", "Right")
    terminal.shows("- minor$", "1.00 us .* größe$")
    terminal.press("Left", "Left", "Left")
    terminal.shows(r"\+ main$", without="minor")
    terminal.press("q")
    terminal.is_restored_with_status(0)
