"""--top: snapshots through a pipe, and the screen in tmux."""

import contextlib
import json
import re
import shlex
import signal
import subprocess
import time

import pytest

from harness import MODES, TIMEOUT_S, calls_by_name, require
from trace_writer import Trace

FAST = ("--interval", "50ms")
CHOPS_PER_MEAL = 50


@pytest.fixture(scope="module")
def kitchen(module_work):
    return module_work.compile("kitchen.c", "-D_GNU_SOURCE")


def documents(text):
    """The JSON documents in `text`, which may have the program's own lines between them."""
    return [json.JSONDecoder().raw_decode(text, found.start())[0]
            for found in re.finditer(r'^{"schema"', text, re.M)]


def snapshots(work, *arguments, **options):
    return documents(work.analyze("--top", "--format", "json", *FAST, *arguments, **options).stdout)


def row(snapshot, name):
    return next(function for function in snapshot["functions"] if function["name"] == name)


def eventually(look, test):
    deadline = time.monotonic() + TIMEOUT_S / 2
    while not test(seen := look()):
        assert time.monotonic() < deadline, f"it never changed from:\n{seen}"
        time.sleep(0.03)
    return seen


# ---- Snapshots ----

@pytest.mark.parametrize("mode", MODES)
def test_intervals_add_up_to_the_programs_own_count(work, kitchen, mode):
    result = work.analyze("--run", "--top", "--format", "json", "--mode", mode, *FAST, "-o", "out",
                          "--", kitchen, 150)
    assert result.stdout == f"kitchen is open\n{150 * CHOPS_PER_MEAL} chops\n"
    *intervals, whole = documents((work / "out").read_text())
    assert intervals and all(each["running"] and not each["warnings"] for each in intervals)
    ends = [each["to_ns"] for each in intervals]
    assert [each["from_ns"] for each in intervals] == [0] + ends[:-1]
    assert not whole["running"] and whole["from_ns"] == 0
    assert calls_by_name(whole) == work.calls()
    assert calls_by_name(whole)["chop"] == 150 * CHOPS_PER_MEAL
    waited_ns = row(work.report("--flat"), "wait_for_oven")["self_ns"]
    assert row(whole, "wait_for_oven")["self_ns"] == pytest.approx(waited_ns, rel=0.05)


@pytest.mark.parametrize("source", ["perf", "timer"])
def test_following_loses_no_sample(work, source):
    work.compile("kitchen.c", "-D_GNU_SOURCE", instrument=False)
    whole = snapshots(work, "--run", "--sample", 1000, "--", "./app", 200,
                      FTRACE_SAMPLE_SOURCE=source)[-1]
    followed, read_whole = (sum(function["self_ns"] for function in each["functions"])
                            for each in (whole, work.report("--flat")))
    assert followed == pytest.approx(read_whole, rel=0.01) and followed > 0


@pytest.mark.parametrize("mode", MODES)
def test_a_hang_shows_in_the_stacks_and_in_the_times(work, kitchen, mode):
    with work.recording(kitchen, FTRACE_MODE=mode, FTRACE_OUTPUT="elsewhere.bin") as program:
        eventually(lambda: work.calls("elsewhere.bin"), lambda calls: calls["wait_for_oven"])
        seen = snapshots(work, "--pid", program.pid, "--count", 3, "--stacks")
        assert program.poll() is None
    assert len(seen) == 3 and seen[-1]["warnings"] == []
    stacks = {thread["name"]: thread["stack"] for thread in seen[-1]["threads"]}
    assert stacks["baker"] == ["bake", "wait_for_oven"] and stacks["app"][0] == "main"
    waiting = row(seen[-1], "wait_for_oven")
    assert waiting["calls"] == 0
    assert waiting["self_ns"] == pytest.approx(seen[-1]["to_ns"] - seen[-1]["from_ns"], rel=0.05)


@pytest.mark.parametrize("mode", MODES)
def test_threads_at_full_speed_raise_no_false_alarm(work, mode):
    work.compile("endless.c")
    with work.recording("./app", FTRACE_MODE=mode):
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
    assert all(row(each, "main")["self_ns"] > 25_000_000 for each in seen)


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
            eventually(lambda: "".join(path.read_text() for path in work.folder.glob(".ftrace-*")),
                       lambda text: "\n2," in text)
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
        eventually((work / "socket").exists, bool)
        terminal.tmux("new-session", "-d", "-x", 100, "-y", 30, "sh")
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
        paused = terminal.shows("PAUSED")
        time.sleep(0.2)
        assert terminal.screen() == paused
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
