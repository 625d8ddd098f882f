"""The command line: usage errors, --run, output files, terminals and hostile names."""

import contextlib
import csv
import fcntl
import io
import json
import os
import pty
import re
import select
import shutil
import signal
import struct
import termios

import pytest

from harness import TIMEOUT_S, calls_by_name

VIEWS = ["--flat", "--tree", "--callers", "--graph", "--threads", "--modules", "--replay",
         "--slowest=*", "--suggest", "--info", "--latency"]
HOSTILE = [b'=cmd|"quoted",comma;semi', b"</script>\x1b[2J\x07", b"bad\xff\xfe\nline\xc2\x9b",
           "関数".encode() * 40, b"long_" * 60]

PROGRAM = r"""
    #include <signal.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #include <unistd.h>
    static void leaf(void) {}
    static void step(const char *how) {
        leaf();
        if (!strcmp(how, "fail")) exit(7);
        if (!strcmp(how, "crash")) raise(SIGSEGV);
        if (!strcmp(how, "wait")) { puts("waiting"); fflush(stdout); pause(); }
        if (!strcmp(how, "many")) for (int i = 0; i < 50000; i++) leaf();
    }
    int main(int argc, char **argv) { step(argc > 1 ? argv[1] : ""); }
"""


@pytest.fixture(scope="module")
def app(module_work):
    program = module_work.compile(PROGRAM)
    module_work.record("./app", "many")
    return program


@pytest.fixture
def traced(app, work):
    """A folder of its own with the program and a trace of it."""
    for name in ("app", "trace.bin"):
        shutil.copy(app.parent / name, work.folder)
    return work


@pytest.fixture(scope="module")
def hostile(module_work):
    """The path of a trace whose regions, thread and arguments have the HOSTILE names."""
    module_work.compile("""
        #include <ftrace.h>
        #include <sys/prctl.h>
        int main(int argc, char **argv) {
            prctl(PR_SET_NAME, argv[2]);
            for (int i = 1; i < argc; i++) { ftrace_mark(argv[i]); ftrace_region_begin(argv[i]); }
            for (int i = 1; i < argc; i++) ftrace_region_end();
        }
    """, output="hostile")
    module_work.record("./hostile", *map(os.fsdecode, HOSTILE), FTRACE_OUTPUT="hostile.bin")
    return module_work / "hostile.bin"


@contextlib.contextmanager
def terminal(work, *arguments, columns=80, **variables):
    """Runs the analyzer on a terminal of its own; yields the process and the terminal's far end."""
    master, slave = pty.openpty()
    fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    settings = {"TERM": "xterm", "PAGER": "cat", **variables}
    with work.start(work.analyzer, *arguments, stdin=slave, stdout=slave, stderr=slave,
                    preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0), **settings) as process:
        os.close(slave)
        with open(master, "r+b", buffering=0) as screen:
            yield process, screen


def read_to_end(screen):
    text = b""
    with contextlib.suppress(OSError):  # a terminal ends with EIO
        while select.select([screen], [], [], TIMEOUT_S)[0] and (chunk := screen.read(65536)):
            text += chunk
    return text.decode().replace("\r\n", "\n")


def on_terminal(work, *arguments, **options):
    with terminal(work, *arguments, **options) as (_, screen):
        return read_to_end(screen)


def test_help_and_version(work):
    assert "Examples:" in work.analyze("--help").stdout
    assert re.fullmatch(r"ftrace-analyze \d+\.\d+\.\d+\n", work.analyze("--version").stdout)


@pytest.mark.parametrize("arguments, message", [
    ("--nonsense", "Unknown option --nonsense"),
    ("--flat --tree", "choose one"),
    ("--tree --export profile", "choose one"),
    ("--tree --latency", "--latency goes with --flat"),
    ("--mode summary", "--mode goes with --run"),
    ("--format yaml", "text, json, csv"),
    ("--format junit", "--diff"),
    ("--sort size", "self, total, calls"),
    ("--limit -1", "whole number"),
    ("--min-time 5", "a number and a unit"),
    ("--min-percent lots", "not a percentage"),
    ("--from 2s --to 1s", "later than --from"),
    ("--focus ,", "needs a name"),
    ("--slowest", "--slowest"),
    ("--symbols nowhere", "directory"),
    ("--run", "needs a command"),
    ("--run ./app -- argument", "goes after --"),
    ("--run -- ./missing", "cannot run ./missing"),
    ("--run -- app", "Write ./app"),
    ("--run --max-size big -- ./app", "a size such as"),
    ("--run --exclude @missing -- ./app", "cannot read missing"),
    ("-o missing/report.txt", "cannot write missing/report.txt"),
    ("-o trace.bin", "would replace the input"),
    ("missing.bin", "missing.bin"),
])
def test_bad_usage_is_named(traced, arguments, message):
    result = traced.analyze(*arguments.split(), status=2)
    assert message in result.stderr and result.stdout == ""


def test_a_trace_may_follow_a_view_with_an_optional_function(traced):
    (traced / "trace.bin").rename(traced / "other.bin")
    assert "leaf" in traced.analyze("--callers", "other.bin").stdout


def run_and_count(work, *arguments, **options):
    result = work.analyze("--run", "--format", "json", *arguments, **options)
    return calls_by_name(json.loads(result.stdout))


@pytest.mark.parametrize("how, status", [("--help", 0), ("fail", 7), ("crash", 128 + 11)])
def test_run_reports_and_passes_the_status_on(traced, how, status):
    calls = run_and_count(traced, "--", "./app", how, status=status)
    assert calls == {"main": 1, "step": 1, "leaf": 1}


def test_run_reports_after_ctrl_c(traced):
    with terminal(traced, "--run", "--tree", "--", "./app", "wait") as (process, screen):
        assert b"waiting" in screen.readline()
        screen.write(b"\x03")
        text = read_to_end(screen)
        assert process.wait(TIMEOUT_S) == 128 + signal.SIGINT
    assert "SIGINT" in text and "leaf" in text


def test_run_passes_a_request_to_terminate_on(traced):
    with traced.start(traced.analyzer, "--run", "--", "./app", "wait") as process:
        assert process.stdout.readline() == "waiting\n"
        process.terminate()
        assert "leaf" in process.communicate(timeout=TIMEOUT_S)[0]
    assert process.returncode == 128 + signal.SIGTERM


def test_run_never_reports_an_earlier_trace(traced):
    traced.compile(PROGRAM, output="plain", instrument=False)
    result = traced.analyze("--run", "--", "./plain", status=1)
    assert result.stdout == "" and "-finstrument-functions" in result.stderr


def test_run_finds_only_the_new_files_of_a_pattern(traced):
    for _ in range(2):
        calls = run_and_count(traced, "--trace", "part-%p.bin", "--", "sh", "-c", "./app; ./app")
        assert calls["main"] == 2


@pytest.mark.parametrize("options, names", [
    ("--exclude leaf --exclude main", {"step"}),
    ("--record-focus step", {"step", "leaf"}),
    ("--max-depth 2", {"main", "step"}),
    ("--mode summary", {"main", "step", "leaf"}),
])
def test_run_passes_settings_to_the_shim(traced, options, names):
    assert set(run_and_count(traced, *options.split(), "--", "./app")) == names


def test_run_keeps_the_users_environment(traced):
    library = traced.compile("int unused;\n", "-shared", output="other.so", instrument=False)
    script = 'echo "$LD_PRELOAD $FTRACE_MODE $FTRACE_MIN_TIME" > seen; ./app'
    traced.analyze("--run", "--mode", "RING", "--record-min-time", "0", "--", "sh", "-c", script,
                   LD_PRELOAD=library, FTRACE_RUN="of another run",
                   ASAN_OPTIONS="verify_asan_link_order=0")
    assert (traced / "seen").read_text() == f"{library}:{traced.shim} ring 0s\n"


def test_run_finds_the_shim_under_a_path_with_spaces(traced):
    for source, folder in ((traced.analyzer, "analyzer/cli"), (traced.shim, "preload")):
        (traced / "my build" / folder).mkdir(parents=True)
        shutil.copy(source, traced / "my build" / folder)
    moved = traced / "my build/analyzer/cli/ftrace-analyze"
    assert "leaf" in traced.run(moved, "--run", "--", "./app").stdout


def test_a_failed_write_leaves_the_old_file(traced):
    (traced / "report.csv").write_text("old")
    before = set(traced.folder.iterdir())
    result = traced.run("prlimit", "--fsize=999", traced.analyzer, "--replay", "--format", "csv",
                        "-o", "report.csv", status=2)
    assert "cannot write report.csv: File too large" in result.stderr
    assert (traced / "report.csv").read_text() == "old" and set(traced.folder.iterdir()) == before


def test_output_to_devices_and_links(traced):
    text = traced.analyze().stdout
    assert traced.analyze("-o", "/dev/stdout").stdout == text
    assert "No space left" in traced.analyze("-o", "/dev/full", status=2).stderr
    (traced / "target").touch()
    (traced / "link").symlink_to("target")
    traced.analyze("-o", "link")
    assert (traced / "link").is_symlink() and (traced / "target").read_text() == text


def test_a_reader_that_leaves_is_no_error(traced):
    with traced.start(traced.analyzer, "--replay", "--format", "csv") as process:
        assert process.stdout.readline().startswith("pid,")
        process.stdout.close()
        assert process.stderr.read() == "" and process.wait() == 0


def test_colour_is_for_terminals(traced):
    assert "\033[" in on_terminal(traced)
    assert "\033[" in traced.analyze("--color", "always").stdout
    for text in (traced.analyze().stdout, on_terminal(traced, NO_COLOR="1"),
                 on_terminal(traced, TERM="dumb"), on_terminal(traced, "--format", "csv")):
        assert "leaf" in text and "\033[" not in text


def test_the_pager_is_for_terminals(traced):
    pager = "sed s/^/paged:/"
    assert all(line.startswith("paged:") for line in on_terminal(traced, PAGER=pager).splitlines())
    for text in (traced.analyze(PAGER=pager).stdout, on_terminal(traced, "--no-pager", PAGER=pager),
                 on_terminal(traced, PAGER="no-such-pager"), on_terminal(traced, PAGER="")):
        assert "leaf" in text and "paged:" not in text


def test_binary_exports_stay_off_the_terminal(traced):
    assert "-o FILE" in on_terminal(traced, "--export", "pprof")


def cells(line):
    return len(line) + len(re.findall("[関数]", line))


@pytest.mark.parametrize("view", VIEWS)
def test_hostile_names_stay_text(work, hostile, view):
    for format_name in ("text", "csv", "json"):
        output = work.analyze(hostile, view, "--format", format_name, text=False).stdout.decode()
        forbidden = "[\0-\t\v-\x1f]" if format_name == "json" else "[\0-\t\v-\x1f\x7f-\x9f]"
        assert output and not re.search(forbidden, output)
    assert json.loads(output)["schema"] == 1


@pytest.mark.parametrize("view", [view for view in VIEWS if view != "--info"])
def test_text_fits_the_terminal(work, hostile, view):
    lines = on_terminal(work, hostile, view, NO_COLOR="1", columns=72).splitlines()
    lines = [line for line in lines if not line.startswith("Replay it: ")]  # is copied whole
    assert len(lines) > 3 and max(map(cells, lines)) <= 72


def test_hostile_names_survive_in_data(work, hostile):
    assert set(work.calls(hostile)) >= {name.decode(errors="replace")[:200] for name in HOSTILE[:4]}
    table = work.analyze(hostile, "--format", "csv").stdout
    assert "'" + HOSTILE[0].decode() in [row["name"] for row in csv.DictReader(io.StringIO(table))]
