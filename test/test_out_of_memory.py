"""Wherever its memory runs out, the analyzer gives the right report or says so."""

import resource

import pytest

from trace_writer import Trace

pytestmark = pytest.mark.recording  # a sanitizer cannot run under a limit on address space
MIB = 1 << 20


@pytest.fixture(scope="module")
def inputs(module_work):
    trace = Trace()
    thread = trace.process().thread()
    for i in range(8000):
        thread.leaf(f"f{i}", 100)
        if i % 1000 == 0:
            thread.new_chunk()  # enough of them for a second thread
    trace.save(module_work / "wide.bin")
    module_work.analyze("wide.bin", "--export", "profile", "-o", "wide.profile")

    # Only the binary's compressed debug information has the lines, and reading it takes megabytes.
    module_work.compile(f"struct {{ int {'x' * 4 * MIB}; }} x;\nint main(void) {{ return 0; }}\n",
                        "-gz")
    module_work.record(FTRACE_OUTPUT="lines.bin")
    return module_work


def limited(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (size, size))}


@pytest.mark.parametrize("source", ["wide.bin", "wide.profile", "lines.bin"])
def test_every_limit(inputs, work, source):
    command = [inputs / source, "--format", "json"]
    right = work.analyze(*command).stdout
    statuses = []
    for size in range(8 * MIB, 500 * MIB, MIB):
        if not statuses and work.analyze("--version", status=None, **limited(size)).returncode:
            continue  # it cannot even be loaded
        result = work.analyze(*command, "-o", "out", status=None, **limited(size))
        statuses.append(result.returncode)
        if result.returncode == 0:
            break
        assert result.returncode == 2 and "out of memory" in result.stderr
        assert not list(work.folder.iterdir())
    assert statuses[0] == 2 and (work / "out").read_text() == right
