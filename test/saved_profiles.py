"""Writes saved profiles with chosen times, so that comparisons can be tested without timings."""

import json
import random

MS = 1_000_000


def write_profile(path, costs, start=0, host="here", threads=1, waits=False, exits=(True,),
                  places=None, **run):
    """`costs` maps paths such as "main;parse" to milliseconds, or to (milliseconds, calls), or to
    the fields of a node. "name@file.c" is a static function, and "name@/usr/include/x.h" one from
    that header. `exits` says of each process whether it has a recorded exit. `places` gives some
    functions an offset and a size."""
    records = [{"record": "ftrace-profile", "version": 1},
               {"record": "run", "start_realtime_ns": start, **run},
               {"record": "module", "path": "/nowhere/app", "build_id": repr(list(costs))}]
    records += [{"record": "process", "host": host, "pid": 100 + i, "exited": exited}
                for i, exited in enumerate(exits)]
    functions, nodes = {}, {"": 0}
    for stack, cost in costs.items():
        parent, _, frame = stack.rpartition(";")
        if frame not in functions:
            functions[frame] = len(functions) + 1
            symbol, _, unit = frame.partition("@")
            records.append({"record": "function", "module": 1, "offset": 16 * len(functions),
                            "symbol": symbol, "file" if unit.startswith("/") else "unit": unit})
            records[-1].update(zip(("offset", "size"), (places or {}).get(frame, ())))
        if not isinstance(cost, dict):
            ms, calls = cost if isinstance(cost, tuple) else (cost, 1)
            cost = {"self_ns": round(ms * MS), "calls": calls}
        records.append({"record": "node", "parent": nodes[parent], "function": functions[frame],
                        **cost})
        nodes[stack] = len(nodes)
    records += [{"record": "thread", "process": 1 + i, "calls": 1, "total_ns": 1, "cpu_ns": -1,
                 "preempted_ns": 0 if waits else -1} for i in range(len(exits))] * threads
    records.append({"record": "end"})
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def with_noise(costs, noise, generator):
    def vary(cost):
        factor = generator.lognormvariate(0, noise)
        if isinstance(cost, dict):
            return {**cost, "self_ns": round(cost["self_ns"] * factor)}
        return (cost[0] * factor, cost[1]) if isinstance(cost, tuple) else cost * factor

    return {stack: vary(cost) for stack, cost in costs.items()}


def write_sides(work, base, head, runs=10, noise=0.01, in_turn=True, of_head=None, **facts):
    """Fills the folders base/ and head/. Either side may be a function of the run's number."""
    generator = random.Random(1)
    for order, (side, costs) in enumerate({"base": base, "head": head}.items()):
        for run in range(runs):
            start = 2 * run + order if in_turn else order * runs + run
            write_profile(work / side / f"{run}.profile",
                          with_noise(costs(run) if callable(costs) else costs, noise, generator),
                          start, **facts | (of_head if order and of_head else {}))
