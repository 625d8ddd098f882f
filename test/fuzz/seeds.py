"""Writes the fuzzer's first inputs, small traces that use every feature, into a folder."""

import itertools
import sys
from pathlib import Path

import trace_writer as tw


def busy_thread(process):
    thread = process.thread()
    with thread.call("main"), thread.call("parse"):
        for step in range(4):
            thread.leaf("parse", 100)
            thread.value([0, 2, tw.RESULT, 0][step], -step << 20 * step)
            thread.value(1, b"some text")
            thread.value(tw.TAG + step % 2, step, "tick")
            thread.pause(step, 50)
            thread.event(tw.WEIGHT, 1)
            thread.sample("memcpy", "/nowhere/libc.so")
            thread.sample(0x5010)
            thread.event(tw.CALL_SITE, process.address("main"))
            thread.mark("tick")
            thread.new_chunk()
        thread.enter("coroutine", kind=tw.RESUME)
        thread.run(1 << 33)
        thread.exit(tw.LEAVE)
    thread.end(cpu_ns=500)


def main(folder):
    for mode, exits in itertools.product(tw.MODES, [True, False]):
        trace = tw.Trace(max_context=1 if exits else 9, ns_per_tick=1 if exits else 0.5)
        process = trace.process(mode=mode, exits=exits, command=["/nowhere/app", "a b"])
        process.cost(3, 4)
        process.sampling(1000, source=tw.PERF if exits else tw.CPU_TIMER)
        process.generated_code("jitted", 0x5000, 0x100, 0)
        process.record("filter", b"", "FTRACE_MAX_DEPTH", "9")
        process.signature("parse", {0: ("kind", tw.SIGNED, "0=A;-1=B"), 1: ("key", tw.TEXT, ""),
                                    2: ("x", tw.DOUBLE, ""), tw.RESULT: ("result", tw.POINTER, "")})
        busy_thread(process)
        process.thread("idle").enter("wait")
        trace.save(folder / f"{mode}-{exits}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
