"""FTRACE_LIBCALLS: calls that leave a traced module, in every layout that a linker makes."""

import re
import shlex
from collections import Counter
from pathlib import Path

import pytest

from attaching import changed_code, leftovers
from harness import MODES, PROGRAMS, Workspace, all_paths, calls_by_name, require
from test_attach import SERVER, ask, may_attach, record_request, running  # noqa: F401
from test_cases import build as build_case

pytestmark = [pytest.mark.recording, pytest.mark.usefixtures("patcher")]

PATCHED = {"FTRACE_LIBCALLS": 1, "FTRACE_PATCH": 1}
SHARED = ["-shared", "-fPIC", "-O2"]
NO_PIE = "-fno-pie -no-pie"

LAYOUTS = [
    "gcc -Wl,-z,lazy",
    "gcc -Wl,-z,now -fcf-protection -Wl,-z,ibtplt",
    "gcc -fno-plt",
    f"gcc {NO_PIE}",
    "gcc -fuse-ld=lld",
    f"gcc -fuse-ld=mold {NO_PIE}",
    "clang -fno-plt",
    "gcc -finstrument-functions",
]

# From reading caller.c.
PATHS = {
    "main;loop;malloc": 100, "main;loop;free": 100, "main;tail;bump": 1,
    "main;visit": 1, "main;visit;visitor": 2, "main;visit;visitor;bump": 2,
    "main;addresses;bump": 100, "main;addresses;bump_inside": 1,
    "main;addresses;compare;dlsym": 1,
    "main;names;strlen": 3, "main;names;chosen": 3, "main;names;age": 6, "main;names;time": 3,
    "main;names;memcpy": 1, "main;names;memmove": 1, "main;names;close": 1,
    "main;values;halve": 3, "main;values;add_up": 3, "main;values;next_own": 3,
    "main;callers;who_calls": 1, "main;callers;backtrace": 1, "main;callers;dlopen": 1,
    "main;jumps;_setjmp": 3, "main;jumps;visit;leap;longjmp": 3, "main;jumps;swapcontext": 3,
    "main;jumps;vfork": 1, "main;jumps;wait": 1, "main;puts": 1,
}


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    work = Workspace(tmp_path_factory.mktemp("libraries"))
    work.compile("libcalls/library.c", *SHARED, "-D_GNU_SOURCE", "-fno-inline",
                 f"-Wl,--version-script={PROGRAMS}/libcalls/library.map",
                 output="libcallee.so", instrument=False)
    work.compile("int replaced(void) { return 2; }\n", *SHARED, output="libfirst.so",
                 instrument=False)
    work.compile("#include <unistd.h>\n__attribute__((constructor)) void begin(void) "
                 "{ getuid(); getuid(); getgid(); }", *SHARED, output="libplugin.so",
                 instrument=False)
    return work.folder


def build(work, libraries, layout):
    compiler, *flags = layout.split()
    for linker in re.findall(r"-fuse-ld=(\w+)", layout):
        require(f"ld.{linker}")
    return work.compile("libcalls/caller.c", "-O2", "-D_GNU_SOURCE", "-fno-builtin",
                        "-U_FORTIFY_SOURCE", *flags, f"-L{libraries}", f"-Wl,-rpath,{libraries}",
                        "-lfirst", "-lcallee", compiler=compiler, instrument=False)


@pytest.fixture(scope="module")
def caller(tmp_path_factory, libraries):
    return build(Workspace(tmp_path_factory.mktemp("caller")), libraries, LAYOUTS[0])


def record(work, program, **settings):
    run = work.record(program, **PATCHED | settings)
    assert (run.stdout, run.stderr) == ("ok\n", "")
    tree = work.report("--tree")
    assert "wrong parent" not in " ".join(tree["warnings"])
    return all_paths(tree)


def expected_of(paths):
    return {path: paths.get(path) for path in PATHS}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout(work, libraries, layout):
    program = build(work, libraries, layout)
    paths = record(work, program, FTRACE_PATCH=int("instrument" not in layout))
    assert expected_of(paths) == PATHS
    assert not [path for path in paths
                if re.search("bump_inside;|__cyg|__libc_start|missing|getuid", path)]
    modules = {row["name"]: row["module"] for row in work.report("--flat")["functions"]}
    assert [modules[name] for name in ("replaced", "chosen", "close", "time")] == [
        "libfirst.so", "libcallee.so", "libc.so.6", "libc.so.6"]


@pytest.mark.parametrize("mode", MODES[1:])
def test_modes(work, caller, mode):
    assert expected_of(record(work, caller, FTRACE_MODE=mode)) == PATHS


def test_nothing_unless_asked(work, caller):
    assert "main;puts" not in record(work, caller, FTRACE_LIBCALLS=0)
    (work / "trace.bin").unlink()
    work.record(caller, FTRACE_LIBCALLS=1)
    assert not (work / "trace.bin").exists()
    assert "ignoring FTRACE_LIBCALLS: expected 0 or 1" in work.record(
        caller, FTRACE_LIBCALLS="malloc").stderr


def test_call_into_a_traced_module_counts_once(work, caller):
    paths = record(work, caller, FTRACE_PATCH="1,libcallee.so,libplugin.so")
    assert paths["main;addresses;bump"] == 100
    assert paths["main;addresses;bump_inside;bump"] == 1
    assert paths["main;values;next_own;__tls_get_addr"] == 3
    assert [calls for path, calls in paths.items() if path.endswith("begin;getuid")] == [2]
    assert not [path for path in paths if "bump;bump" in path]

    paths = record(work, caller, FTRACE_PATCH="*", FTRACE_EXCLUDE="backtrace")
    assert [calls for path, calls in paths.items() if re.search("loop;(malloc;)*malloc$", path)] \
        == [100]


def test_filters_take_the_called_name(work, caller):
    paths = record(work, caller, FTRACE_EXCLUDE="strlen,free,visit")
    assert paths["main;visitor;bump"] == 2 and paths["main;loop;malloc"] == 100
    assert not [path for path in paths if re.search("strlen|free|visit$", path)]
    assert record(work, caller, FTRACE_FOCUS="strlen") == {"strlen": 3}


def test_reports(work, caller):
    """The option alone patches a program that has no hooks."""
    run = work.analyze("--run", "--libcalls", "--callers", "malloc", "--", caller)
    assert "loop" in run.stdout and "library calls" in run.stdout
    assert "counted but not timed" in run.stderr
    work.analyze("--export", "profile", "-o", "saved")
    for source in "trace.bin", "saved":
        info = work.report(source, "--info")
        assert info["libcall_modules"] == 1
        assert info["untimed_libcalls"] == ("_setjmp, backtrace, dlopen, dlsym, getcontext, "
                                            "longjmp, swapcontext, vfork, who_calls")
        assert info["escaping_libcalls"] == "bump"
        assert work.calls(source)["strlen"] == 3


def test_arguments_of_library_calls(work, caller):
    record(work, caller, FTRACE_ARGS="malloc,strlen")
    for function, values in ("malloc", range(1, 101)), ("strlen", ["abc"]):
        rows = work.report("--values", function)["values"]
        assert {row["value"] for row in rows} >= set(values)


def test_option_patches_nothing_where_there_are_hooks(work):
    work.compile('#include <stdio.h>\nint main(void) { fflush(stdout); }')
    tree = work.report("--run", "--libcalls", "--tree", "--", "env", "./app")
    assert all_paths(tree) == {"main": 1, "main;fflush": 1}


def test_no_compiler_flag_is_suggested_for_a_library_function(work):
    work.compile("""
        #include <stdlib.h>
        int main(void) {
            for (int i = 0; i < 2000; i++) i += labs(0);
            for (volatile int i = 0; i < 50000000; i++) {}
        }""", "-O0", "-fno-builtin")
    work.record(FTRACE_LIBCALLS=1)
    advice = work.analyze("--suggest").stdout
    assert "labs" in advice and "list=labs" not in advice


def test_exceptions_pass_through(work):
    work.compile(r"""
        #include <cstdlib>
        #include <stdexcept>
        #include <string>
        static int cleaned;
        struct Guard { ~Guard() { cleaned += atoi("1"); } };
        extern "C" int order(const void *, const void *) { Guard one; throw std::range_error(""); }
        int main() {
            int pair[2] = {}, caught = 0;
            for (int i = 0; i < 3; i++)
                try { qsort(pair, 2, sizeof *pair, order); } catch (std::exception &) { caught++; }
            return caught != 3 || cleaned != 3;
        }""", "-O0", compiler="g++", instrument=False)
    work.record(**PATCHED)
    tree = work.report("--tree")
    paths = all_paths(tree)
    assert "wrong parent" not in " ".join(tree["warnings"])
    assert [paths[f"main;{path}"] for path in (
        "qsort;order;__cxa_throw", "qsort;order;Guard::~Guard();atoi", "__cxa_begin_catch")] \
        == [3, 3, 3]


def test_plugins_come_and_go_and_children_inherit(work):
    """Both plugins have a helper of one name, and may get the same addresses."""
    for name in "one", "two":
        work.compile(f"int helper(void) {{ return '{name[0]}'; }}\n", *SHARED,
                     output=f"lib{name}.so", instrument=False)
        work.compile("int helper(void);\nint run(void) { return helper() + helper(); }", *SHARED,
                     "-L.", f"-l{name}", "-Wl,-rpath,$ORIGIN", output=f"{name}.so")
    work.compile(r"""
        #include <dlfcn.h>
        #include <sys/wait.h>
        #include <unistd.h>
        int use(void *plugin) { return ((int (*)(void))dlsym(plugin, "run"))() / 2; }
        int main(void) {
            void *kept = dlopen("./one.so", RTLD_LAZY);
            for (int i = 0; i < 3; i++) {
                void *plugin = dlopen("./two.so", RTLD_LAZY);
                if (use(plugin) != 't' || dlclose(plugin) || use(kept) != 'o') return 1;
            }
            if (fork() == 0) _exit(use(kept));
            return wait(0) < 0;
        }""")
    work.record(FTRACE_LIBCALLS=1)
    assert {row["module"]: row["calls"] for row in work.report("--flat")["functions"]
            if row["name"] == "helper"} == {"libone.so": 8, "libtwo.so": 6}


@pytest.mark.parametrize("name", [
    "exception_inlined", "exception_in_local_plugin", "fork_in_handler",
    pytest.param("full_thread_stack", marks=pytest.mark.xfail(
        reason="a first call needs more than the 768 bytes left"))])
def test_case_is_unharmed(work, name):
    spec = build_case(work, name, "clang", "-O2 -finstrument-functions")
    run = work.record(*shlex.split(spec["run"]), status=spec["exit"], FTRACE_LIBCALLS=1)
    assert run.stdout == spec["stdout"]
    flat = work.report("--flat")
    assert spec["calls"].items() <= calls_by_name(flat).items()
    assert spec.get("may_guess") or "wrong parent" not in " ".join(flat["warnings"])


@pytest.mark.parametrize("command", [
    ["perl", "-e", "my %h; $h{$_ % 9}++ for 1..999; eval { die 1 } for 1..9; print %h + 0, $@"],
    ["bash", "-c", "f() { (($1)) && f $(($1 - 1)) || return 0; }; f 20; echo $(echo a | tr a b)"],
], ids=lambda command: command[0])
def test_stock_program_is_unharmed(work, command):
    require(command[0])
    assert work.record(*command, **PATCHED).stdout == work.run(*command).stdout
    assert work.calls()["__longjmp_chk"] >= 1


BUSY = r"""
#include <stdlib.h>
#include <string.h>
#include <time.h>
static char text[1 << 20];
int main(int argc, char **argv) {
    memset(text, 'a', sizeof text - 1);
    volatile size_t sum = 0;
    while (clock() < CLOCKS_PER_SEC / 8)
        for (int i = 0; i < 100; i++)
            sum += strlen(text + atoi(argv[1]) + i);
}
"""


def test_samples_make_no_second_row(work):
    work.compile(BUSY, "-fno-builtin", instrument=False)
    work.record("./app", 0, **PATCHED, FTRACE_SAMPLE=4000)
    rows = work.report("--flat")["functions"]
    assert [row["name"] for row in rows if "strlen" in row["name"]] == ["strlen"]
    assert sum(row["self_ns"] for row in rows if row["name"] == "strlen") > 50_000_000


def test_budget_drops_a_busy_library_function(work):
    work.compile(BUSY, "-fno-builtin", instrument=False)
    work.record("./app", 1030000, **PATCHED, FTRACE_OVERHEAD="5%")
    rows = {row["name"]: row for row in work.report("--flat")["functions"]}
    assert rows["memset"]["calls_complete"] and not rows["strlen"]["calls_complete"]
    assert rows["strlen"]["self_ns"] > 10_000_000


def calls_out_by_callgrind(work, program, *arguments):
    """How often each function of another module is called from the program's own code."""
    work.run(require("valgrind"), "--tool=callgrind", "--callgrind-out-file=counts",
             "--demangle=no", "--compress-strings=no", "--separate-recs=1", program, *arguments,
             LD_BIND_NOW=1, LC_ALL="C")
    calls, module, callee_module, callee = Counter(), None, None, None
    for key, value in re.findall(r"^(c?ob|cfn|calls)=(\S+)", (work / "counts").read_text(), re.M):
        if key == "calls":
            if module == str(program) and callee_module not in (None, module):
                calls[callee] += int(value)
            callee_module = None
        module = value if key == "ob" else module
        callee_module = value if key == "cob" else callee_module
        callee = value if key == "cfn" else callee
    return calls


def test_counts_of_sort_equal_callgrinds(work):
    """callgrind names the code that an indirect function has chosen, so only numbers compare."""
    sort = Path(require("sort")).resolve()
    (work / "lines").write_text("".join(f"{n * 7919 % 1009}\n" for n in range(1000)))
    arguments = "--parallel=1", "-S", "1M", "lines"
    expected = calls_out_by_callgrind(work, sort, *arguments)
    work.record(sort, *arguments, **PATCHED, LC_ALL="C")
    calls = Counter({row["name"]: row["calls"] for row in work.report("--flat")["functions"]
                     if row["module"] != "sort"})
    calls["memmove"] += calls.pop("memcpy", 0)  # both choose the same code
    found = calls.values()
    assert max(found) > 5000
    assert sorted(count for count in found if count > 5) == \
        sorted(count for count in expected.values() if count > 5)


def test_rust_calls_a_register_that_it_loaded_from_the_got(work):
    (work / "app.rs").write_text("""
        extern "C" { fn getppid() -> i32; fn getuid() -> u32; }
        #[inline(never)] fn ask(rounds: usize) {
            let _to_drop = std::hint::black_box(vec![0u8; 9]);
            for i in 0..rounds { unsafe { getppid(); } if i % 2 == 0 { unsafe { getuid(); } } }
        }
        fn main() { ask(std::hint::black_box(50)); }""")
    work.run(require("rustc"), "-O", "app.rs")
    work.record(**PATCHED)
    calls = work.calls()
    assert (calls["getppid"], calls["getuid"]) == (50, 25)


@pytest.mark.parametrize("flags", [[], ["-fno-plt"]])
def test_attach_and_restore(work, may_attach, flags):  # noqa: F811
    source = SERVER.replace("total += 3;", "fileno(stdin);")
    with running(work, work.compile(source, "-O2", *flags, instrument=False)) as process:
        for _ in range(2):
            paths = all_paths(record_request(work, process, 10, "--libcalls"))
            assert paths["main;serve;handle;leaf;fileno"] == 11
            assert paths["main;serve;handle;fail;longjmp"] == paths["main;serve;puts"] == 1
            assert changed_code(process.pid) == 0 and not leftovers(process.pid)
            ask(process, 10)
