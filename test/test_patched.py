"""Recording with FTRACE_PATCH: the tree, the registers, signals, processes and other languages."""

import re
import shutil
from collections import Counter

import pytest

from harness import all_paths, require
from test_patcher import FIBONACCI, assemble, build

pytestmark = [pytest.mark.recording, pytest.mark.usefixtures("patcher")]

BOTH_MODES = pytest.mark.parametrize("mode", ["trace", "summary"])

# One for each variant of the fast path, and for what else changes the way through it.
VARIANTS = pytest.mark.parametrize("settings", [
    {}, {"FTRACE_SAMPLE": 10000}, {"FTRACE_SAMPLE": 10000, "FTRACE_SAMPLE_SOURCE": "timer"},
    {"FTRACE_EXCLUDE": "none"}, {"FTRACE_MAX_DEPTH": 100}, {"FTRACE_CLOCK": "monotonic"},
    {"FTRACE_MODE": "summary"},
], ids=["plain", "sampled", "timer", "filtered", "general", "monotonic", "tree"])


def paths(work):
    return {path: calls for path, calls in all_paths(work.report("--tree")).items() if calls}


# Beside hooks

LIBRARY = """
__attribute__((noipa)) void deep(int n) { if (n % 2) throw n; }
struct Guard { void (*back)(); __attribute__((noipa)) ~Guard() { back(); } };
extern "C" void work(int n, void (*back)()) { Guard guard{back}; deep(n); }
"""
CATCHER = """
extern "C" void work(int n, void (*back)());
__attribute__((noipa)) void back() { __asm__(".nops 5"); }
__attribute__((noipa)) void caught() { __asm__(".nops 5"); }
int main() { for (int n = 0; n < 10; n++) try { work(n, back); } catch (int) { caught(); } }
"""


@BOTH_MODES
@pytest.mark.parametrize("hooked", ["app", "libf.so"])
def test_hooked_and_patched_modules_share_a_tree(work, hooked, mode):
    work.compile(LIBRARY, "-shared", "-fPIC", output="libf.so", compiler="g++",
                 instrument=hooked == "libf.so")
    work.compile(CATCHER, "-O2", "./libf.so", compiler="g++", instrument=hooked == "app")
    assert work.record(FTRACE_PATCH="app,libf.so", FTRACE_MODE=mode).stderr == ""
    assert {re.sub(r"\(.*?\)", "", path): calls for path, calls in paths(work).items()} == {
        "main": 1, "main;work": 10, "main;work;deep": 10, "main;work;Guard::~Guard": 10,
        "main;work;Guard::~Guard;back": 10, "main;caught": 5}
    assert "hooked and patched" in work.analyze().stdout


# Tail calls

def run_f(work, code, argument, **settings):
    assemble(work, code)
    build(work, f"long f(long);\nint main(void) {{ return f({argument}) != 0; }}", "./libf.so")
    work.record(FTRACE_PATCH="libf.so", **settings)


@BOTH_MODES
def test_a_tail_call_is_shown_under_its_maker(work, mode):
    run_f(work, "fn f; grow; .nops 4; call g; call k; shrink; ret; end f; fn g; .nops 5; jmp h;"
          "end g; fn h; .nops 5; jmp k; end h; fn k; mov $0, %eax; ret; end k", 0, FTRACE_MODE=mode)
    assert paths(work) == {"f": 1, "f;g": 1, "f;g;h": 1, "f;g;h;k": 1, "f;k": 1}


@BOTH_MODES
def test_millions_of_tail_calls_are_counted_in_bounded_memory(work, mode):
    run_f(work, "fn f; .nops 5; dec %rdi; jg g; xor %eax, %eax; ret; end f;"
          "fn g; .nops 5; jmp f; end g", 1_000_000, FTRACE_MODE=mode)
    assert work.calls() == {"f": 1_000_000, "g": 999_999}
    info = work.report("--info")
    assert info["max_depth"] < 20 and "side by side" in " ".join(info["warnings"])


@pytest.mark.parametrize("jump, calls", [("lea f(%rip), %rax; jmp *%rax", 9), ("jmp f", 1)],
                         ids=["indirect", "loop"])
def test_a_jump_to_its_own_start(work, jump, calls):
    run_f(work, f"fn f; .nops 5; dec %rdi; jz 1f; {jump}; 1: xor %eax, %eax; ret; end f", 9)
    assert work.calls() == {"f": calls}


# Registers and signals

@pytest.fixture(scope="module")
def registers(module_work):
    app = build(module_work, "patcher/registers.c")
    assert module_work.run(app).stdout == "0\n"
    return app


@VARIANTS
def test_every_register_is_kept(work, registers, settings):
    assert work.record(registers, FTRACE_PATCH=1, **settings).stdout == "0\n"
    assert paths(work)["main;run;jumper;callee"] == 40000


@pytest.mark.parametrize("settings", [
    {"FTRACE_MODE": "ring", "FTRACE_RING_SIZE": "64K"}, {"FTRACE_PAUSED": 1},
    {"FTRACE_MIN_TIME": "1ms"}, {"FTRACE_MAX_DEPTH": 2}, {"FTRACE_MAX_SIZE": "16K"},
], ids=["ring", "paused", "brief", "deep", "full"])
def test_every_register_is_kept_where_calls_are_dropped(work, registers, settings):
    assert work.record(registers, FTRACE_PATCH=1, **settings).stdout == "0\n"


@pytest.mark.parametrize("settings", [{}, {"FTRACE_MAX_DEPTH": 100},
                                      {"FTRACE_MODE": "summary", "FTRACE_SAMPLE_SOURCE": "timer"}],
                         ids=["plain", "general", "tree"])
@pytest.mark.parametrize("gap", [0, 3], ids=["once", "twice"])
def test_a_signal_may_come_at_any_instruction(work, settings, gap):
    build(work, "patcher/interrupted.c", "-mno-red-zone", f"-DGAP={gap}")
    stdout = work.record(FTRACE_PATCH=1, FTRACE_EXCLUDE="on_step", **settings).stdout
    rounds, interruptions = map(int, stdout.split())
    found = paths(work)
    intruded = {path: found.pop(path) for path in list(found) if path.endswith(";intruder")}
    assert found == {"main": 1, "main;outer": rounds, "main;outer;inner": rounds,
                     "main;outer;inner;last": rounds}
    assert sum(intruded.values()) == interruptions > 20
    # Stepping is so slow that a tick or a sample may send every round to the slow path.
    assert set(intruded) <= {f"{path};intruder" for path in found}
    assert len(intruded) == len(found) or settings


# Processes and memory

STARTER = """
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
__attribute__((noipa)) int child(void) { return getpid() > 0 ? 7 : 0; }
__attribute__((noipa)) void reap(void) { int s; wait(&s); printf("%d ", WEXITSTATUS(s)); }
int main(int count, char **arguments) {
    char *again[] = {"./app", "child", NULL};
    if (count > 1) return child();
    if (!fork()) _exit(child());
    reap();
    if (!vfork()) _exit(execv(*again, again));
    reap();
    posix_spawn(NULL, *again, NULL, NULL, again, environ);
    reap();
    printf("%d\\n", WEXITSTATUS(system("./app child")));
}
"""


@BOTH_MODES
def test_children_start_with_libc_patched(work, mode):
    build(work, STARTER)
    run = work.record(FTRACE_PATCH="*", FTRACE_MODE=mode)
    assert (run.stdout, run.stderr) == ("7 7 7 7\n", "")
    calls, info = work.calls("--module", "app"), work.report("--info")
    assert (calls["child"], calls["reap"]) == (4, 3)
    modules = [module["path"] for module in info["patched_modules"]]
    assert len(modules) == len(set(modules)) and "wrong parent" not in " ".join(info["warnings"])


def test_no_page_stays_writable_and_executable(work):
    maps = work.record("cat", "/proc/self/maps", FTRACE_PATCH="*").stdout
    assert "libftrace-patch.so" in maps and not re.search(r" .wx. ", maps)


def test_nothing_is_loaded_unless_it_is_asked_for(work):
    assert not re.search("patch\\.so|Zydis", work.record("cat", "/proc/self/maps").stdout)


def test_an_excluded_function_keeps_its_code(work):
    build(work, FIBONACCI.replace('"%ld\\n", fib(count + 14)',
                                  '"%x %x", *(int *)add, *(int *)fib'), "-fcf-protection=none")
    add, fib = work.run("./app").stdout.split()
    traced = work.record(FTRACE_PATCH=1, FTRACE_EXCLUDE="add").stdout.split()
    assert traced[0] == add and traced[1] != fib


# Names, languages and counts

def test_a_stripped_program_is_named_later(work):
    (work / "symbols").mkdir()
    shutil.copy(build(work, FIBONACCI, "-Wl,--build-id"), work / "symbols")
    work.run("strip", "app")
    work.record(FTRACE_PATCH=1)
    assert all(name.startswith("app+0x") for name in work.calls())
    assert work.calls("--symbols", "symbols") == {"main": 1, "fib": 1973, "add": 986}


SOURCES = {
    "gfortran": ("app.f90", """
recursive function fib(n) result(r)
  integer :: n, r
  r = n
  if (n > 1) r = fib(n - 1) + fib(n - 2)
end function
program app
  integer :: fib
  print '(i0)', fib(15)
end program
"""),
    "rustc": ("app.rs", """
fn fib(n: u32) -> u32 { if n < 2 { n } else { fib(n - 1) + fib(n - 2) } }
fn main() {
    let result = std::panic::catch_unwind(|| std::panic::resume_unwind(Box::new(0)));
    if result.is_err() { println!("{}", fib(15)); }
}
"""),
}


@pytest.mark.parametrize("compiler", SOURCES)
def test_other_languages(work, compiler):
    name, text = SOURCES[compiler]
    (work / name).write_text(text)
    work.run(require(compiler), name, "-o", "app")
    assert work.record(FTRACE_PATCH="*").stdout == "610\n"
    assert [calls for name, calls in work.calls().items() if re.search(r"\bfib", name)] == [1973]


def test_go_is_refused_and_runs_on(work):
    go = require("go")
    run = work.record(go, "version", FTRACE_PATCH=1)
    assert run.stdout == work.run(go, "version").stdout
    findings = work.report("--check", "--patch", go, status=1)["findings"]
    assert [finding["cause"] for finding in findings] == ["go"]
    is_dynamic = "INTERP" in work.run("readelf", "-l", go).stdout
    assert ("it is Go code" in run.stderr) == is_dynamic


SORTER = """
#include <algorithm>
#include <map>
#include <sstream>
#include <vector>
int main() {
    std::map<std::string, std::vector<int>> groups;
    for (int i = 0; i < 3000; i++) groups[std::to_string(i * 7919 % 101)].push_back(i * 31 % 997);
    for (auto &group : groups) std::stable_sort(group.second.begin(), group.second.end());
}
"""


def test_counts_equal_callgrinds(work):
    build(work, SORTER, "-fno-inline", compiler="g++")
    work.run(require("valgrind"), "--tool=callgrind", "--callgrind-out-file=counts",
             "--demangle=no", "--compress-strings=no", "--separate-recs=1", "./app")
    expected = Counter()
    for symbol, calls in re.findall(r"^cfn=(.*)\ncalls=(\d+)", (work / "counts").read_text(), re.M):
        expected[symbol] += int(calls)
    work.record(FTRACE_PATCH=1)
    found = {function["symbol"]: function["calls"]
             for function in work.report("--flat")["functions"]}
    own = set(re.findall(r" [tTW] (_Z.*|main)$", work.run("nm", "app").stdout, re.M))
    assert len(found) > 100
    assert sorted(found.values()) == sorted(expected[name] for name in own & set(expected))
    assert all(found[name] == expected[name] for name in set(found) & set(expected))
