"""Under a seccomp filter: the manual's list of system calls, and life without the optional ones."""

import re

import pytest

from harness import ROOT, unavailable

pytestmark = pytest.mark.recording

SETTINGS = [{}, {"FTRACE_MODE": "summary"}, {"FTRACE_MODE": "ring", "FTRACE_SWITCHES": 1},
            {"FTRACE_SAMPLE": 1000}, {"FTRACE_SAMPLE": 1000, "FTRACE_SAMPLE_SOURCE": "timer"}]

WORKS_IN_THREADS_AND_A_CHILD = """
#include <pthread.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
void *step(void *unused) {
    for (clock_t start = clock(); clock() < start + CLOCKS_PER_SEC / 100;) {}
    return unused;
}
int main(void) {
    int status;
    pthread_t thread;
    step(NULL);
    pthread_create(&thread, NULL, step, NULL);
    pthread_join(thread, NULL);
    if (wait(NULL) != -1)
        return 1;
    if (fork() == 0)
        return step(NULL) != NULL;
    return wait(&status) < 0 || status != 0;
}
"""


def listed(heading):
    page = (ROOT / "docs/man/libftrace.7").read_text()
    return set(re.findall(r"\w+", re.search(rf"^\.B {heading}\n(.*?)^\.", page, re.M | re.S)[1]))


def sandbox(work, calls, instrument=False):
    forbidden = ",".join(f"SYS_{name}" for name in calls if not name.endswith("fs64"))  # i386's
    work.compile("sandbox.c", f"-DFORBIDDEN={forbidden}", output="sandbox", instrument=instrument)
    if work.run("./sandbox", "errno", "true", status=None).returncode == 77:
        unavailable("this kernel has no seccomp filters")


def record_inside(work, action, settings):
    """The shim is loaded only once the filter is in force."""
    assignments = [f"{name}={value}" for name, value in settings.items()]
    return work.run("./sandbox", action, f"LD_PRELOAD={work.shim}", *assignments, "./app")


def test_the_manual_lists_every_system_call_of_the_shim():
    source = "".join(path.read_text() for path in (ROOT / "preload").rglob("*.c"))
    made = set(re.findall(r"\bSYSTEM_CALL\(\s*(\w+)", source))
    lists = [listed(heading) for heading in ("Required", "Required for patching", "Optional")]
    assert made == set().union(*lists)
    assert sum(map(len, lists)) == len(made)


@pytest.mark.parametrize("action", ["kill", "kill-thread", "trap", "errno"])
def test_no_optional_call_is_fatal(work, action):
    work.compile(WORKS_IN_THREADS_AND_A_CHILD)
    sandbox(work, listed("Optional") - {"getrandom"} | listed("Required for patching"))
    for settings in SETTINGS:
        assert record_inside(work, action, settings).stderr == ""
        assert work.calls()["step"] == 3
        lacks_samples = any("fewer samples" in text for text in work.report()["warnings"])
        assert lacks_samples == ("FTRACE_SAMPLE" in settings)
    assert not list(work.folder.glob("core*"))


def test_nor_is_the_one_that_malloc_makes_too(work):
    work.compile("int main(void) { return 0; }\n")
    sandbox(work, ["getrandom"])
    record_inside(work, "kill", {})
    assert work.calls() == {"main": 1}


@pytest.mark.parametrize("forbidden, source", [
    ("reboot", "perf"), ("timer_settime", "perf"), ("perf_event_open", "CPU timer")])
def test_what_a_filter_allows_is_still_used(work, forbidden, source):
    if not work.has_perf():
        unavailable("this kernel refuses perf")
    work.compile(WORKS_IN_THREADS_AND_A_CHILD)
    sandbox(work, [forbidden])
    record_inside(work, "kill", {"FTRACE_SAMPLE": 1000})
    info = work.report("--info")
    assert info["sample_source"].startswith(source) and info["samples"] > 0


@pytest.mark.parametrize("settings", SETTINGS[1:4], ids=str)
def test_a_filter_that_the_program_adds_is_respected_by_its_new_threads(work, settings):
    sandbox(work, ["perf_event_open", "timer_create"], instrument=True)
    work.record("./sandbox", "kill", **settings)
    assert work.calls()["nothing"] == 1
