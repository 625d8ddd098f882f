"""For the tests of --attach and test/bench/attach: ways to see that a process is as it was."""

import contextlib
import os
import random
import signal
import subprocess
import time
from pathlib import Path


def wait_until(condition, what, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, f"still waiting for {what}"
        time.sleep(0.01)


def changed_code(pid):
    """How many bytes of the executable's code in memory differ from its file."""
    executable, count = os.readlink(f"/proc/{pid}/exe"), 0
    with open(f"/proc/{pid}/mem", "rb", 0) as memory, open(f"/proc/{pid}/exe", "rb") as file:
        header = file.read(64)
        file.seek(int.from_bytes(header[32:40], "little"))
        segments = [file.read(56) for _ in range(int.from_bytes(header[56:58], "little"))]
        segment = next(entry for entry in segments if entry[:8] == b"\1\0\0\0\5\0\0\0")
        offset, size = (int.from_bytes(segment[at:at + 8], "little") for at in (8, 32))
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            span, rights, start, *_, path = line.split()
            begin, end = (int(address, 16) for address in span.split("-"))
            if path == executable and "x" in rights:
                memory.seek(begin)
                file.seek(int(start, 16))
                length = max(0, min(end - begin, offset + size - int(start, 16)))
                ours, theirs = file.read(length), memory.read(length)
                count += ours != theirs and sum(a != b for a, b in zip(ours, theirs))
    return count


def leftovers(pid):
    """The traces, rings and timers that a process still holds."""
    links = []
    for entry in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            links.append(os.readlink(entry))
    timers = Path(f"/proc/{pid}/timers")
    lines = links + Path(f"/proc/{pid}/maps").read_text().splitlines()
    lines += timers.read_text().splitlines() if timers.exists() else []
    words = "trace.bin", "ftrace-attach", "perf_event", "signal:"
    return [line for line in lines if any(word in line for word in words)]


def keeper_of(analyzer):
    """The child that attaches for an analyzer, or None."""
    children = Path(f"/proc/{analyzer.pid}/task/{analyzer.pid}/children")
    with contextlib.suppress(OSError):
        return next(map(int, children.read_text().split()), None)


def kill_during(command, delay_s, with_keeper, **options):
    """Starts an analyzer and kills it after a while. Returns once its keeper has gone too."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          **options) as analyzer:
        time.sleep(delay_s)
        analyzer.send_signal(signal.SIGSTOP)  # so that it cannot reap the keeper, and free its pid
        if with_keeper and (keeper := keeper_of(analyzer)):
            with contextlib.suppress(ProcessLookupError):
                os.kill(keeper, signal.SIGKILL)
        analyzer.kill()
        analyzer.communicate()


def varied_options(seed):
    return random.Random(seed).choice([
        [], ["--mode", "summary"], ["--mode", "ring"], ["--sample"], ["--patch=*"],
        ["--sample", "--sample-source", "timer"], ["--record-min-time", "5us"], ["--switches"],
        ["--overhead", "5%"]])
