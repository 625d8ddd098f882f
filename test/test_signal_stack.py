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


MEASURES_THE_STACK = """
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
static char memory[1 << 16], *volatile handler_frame;
static void step(void) {}
static void on_signal(int number) {
    handler_frame = __builtin_frame_address(0);
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 30;)
        for (int i = 0; i < 20; i++)
            step();
}
int main(void) {
    memset(memory, 0x5A, sizeof memory);
    sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof memory}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    char *lowest = memory;
    while (*lowest == 0x5A)
        lowest++;
    printf("%td", handler_frame - lowest);
}
"""


@pytest.mark.parametrize("settings, promised", [
    ({}, 2048), ({"FTRACE_MODE": "summary"}, 2048), ({"FTRACE_SAMPLE": 2000}, 3072)],
    ids=["trace", "summary", "sampled"])
def test_the_shim_uses_no_more_stack_than_the_manual_says(work, settings, promised):
    """Samples in clock() make it read the symbols of libc and of the vDSO, its deepest work."""
    work.compile(MEASURES_THE_STACK, "-Wl,-z,now")
    assert 0 < int(work.record(**settings).stdout) <= promised
