"""The sampling timer on the program's alternate signal stacks; cases/ has the full ones."""

import pytest

from harness import unavailable

pytestmark = pytest.mark.recording

SPINS_WITH_A_SIGNAL_STACK = """
#include <signal.h>
#include <time.h>
static char memory[SIZE];
int main(void) {
    if (sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = SIZE}, NULL) != 0)
        return 77;
    while (clock() < CLOCKS_PER_SEC / 10)
        for (volatile int i = 0; i < 100000; i++) {}
}
"""


@pytest.mark.parametrize("size, is_sampled", [(6000, False), (32768, True)])
def test_a_report_says_when_the_stack_was_too_small_for_samples(work, size, is_sampled):
    work.compile(SPINS_WITH_A_SIGNAL_STACK, f"-DSIZE={size}")
    run = work.record(FTRACE_SAMPLE="1000", FTRACE_SAMPLE_SOURCE="timer", status=None)
    if run.returncode == 77:
        unavailable("this kernel refuses so small a stack")
    assert run.returncode == 0
    report = work.report("--lines", "main")
    assert bool(report["lines"]) == is_sampled
    assert any("signal stack was too small" in text for text in report["warnings"]) != is_sampled
