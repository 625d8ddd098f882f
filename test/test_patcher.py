"""The patcher: reading .eh_frame, moving entries, unwinding, modules and the cache."""

import os
import re
import shutil
import stat
from collections import Counter, namedtuple
from pathlib import Path

import pytest

from harness import ROOT, SHIM, require, unavailable
from patcher_entries import LEFT, MACROS, MOVED

pytestmark = [pytest.mark.recording, pytest.mark.usefixtures("patcher")]

LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
FLAGS = ["-O2", "-D_GNU_SOURCE", f"-I{ROOT / 'preload'}", f"-I{ROOT / 'include'}"]
READER = [ROOT / "preload/names/eh_frame.c", ROOT / "preload/names/eh_rows.c"]

Module = namedtuple("Module", "refusal patched left")
Outcome = namedtuple("Outcome", "stdout stderr modules calls")


def build(work, source, *flags, output="app", **options):
    return work.compile(source, *FLAGS, *flags, output=output, instrument=False, **options)


def build_library(work, source, *flags, output="libf.so"):
    return build(work, source, "-shared", "-fPIC", *flags, output=output)


def assemble(work, code, *flags):
    (work / "f.s").write_text(MACROS + code + "\n")
    work.run("gcc", "-shared", "-nostdlib", "f.s", "-o", "libf.so", *flags)
    return work / "libf.so"


def system_library(pattern):
    return max(LIBRARIES.glob(pattern), default=None) or unavailable(f"{pattern} is not installed")


@pytest.fixture(scope="module")
def patcher_offset(module_work):
    """Where in the shim its pointer to the patcher is: see programs/patcher/find_patcher.h."""
    return re.search(r"^(\w+) b patcher$", module_work.run("nm", SHIM).stdout, re.M)[1]


@pytest.fixture(scope="module")
def call(module_work):
    return build(module_work, "patcher/call.c", output="call")


@pytest.fixture
def patched(work):
    def run(*command, modules="1", through=(), **settings):
        (work / "trace.bin").unlink(missing_ok=True)
        done = work.run(*through, "env", f"LD_PRELOAD={SHIM}", *command, FTRACE_PATCH=modules,
                        **settings)
        if not (work / "trace.bin").exists():
            return Outcome(done.stdout, done.stderr, {}, Counter())
        found = {Path(module["path"]).name:
                 Module(module["refusal"], module["patched_functions"], module["reasons"])
                 for module in work.report("--info")["patched_modules"]}
        return Outcome(done.stdout, done.stderr, found, +work.calls())
    return run


# The reader

def rows_by_readelf(work, library):
    """(start, end, CFA, where the return address is) for each row, in print_rows.c's terms."""
    registers = "rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15".split()
    text = work.run("readelf", "-wN", "--debug-dump=frames-interp", library).stdout
    first_rows, rows = {}, []
    for entry in text.split("\n\n"):
        head, *lines = re.sub(r" \(\w+\)", "", entry).strip().splitlines() or [""]
        table = [dict(zip(lines[0].split(), line.split())) for line in lines[1:]]
        if " CIE" in head:
            first_rows[head.split()[0]] = table[-1:]
        elif found := re.search(r"FDE cie=(\w+) pc=(\w+)\.\.(\w+)", head):
            table = table or [{**first_rows[found[1]][0], "LOC": found[2]}]
            for row, after in zip(table, [*table[1:], {"LOC": found[3]}]):
                cfa = re.sub(r"^r\w+", lambda name: str(registers.index(name[0])), row["CFA"])
                start, end = int(row["LOC"], 16), min(int(after["LOC"], 16), int(found[3], 16))
                if start < end:
                    rows.append((start, end, cfa, {"c-8": "1", "u": "2"}.get(row["ra"], "0")))
    return sorted(rows)


@pytest.mark.parametrize("pattern", ["libc.so.6", "libstdc++.so.6"])
def test_reader_agrees_with_readelf(work, pattern):
    library = system_library(pattern)
    lines = work.run(build(work, "patcher/print_rows.c", *READER), library).stdout.splitlines()
    rows = [(int(start, 16), int(end, 16), *rule) for start, end, *rule in map(str.split, lines)]
    assert len(rows) > 10_000
    assert rows == rows_by_readelf(work, library)


@pytest.mark.parametrize("flags", [[], ["-no-pie", "-Wl,-z,max-page-size=0x200000"]],
                         ids=["contiguous", "with_gaps"])
def test_reader_finds_the_frames_of_running_code(work, flags):
    app = build(work, "patcher/realigned.c", *READER, "-fomit-frame-pointer", *flags)
    assert work.run(app).stdout.splitlines() == ["sp right", "fp right", "*fp right"]


# Entries

@pytest.mark.parametrize("name", MOVED | LEFT)
def test_entry(work, patched, call, name):
    entry = (MOVED | LEFT)[name]
    library = assemble(work, entry.code)
    outcome = patched(call, library, *["step"] * entry.unwinds, modules="libf.so")
    assert outcome.stdout.splitlines() == [str(result) for result in entry.results]
    assert outcome.modules["libf.so"].left == {why: count for why, count in entry.left.items()
                                               if why != "no_entry"}
    assert sum(outcome.calls.values()) == entry.calls * (1 + entry.unwinds)


@pytest.fixture(scope="module")
def check_mover(module_work):
    return build(module_work, "patcher/check_mover.c", *READER, "-lZydis", output="check_mover")


@pytest.mark.parametrize("pattern", ["libc.so.6", "libstdc++.so.6", "libcrypto.so.*",
                                     "libbfd-*-system.so", "libLLVM*.so.*"])
def test_every_function_of_a_library_is_moved_right(patched, check_mover, patcher_offset, pattern):
    library = system_library(pattern)
    outcome = patched(check_mover, patcher_offset, library, modules=library.name,
                      FTRACE_MODE="summary")
    module = outcome.modules[library.resolve().name]
    *faults, checked = outcome.stdout.splitlines()
    assert faults == []
    assert int(checked) == module.patched + module.left.get("reads_return", 0)
    left = sum(module.left.values())
    assert module.patched > 1000 and left < module.patched * 0.02


FIBONACCI = """
#include <stdio.h>
__attribute__((noinline)) long add(long a, long b) { __asm__ volatile(""); return a + b; }
__attribute__((noinline)) long fib(int n) { return n < 2 ? n : add(fib(n - 1), fib(n - 2)); }
int main(int count, char **arguments) { printf("%ld\\n", fib(count + 14)); }
"""


@pytest.mark.parametrize("command", [
    "gcc -O0", "gcc -O3 -flto", "gcc -O2 -no-pie -fno-pie", "gcc -O2 -pg", "gcc -O2 -pg -mfentry",
    "gcc -O2 -fcf-protection", "gcc -O2 -fpatchable-function-entry=7,2", "gcc -O2 -fuse-ld=gold",
    "gcc -O2 -fsplit-stack", "gcc -O2 -mfunction-return=thunk -fcf-protection=none",
    "gcc -O2 -Wl,-z,pack-relative-relocs", "clang -O2 -fuse-ld=lld"])
def test_calls_are_counted_however_the_program_was_built(work, patched, command):
    compiler, *flags = command.split()
    if "-fuse-ld=" in command:
        require("ld." + command.split("=")[-1])
    app = build(work, FIBONACCI, *flags, compiler=compiler)
    outcome = patched(app, modules="*")
    assert outcome.stdout == "610\n"
    assert outcome.calls["add"] == 986
    assert outcome.calls["fib"] == 1973


def test_an_excluded_function_is_not_patched(work, patched):
    app = build(work, FIBONACCI)
    outcome = patched(app, FTRACE_EXCLUDE="add")
    assert outcome.modules["app"].left["excluded"] == 1
    assert sorted(outcome.calls.values()) == [1, 1973]


# Unwinding

@pytest.mark.parametrize("flags", [[], ["-static-libgcc", "-static-libstdc++"]],
                         ids=["shared", "static"])
def test_libgcc_unwinds_through_patched_frames(work, patched, flags):
    app = build(work, "patcher/unwinding.cpp", *flags, compiler="g++")
    # glibc cancels with the shared libgcc, which a static one cannot work with.
    cancels = [] if flags else ["cancel 3", "asynchronous 90"]
    outcome = patched(app, *cancels[:1], modules="*")
    assert outcome.stdout.splitlines() == ["throw 3", "longjmp 0", *cancels]
    assert outcome.calls["call_first"] == 1


@pytest.mark.parametrize("name", ["libunwind.so.1", "libunwind.so.8"], ids=["llvm", "nongnu"])
def test_libunwind_unwinds_through_patched_frames(work, patched, name):
    unwinder = system_library(name)
    app = build(work, "patcher/unwinding.cpp", "-Wl,--no-as-needed", unwinder, compiler="g++")
    assert patched(app, modules="*").stdout.splitlines() == ["throw 3", "longjmp 0"]


def test_libgcc_still_unwinds_beside_the_nongnu_libunwind(work, patched):
    beside = ["-Wl,--no-as-needed", "-lgcc_s", system_library("libunwind.so.8")]
    app = build(work, "patcher/unwinding.cpp", *beside, compiler="g++")
    assert patched(app, "cancel", modules="*").stdout.splitlines() == [
        "throw 3", "longjmp 0", "cancel 3", "asynchronous 90"]
    stepper = build(work, "patcher/call.c", *beside)
    library = assemble(work, MOVED["call"].code)
    assert patched(stepper, library, "step", modules="libf.so").stdout.split() == ["1", "3", "11"]


def test_a_personality_routine_gets_the_true_frame(work, patched):
    """LuaJIT's finds the interpreter's state that way."""
    app = build(work, "patcher/own_personality.c")
    outcome = patched(app)
    assert (outcome.stdout, outcome.calls["thrower"]) == ("0\n", 1)


def test_gdb_sees_through_stubs(work):
    app = build(work, "#include <stdlib.h>\n"
                "void inner(void) { abort(); }\nvoid outer(void) { inner(); }\n"
                "int main(void) { outer(); }\n", "-O0")
    stdout = work.run(require("gdb"), "-nx", "-batch", "-ex", "set startup-with-shell off",
                      "-ex", f"set environment LD_PRELOAD={SHIM}", "-ex", "run", "-ex", "bt", app,
                      FTRACE_PATCH="app").stdout
    names = re.findall(r"^#\d+ .*? in (\w+)", stdout, re.M)
    assert names[-5:] == ["inner", "ftrace_return_stub", "outer", "ftrace_return_stub", "main"]


# Modules

PLUGIN = """
static long total;
__attribute__((noipa)) void add(long n) { total += n; }
__attribute__((constructor)) static void start(void) { add(10); add(10); }
long f(long n) { add(n); return total; }
"""


def test_a_library_is_patched_before_its_constructor(work, patched, call):
    library = build_library(work, PLUGIN)
    outcome = patched(call, library, modules="libf.so")
    assert outcome.calls["add"] == 5


def test_a_library_linked_for_another_address_is_patched(work, patched, call):
    library = build_library(work, PLUGIN, "-Wl,-Ttext-segment=0x10000000")
    outcome = patched(call, library, modules="libf.so")
    assert outcome.calls["add"] == 5


def test_a_library_in_another_namespace_is_patched(work, patched):
    build_library(work, PLUGIN)
    app = build(work, "#include <dlfcn.h>\nint main(void) {\n"
                'return !dlmopen(LM_ID_NEWLM, "./libf.so", RTLD_NOW); }')
    assert patched(app, modules="*").calls["add"] == 2


@pytest.mark.parametrize("moves", [[], ["moves"]], ids=["same_address", "new_addresses"])
def test_endless_reloading_stays_bounded(work, patched, moves):
    library = build_library(work, PLUGIN)
    outcome = patched(build(work, "patcher/reload.c"), library, *moves, modules="libf.so")
    assert outcome.stdout == f"{300 * 21} 0\n"
    assert outcome.calls["add"] == 300 * 3


@pytest.mark.parametrize("modules", ["libf.so", "*"])
def test_dlopen_by_tail_call_keeps_its_run_path(work, patched, call, modules):
    (work / "own").mkdir()
    build_library(work, PLUGIN, output="own/libhidden.so")
    library = build_library(work, """#include <dlfcn.h>
        __attribute__((noipa)) void *load(const char *name) { return dlopen(name, RTLD_NOW); }
        long f(long n) { return load("libhidden.so") != 0; }""", "-Wl,-rpath,$ORIGIN/own")
    outcome = patched(call, library, modules=modules)
    assert outcome.stdout.split() == ["1", "1", "1"]
    assert outcome.calls["load"] == 3


@pytest.mark.parametrize("refusal, code, flags", [
    ("hooks", "fn g; jmp __cyg_profile_func_enter@plt; end g", []),
    ("go", '.section .note.go.buildid, "a", @note; .long 4, 4, 4; .ascii "Go\\0\\0id00"', []),
    ("managed", "fn caml_program; ret; end caml_program", []),
    ("text-relocations", ".quad f", ["-Wl,-z,notext"]),
    ("no-unwind-tables", "", ["-Wl,--no-eh-frame-hdr"])])
def test_a_module_is_refused(work, patched, call, refusal, code, flags):
    library = assemble(work, "fn f; lea 1(%rdi), %rax; nop; ret; end f;" + code, *flags)
    outcome = patched(call, library, modules="libf.so")
    assert outcome.modules["libf.so"] == Module(refusal, 0, {})
    assert (outcome.stdout.split(), outcome.calls) == (["1", "2", "6"], {})
    warnings = " ".join(work.report("--flat")["warnings"])
    assert ("libf.so was not patched" in warnings) == (refusal != "hooks")
    check = work.report("--check", "--patch", library, status=int(refusal != "hooks"))
    assert refusal in [finding["cause"] for finding in check["findings"]]


def test_code_that_may_not_be_written_is_left_alone(work, patched):
    forbid = build(work, "#include <sys/prctl.h>\n#include <unistd.h>\n"
                   "int main(int count, char **words) { enum { SET_MDWE = 65 };\n"
                   "return prctl(SET_MDWE, 1, 0, 0, 0) || execvp(words[1], words + 1); }",
                   output="forbid")
    if work.run(forbid, "true", status=None).returncode:
        unavailable("this kernel cannot forbid writable code")
    outcome = patched(build(work, FIBONACCI), through=[forbid])
    assert (outcome.stdout, outcome.calls) == ("610\n", {})
    assert "does not allow code to be made writable" in outcome.stderr


def test_a_program_is_patched_before_its_preinit_functions_start_threads(work, patched):
    app = build(work, FIBONACCI + """#include <pthread.h>
        #include <unistd.h>
        static void start(void) { pthread_t id; pthread_create(&id, 0, (void *)pause, 0); }
        __attribute__((section(".preinit_array"), used)) static void (*first)(void) = start;""")
    outcome = patched(app)
    assert (outcome.stdout, outcome.calls["start"], outcome.calls["fib"]) == ("610\n", 1, 1973)


def test_the_heap_can_still_grow(work, patched):
    app = build(work, "#include <unistd.h>\n"
                "int main(void) { return sbrk(512 << 20) == (void *)-1; }", "-no-pie")
    assert patched(app).modules["app"].patched > 0


def test_a_full_stub_table_says_so(work, patched, patcher_offset):
    outcome = patched(build(work, "patcher/fill_stubs.c"), patcher_offset)
    assert outcome.stdout == f"{2 ** 20 - 1} 1\n"
    assert "table of return stubs is full" in outcome.stderr and outcome.calls["late"] == 2
    assert "counted but not timed" in " ".join(work.report("--flat")["warnings"])


# The cache

@pytest.fixture
def cached(work, patched, call):
    """Runs a library that is large enough to be cached, and says whether its plan was."""
    many = "".join(f"fn g{n}; lea {n}(%rdi), %rax; nop; ret; end g{n}\n" for n in range(1500))
    library = assemble(work, many + MOVED["short_loop_to_start"].code, "-Wl,--build-id")

    def plans():
        return {plan: plan.lstat().st_ino for plan in work.folder.glob("cache/plans/*.plan")}

    def run(left={}):
        before = plans()
        outcome = patched(call, library, modules="libf.so", FTRACE_CACHE=work / "cache/plans")
        module = outcome.modules["libf.so"]
        assert (outcome.stdout.split(), sum(outcome.calls.values())) == (["-1", "0", "0"], 3)
        assert (module.patched + sum(left.values()), module.left) == (1502, left)
        return plans() == before

    assert not run()
    return run


@pytest.mark.parametrize("settings, place", [
    ({"FTRACE_CACHE": ""}, "home/.cache/ftrace"), ({"FTRACE_CACHE": "0"}, None)])
def test_the_default_cache_is_in_the_home_folder(work, patched, cached, call, settings, place):
    patched(call, "./libf.so", modules="libf.so", HOME=work / "home", XDG_CACHE_HOME="", **settings)
    folders = [plan.parent for plan in work.folder.glob("home/**/*.plan")]
    assert folders == ([work / place] if place else [])


def test_a_plan_is_cached_privately(work, cached):
    assert cached()
    [plan] = (work / "cache/plans").iterdir()
    assert stat.S_IMODE(plan.stat().st_mode) == 0o600


@pytest.mark.parametrize("harm", [
    lambda plan: plan.write_bytes(plan.read_bytes()[:-1]),
    lambda plan: plan.write_bytes(plan.read_bytes()[:999] + b"\xff" + plan.read_bytes()[1000:]),
    lambda plan: plan.chmod(0o666),
    lambda plan: plan.symlink_to(shutil.move(plan, plan.parent.parent / "moved")),
], ids=["cut", "changed", "shared", "link"])
def test_a_doubtful_plan_is_made_anew(work, cached, harm):
    harm(*(work / "cache/plans").iterdir())
    assert not cached()
    assert cached()


def test_a_plan_does_not_outlive_its_code(work, cached):
    library = work / "libf.so"
    g1 = bytes.fromhex("488d4701 90 c3")
    library.write_bytes(library.read_bytes().replace(g1, b"\xcc" + g1[1:]))
    assert not cached(left={"breakpoint": 1})


def test_the_cache_drops_its_oldest_plans(work, cached):
    folder = work / "cache/plans"
    [plan] = folder.iterdir()
    plan.unlink()
    for age, name in enumerate(["aa.plan", "bb.plan", "notes"]):
        (folder / name).touch(0o600)
        os.truncate(folder / name, 40 << 20)
        os.utime(folder / name, (1000 - age, 1000 - age))
    assert not cached()
    assert {file.name for file in folder.iterdir()} == {plan.name, "aa.plan", "notes"}
