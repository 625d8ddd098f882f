"""The recordings that the tests of the exports and of the HTML page share."""

import os

import pytest

from harness import PROGRAMS, Workspace

# Everything that could end a string, an element, a field or a line in one of the formats.
HOSTILE = os.fsdecode(b'(1) "\'</script><!--<script><b>&lt;a;b=c\\n\x1b[31m\xff\xef\xbf\xbf\n 7')
HOSTILE_SHOWN = r'''(1) "'</script><!--<script><b>&lt;a;b=c\n\x1b[31m\xff\xef\xbf\xbf\x0a 7'''
HOSTILE_FILE = r'#line 1 "<b>\"\033\377\n.c"' + "\n"


def recorded(folders, source, *arguments, **settings):
    """A new Workspace with the trace.bin of one program."""
    work = Workspace(folders.mktemp("recorded"))
    work.compile(source)
    work.record("./app", *arguments, **settings)
    return work


def hostile_recording(folders):
    """The region, the mark, a thread, the command line and the source file have hostile names."""
    return recorded(folders, HOSTILE_FILE + bakery_source(), HOSTILE)


def bakery_source():
    return (PROGRAMS / "bakery.c").read_text()


def bakery_line(comment):
    return bakery_source().split(f"/* {comment} */")[0].count("\n") + 1


def skip_without_switch_records(work):
    if "perf" not in work.analyze("--info").stdout:
        pytest.skip("the kernel gives no context-switch records")


def export(work, form, *arguments):
    """Returns the file, and the warnings."""
    path = work / f"export.{form}"
    return path, work.analyze("--export", form, "-o", path, *arguments).stderr


def flat(work, field, *arguments):
    """Name to one field of --flat, where it is not 0."""
    functions = work.report("--flat", *arguments)["functions"]
    return {function["name"]: function[field] for function in functions if function[field]}
