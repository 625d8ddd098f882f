"""Traces that are large in one way each, for test/bench/scale.

In each, `main` is the root and `work` is called at least once. `prefix` starts the names that
there are many of, so that two traces can differ in all of them.
"""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent))
from trace_writer import BLOCKED, Trace  # noqa: E402


def start(trace, **settings):
    thread = trace.process(**settings).thread()
    thread.enter("main")
    thread.leaf("work", 1000)
    return thread


def processes(trace, size, prefix):
    """Each runs a program of its own, leaves a note, and is killed."""
    for i in range(size):
        thread = start(trace, pid=i + 1, command=[f"/bin/{prefix}{i}"], exits=False)
        thread.leaf(f"{prefix}{i}", 100 + i)
        thread.process.record("note", b"", f"note {i}")


def threads(trace, size, prefix):
    process = start(trace).process
    for i in range(size):
        thread = process.thread(f"thread{i}")
        with thread.call("main"), thread.call("work"):
            thread.leaf(f"{prefix}{i}", 100 + i)


def callees(trace, size, prefix, name="{prefix}{i}", module=None):
    thread = start(trace)
    for i in range(size):
        thread.leaf(name.format(prefix=prefix, i=i), 100 + i, module and module.format(i=i))
        if i % 1000 == 0:
            thread.new_chunk()
    thread.exit()


def overloads(trace, size, prefix):
    callees(trace, size, prefix, name="_Z1{prefix}ILi{i}EEvv")


def modules(trace, size, prefix):
    callees(trace, size, prefix, name="{prefix}", module="/lib/{i}.so")


def callers(trace, size, prefix):
    """Also a chunk, a mark and a wait for each."""
    thread = start(trace)
    for i in range(size):
        with thread.call(f"{prefix}{i}"), thread.call("work"):
            thread.mark(f"mark {prefix}{i}")
            thread.pause(BLOCKED, 100 + i)
        thread.new_chunk()
    thread.exit()


def samples(trace, size, prefix):
    """In functions without hooks, and in code that is generated anew at one address."""
    thread = start(trace)
    thread.process.sampling(1000)
    for i in range(size):
        thread.process.generated_code(f"generated {prefix}{i}", 0x10000, 64, thread.now)
        thread.run(2000)
        thread.sample(0x10000)
        thread.sample(f"{prefix}{i}")
        if i % 1000 == 0:
            thread.new_chunk()
    thread.exit()


def recursion(trace, size, prefix, names=2):
    thread = start(trace)
    thread.enter("work")
    for i in range(size):
        thread.enter(f"{prefix}{i % names}")
        thread.run(100)
        if i % 10000 == 0:
            thread.new_chunk()


def chain(trace, size, prefix):
    """A long path of distinct functions, twice over."""
    recursion(trace, size, prefix, names=size // 2)


# The large size of each.
SHAPES = {processes: 10**4, threads: 10**5, callees: 10**5, overloads: 10**5, modules: 10**4,
          callers: 10**5, samples: 10**5, recursion: 10**5, chain: 10**5}


def write(shape, size, prefix, path):
    trace = Trace()
    shape(trace, size, prefix)
    trace.save(path)
