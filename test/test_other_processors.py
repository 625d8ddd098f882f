"""The shim on aarch64 and i386, cross-compiled. qemu runs what the kernel cannot."""

import re
import subprocess

import pytest

from harness import CXX_OF, MODES, ROOT, Workspace, all_paths, require
from test_cases import SUMMARY, cases_for, check_case
from test_linking import CALLS, THREE_THREADS

pytestmark = pytest.mark.recording

TRIPLETS = {"aarch64": "aarch64-linux-gnu", "i386": "i686-linux-gnu"}

# The cases that depend on how a processor lays out its stack, its jump buffers and its signals.
DEPENDS_ON_PROCESSOR = re.compile(
    "longjmp|setcontext|exception|signal|handler|coroutines|stack_pointer|stack_overflow")

# qemu 7's i386 mode ends full_signal_stack early now and then, with or without the shim.
# fork_in_handler is untried in that mode, where MADV_WIPEONFORK does nothing.
BEYOND_QEMU = {"aarch64": set(), "i386": {"fork_in_handler", "full_signal_stack"}}


def runs_natively(machine):
    loader = {"aarch64": "/lib/ld-linux-aarch64.so.1", "i386": "/lib/ld-linux.so.2"}[machine]
    try:
        return subprocess.run([loader, "--version"], capture_output=True).returncode == 0
    except OSError:
        return False


NEEDS_QEMU = {machine for machine in TRIPLETS if not runs_natively(machine)}


class EmulatedWorkspace(Workspace):
    def __init__(self, folder, machine, shim):
        super().__init__(folder)
        self.shim = shim
        self.compiler = f"{TRIPLETS[machine]}-gcc"
        self.emulator = require(f"qemu-{machine}") if machine in NEEDS_QEMU else None

    def record(self, *command, **options):
        if not self.emulator:
            return super().record(*command, **options)
        return self.run(self.emulator, "-E", f"LD_PRELOAD={self.shim}", *command, **options)


@pytest.fixture(scope="module")
def shim_for(module_work):
    """Builds a processor's shim when it is first asked for."""
    def build(machine):
        shim, triplet = module_work / machine / "preload/libftrace.so", TRIPLETS[machine]
        if not shim.exists():
            require(CXX_OF[f"{triplet}-gcc"])
            module_work.run("meson", "setup", machine, ROOT, "-Danalyzer=false", "-Dwerror=true",
                            f"--cross-file={ROOT}/packaging/cross/{triplet}.ini")
            module_work.run("ninja", "-C", machine, "preload/libftrace.so")
        return shim
    return build


@pytest.fixture
def emulated(tmp_path, machine, shim_for):
    return EmulatedWorkspace(tmp_path, machine, shim_for(machine))


@pytest.mark.parametrize("machine", TRIPLETS)
def test_threads_in_every_mode(emulated):
    emulated.compile("steps.c", compiler=emulated.compiler)
    for mode in MODES:
        run = emulated.record("./app", CALLS, 3, FTRACE_MODE=mode)
        assert (run.stdout, run.stderr) == (f"steps {3 * CALLS}\n", "")
        assert all_paths(emulated.report("--tree")) == THREE_THREADS


@pytest.mark.parametrize("machine", TRIPLETS)
def test_library_calls_are_refused_clearly(emulated):
    emulated.compile("int main(void) { return 0; }\n", compiler=emulated.compiler)
    assert "FTRACE_LIBCALLS: library calls can be traced only on x86-64" in \
        emulated.record("./app", FTRACE_LIBCALLS=1).stderr
    assert emulated.calls() == {"main": 1}


def cases():
    for machine in TRIPLETS:
        left_out = BEYOND_QEMU[machine] if machine in NEEDS_QEMU else ()
        for name in cases_for(machine):
            if DEPENDS_ON_PROCESSOR.search(name) and name not in left_out:
                yield machine, name


@pytest.mark.parametrize("machine, name", list(cases()))
def test_case(emulated, name):
    check_case(emulated, name, emulated.compiler, "-O2", [{}, SUMMARY])
