"""The recordings that the tests of the exports and of the HTML page share."""

import os
from collections import Counter

from harness import PROGRAMS, Workspace
from trace_writer import BLOCKED, Trace

# Everything that could end a string, an element, a field or a line in one of the formats.
HOSTILE = os.fsdecode(b'(1) "\'</script><!--<script><b>&lt;a;b=c\\n\x1b[31m\xff\xef\xbf\xbf\n 7')
HOSTILE_SHOWN = r'''(1) "'</script><!--<script><b>&lt;a;b=c\n\x1b[31m\xff\xef\xbf\xbf\x0a 7'''
HOSTILE_FILE = r'#line 1 "<b>\"\033\377\n.c"' + "\n"

MS = 1_000_000
# Of made_up_bakery().
BAKERY_TOTAL_MS = {"main": 80, "shift": 78, "bake": 75, "knead": 65, "rest": 15, "apprentice": 20,
                   "fold": 12}
BAKERY_SELF_MS = {"main": 2, "shift": 3, "bake": 3, "knead": 65, "rest": 15, "apprentice": 8,
                  "fold": 4}
# Of made_up_interpreter(): for how long each call is on the stack.
INTERPRETER_EDGES_MS = {(None, "main"): 93, ("main", "call"): 93, ("call", "loop"): 92,
                        ("loop", "call"): 62, ("loop", "fetch"): 9}


def recorded(folders, source, *arguments, **settings):
    """A new Workspace with the trace.bin of one program."""
    work = Workspace(folders.mktemp("recorded"))
    work.compile(source)
    work.record("./app", *arguments, **settings)
    return work


def made_up_bakery(folders):
    """The calls of bakery.c with fixed times, for whatever depends on their order or shares."""
    trace = Trace()
    process = trace.process()
    process.sampling(period_ns=0, purpose=3)
    baker, apprentice = process.thread(), process.thread("shift")
    with baker.call("main"):
        baker.run(2 * MS)
        with baker.region("shift"):
            for _ in range(3):
                baker.run(MS)
                with baker.call("bake"):
                    baker.run(MS)
                    baker.leaf("knead", 19 * MS)
                    with baker.call("rest"):
                        baker.pause(BLOCKED, 5 * MS)
    with apprentice.call("apprentice"):
        apprentice.run(8 * MS)
        for _ in range(4):
            apprentice.enter("fold")
            apprentice.run(MS)
            apprentice.leaf("knead", 2 * MS)
        for _ in range(4):
            apprentice.exit()
    work = Workspace(folders.mktemp("made-up"))
    trace.save(work / "trace.bin")
    return work


def made_up_interpreter():
    """main > call > loop, in which the same two are called twice more."""
    trace = Trace()
    thread = trace.process().thread()
    thread.enter("main")
    for _ in range(3):
        thread.enter("call")
        thread.run(MS)
        thread.enter("loop")
        thread.run(27 * MS)
        thread.leaf("fetch", 3 * MS)
    while thread.stack:
        thread.exit()
    return trace


def hostile_recording(folders):
    """The region, the mark, a thread, the command line and the source file have hostile names."""
    return recorded(folders, HOSTILE_FILE + bakery_source(), HOSTILE)


def bakery_source():
    return (PROGRAMS / "bakery.c").read_text()


def bakery_line(comment):
    return bakery_source().split(f"/* {comment} */")[0].count("\n") + 1


def export(work, form, *arguments):
    """Returns the file, and the warnings."""
    path = work / f"export.{form}"
    return path, work.analyze("--export", form, "-o", path, *arguments).stderr


def flat(work, field, *arguments):
    """Name to the sum of one field of --flat, where it is not 0."""
    sums = Counter()
    for function in work.report("--flat", *arguments)["functions"]:
        sums[function["name"]] += function[field]
    return +sums
