"""--check: each verdict is compared with what happens when the program really runs."""

import os
import shutil

import pytest

from harness import ARCHIVE, INSTRUMENT, SHIM, require, unavailable

PROGRAM = "int work(int n) { return n - 1; }\nint main(void) { return work(1); }\n"
LIBRARY = "int work(int n) { return n - 1; }\n"
CALLER = "int work(int);\nint main(void) { return work(1); }\n"
HOOKS = """
volatile int count;
#define HOOK __attribute__((no_instrument_function)) void
HOOK __cyg_profile_func_enter(void *function, void *site) { count++; }
HOOK __cyg_profile_func_exit(void *function, void *site) { count--; }
"""
LINK_ARCHIVE = ["-Wl,-u,__cyg_profile_func_enter", ARCHIVE, "-llz4"]
LINK_SHIM = [f"-L{SHIM.parent}", f"-Wl,-rpath,{SHIM.parent}", "-lftrace"]
USE_LIBRARY = ["-L.", "-lwork", "-Wl,-rpath,$ORIGIN"]


def check(work, *arguments, traced, **options):
    report = work.report("--check", *arguments, status=0 if traced else 1, **options)
    assert report["traced"] == traced
    return report


def causes(report, severity="problem"):
    findings = [finding for finding in report["findings"] if finding["severity"] == severity]
    assert all(finding["fix"] for finding in findings)
    return [finding["cause"] for finding in findings]


def check_and_run(work, traced, program="./app"):
    report = check(work, program, traced=traced)
    (work.record if report["needs_preload"] else work.run)(program, status=None)
    assert (work / "trace.bin").exists() == traced
    return report


def traced_files(report):
    return [os.path.basename(file["path"]) for file in report["files"] if file["traced"]]


def build_library(work, source=LIBRARY, *flags, **options):
    return work.compile(source, "-shared", "-fPIC", *flags, output="libwork.so", **options)


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", []), ("gcc", ["-no-pie"]), ("gcc", ["-fno-plt"]), ("gcc", ["-flto"]), ("clang", []),
])
def test_instrumented_program(work, compiler, flags):
    work.compile(PROGRAM, *flags, compiler=compiler)
    assert check_and_run(work, traced=True)["findings"] == []
    assert "LD_PRELOAD=libftrace.so ./app" in work.analyze("--check", "app").stdout


@pytest.mark.parametrize("flags", [[], ["-Wl,-u,__cyg_profile_func_enter"], LINK_SHIM])
def test_uninstrumented_program(work, flags):
    work.compile(PROGRAM, *flags, instrument=False)
    assert causes(check_and_run(work, traced=False)) == ["not-instrumented"]
    assert f"dd {INSTRUMENT}" in " ".join(work.analyze("--check", "app", status=1).stdout.split())


@pytest.mark.parametrize("flags, cause", [([], "not-instrumented"),
                                          (["-flto"], "flag-only-at-link")])
def test_flag_given_only_to_the_linker(work, flags, cause):
    work.compile(PROGRAM, "-c", *flags, output="app.o", instrument=False)
    work.run("gcc", "-g", INSTRUMENT, *flags, "app.o", "-o", "app")
    report = check_and_run(work, traced=False)
    assert causes(report) == [cause]
    assert "only to the linker" in report["findings"][0]["fix"]


def test_every_function_excluded(work):
    work.compile(PROGRAM, f"{INSTRUMENT}-exclude-file-list=app")
    assert causes(check_and_run(work, traced=False)) == ["all-excluded"]


def test_source_file_without_the_flag_is_named(work):
    work.compile(LIBRARY, "-c", output="plain.o", instrument=False)
    work.compile(CALLER, "plain.o")
    report = check_and_run(work, traced=True)
    assert causes(report, "note") == ["partly-instrumented"]
    assert "plain.o.c" in report["findings"][0]["message"]


@pytest.mark.parametrize("flags", [[], ["-s"], ["-static"]])
def test_program_with_its_own_hooks(work, flags):
    work.compile(PROGRAM + HOOKS, *flags)
    assert causes(check_and_run(work, traced=False)) == ["own-hooks"]


@pytest.mark.parametrize("compiler, body, cause", [
    ("gcc", "ret", "static"),
    ("gcc", "nop; " * 20 + "ret", "static"),
    ("x86_64-linux-gnu-gcc", "endbr64; push %rbp; mov %rsp, %rbp; pop %rbp; ret", "static"),
    ("x86_64-linux-gnu-gcc", "incl count(%rip); ret", "own-hooks"),
    ("x86_64-linux-gnu-gcc", "jmp __cyg_profile_func_exit", "own-hooks"),
    ("i686-linux-gnu-gcc", "endbr32; rep ret", "static"),
    ("i686-linux-gnu-gcc", "incl count; ret", "own-hooks"),
    ("aarch64-linux-gnu-gcc", "bti c; paciasp; autiasp; ret", "static"),
    ("aarch64-linux-gnu-gcc", "b __cyg_profile_func_exit", "own-hooks"),
])
def test_a_hook_is_empty_by_what_it_does_not_by_its_size(work, compiler, body, cause):
    hook = "__cyg_profile_func_enter"
    assembly = f'__asm__(".text; .globl {hook}; {hook}: {body}; .size {hook}, . - {hook}");\n'
    others = HOOKS.replace(hook, "unused")
    work.compile(PROGRAM + others + assembly, "-static", compiler=compiler)
    assert cause in causes(check(work, "app", traced=False))


def test_own_hooks_also_take_the_calls_of_libraries(work):
    build_library(work)
    work.compile(CALLER + HOOKS, *USE_LIBRARY, instrument=False)
    assert causes(check_and_run(work, traced=False)) == ["own-hooks"]


@pytest.mark.parametrize("flags, traced", [([], True), (["-Wl,-Bsymbolic"], False)])
def test_library_keeps_its_hooks_only_if_bound_to_them(work, flags, traced):
    build_library(work, LIBRARY + HOOKS, *flags)
    work.compile(CALLER, *USE_LIBRARY, instrument=False)
    assert causes(check_and_run(work, traced)) == ([] if traced else ["own-hooks"])


@pytest.mark.parametrize("flags", [["-static"], ["-static-pie"], ["-static", "-s"]])
def test_static_program(work, flags):
    work.compile(PROGRAM, *flags)
    report = check_and_run(work, traced=False)
    assert causes(report) == ["static"]
    assert "-lftrace" in report["findings"][0]["fix"]


@pytest.mark.parametrize("flags", [
    LINK_SHIM, LINK_ARCHIVE, ["-static", *LINK_ARCHIVE], ["-static", "-s", *LINK_ARCHIVE],
])
def test_linked_shim_needs_no_preloading(work, flags):
    work.compile(PROGRAM, *flags)
    assert not check_and_run(work, traced=True)["needs_preload"]


def test_linked_archive_without_instrumented_code(work):
    work.compile(PROGRAM, "-static", *LINK_ARCHIVE, instrument=False)
    assert causes(check_and_run(work, traced=False)) == ["not-instrumented"]


def test_shim_linked_behind_glibc(work):
    build_library(work, LIBRARY, *LINK_SHIM)
    work.compile(CALLER, *USE_LIBRARY)
    work.run("./app")
    assert work.calls()["work"] == 1
    (work / "trace.bin").unlink()
    assert causes(check_and_run(work, traced=True), "warning") == ["empty-hooks-first"]


def test_instrumented_library_of_a_plain_program(work):
    build_library(work)
    work.compile(CALLER, *USE_LIBRARY, instrument=False)
    (work / "bin").mkdir()
    (work / "bin/link").symlink_to(work / "app")
    assert traced_files(check_and_run(work, traced=True, program="bin/link")) == ["libwork.so"]
    assert traced_files(check(work, "libwork.so", traced=True)) == ["libwork.so"]


def test_missing_library(work):
    build_library(work)
    work.compile(CALLER, "-L.", "-lwork")
    assert causes(check_and_run(work, traced=False)) == ["missing-library"]
    found = check(work, "app", traced=True, LD_LIBRARY_PATH=work.folder)
    assert traced_files(found) == ["app", "libwork.so"]


@pytest.mark.parametrize("flag", ["-Wl,--no-as-needed", "-Wl,--audit=./libwork.so",
                                  "-Wl,--dynamic-linker=./loader"])
def test_none_of_its_code_runs(work, flag):
    leave_mark = ('#include <fcntl.h>\n'
                  '__attribute__((constructor)) void mark() { creat("ran", 0600); }\n')
    build_library(work, leave_mark + LIBRARY)
    work.compile(leave_mark + PROGRAM, "-static", output="loader")
    work.compile(leave_mark + CALLER, flag, *USE_LIBRARY)
    check(work, "app", traced=True)
    assert not (work / "ran").exists()


def test_setuid_program(user_work):
    program = user_work.compile(PROGRAM)
    program.chmod(0o4755)
    user_work.require_setuid()
    changes_user = os.geteuid() == 0  # root owns it, and nobody runs it
    report = check_and_run(user_work, traced=not changes_user)
    assert causes(report, "problem" if changes_user else "warning") == ["setuid"]


def test_setuid_program_with_the_shim_linked_in(user_work):
    user_work.compile(PROGRAM, *LINK_ARCHIVE).chmod(0o4755)
    assert causes(check_and_run(user_work, traced=True)) == []


@pytest.mark.parametrize("compiler, machine", [("i686-linux-gnu-gcc", "32-bit x86"),
                                               ("aarch64-linux-gnu-gcc", "64-bit ARM")])
def test_other_architecture(work, compiler, machine):
    if os.uname().machine != "x86_64":
        unavailable("the cross compilers are those of x86-64")
    work.compile(PROGRAM, compiler=compiler)
    report = check(work, "app", traced=False)
    assert causes(report) == ["wrong-architecture"]
    assert machine in report["findings"][0]["message"]


def test_stripped_program(work):
    work.compile(PROGRAM)
    (work / "keep").mkdir()
    shutil.copy(work / "app", work / "keep")
    work.run("strip", "app")
    assert causes(check_and_run(work, traced=True), "warning") == ["stripped"]
    assert check(work, "app", "--symbols", "keep", traced=True)["findings"] == []


def test_address_sanitizer(work):
    work.compile(PROGRAM, "-fsanitize=address")
    assert causes(check_and_run(work, traced=True), "note") == ["address-sanitizer"]


def test_address_sanitizer_with_its_own_options(work):
    options = '__attribute__((no_instrument_function)) const char *__asan_default_options(void)'
    work.compile(PROGRAM + options + '{ return ""; }\n', "-fsanitize=address")
    assert "does not come first" in work.record(status=1, ASAN_OPTIONS="").stderr
    assert causes(check(work, "app", traced=True), "warning") == ["address-sanitizer"]
    work.record(ASAN_OPTIONS="verify_asan_link_order=0:detect_leaks=0")
    assert work.calls()["work"] == 1


@pytest.mark.parametrize("compiler, flags", [("gcc", []), ("gcc", ["-flto"]), ("clang", ["-flto"])])
def test_objects_and_archives(work, compiler, flags):
    work.compile(LIBRARY, "-c", *flags, output="with.o", compiler=compiler)
    work.compile(CALLER, "-c", *flags, output="without.o", compiler=compiler, instrument=False)
    check(work, "with.o", traced=True)
    assert causes(check(work, "without.o", traced=False)) == ["not-instrumented"]
    for name, mode in ("whole.a", "rcS"), ("thin.a", "rcST"):
        work.run("ar", mode, name, "without.o")
        assert causes(check(work, name, traced=False)) == ["not-instrumented"]
        work.run("ar", mode, name, "with.o")
        assert [file["traced"] for file in check(work, name, traced=True)["files"]] == [False, True]


def test_scripts(work):
    work.compile(PROGRAM)
    for name, first_line in ("shell", "#!/bin/sh\r"), ("own", "#! /usr/bin/env -S app"):
        (work / name).write_text(first_line + "\n")
    assert causes(check(work, "shell", traced=False)) == ["script"]
    assert traced_files(check(work, "own", traced=True, PATH=work.folder)) == ["app"]


def test_program_on_path(work):
    assert check(work, "sh", traced=False)["path"] == require("sh")


def test_unreadable_input(work):
    os.mkfifo(work / "fifo")
    (work / "empty").touch()
    (work / "text").write_text("hello\n")
    (work / "cut").write_bytes(work.compile(PROGRAM).read_bytes()[:3000])
    for name, cause in [("./absent", "No such file"), ("absent", "PATH"), ("./fifo", "regular"),
                        ("./", "regular"), ("empty", "empty"), ("./text", "not a program"),
                        ("./cut", "truncated")]:
        assert cause in work.analyze("--check", name, status=2).stderr
    assert "takes one program" in work.analyze("--check", status=2).stderr


def test_run_explains_an_empty_recording(work):
    work.compile(PROGRAM, "-static")
    assert "linked statically" in work.analyze("--run", "--", "./app", status=1).stderr
