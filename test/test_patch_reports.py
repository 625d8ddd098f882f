"""What the analyzer says of patching: --patch, --info, warnings, comparisons and --check."""

import shutil

import pytest

from harness import PATCHER, SHIM, require
from test_check import causes, check
from test_patcher import FIBONACCI, assemble, build, build_library

pytestmark = pytest.mark.usefixtures("patcher")

CALLER = "long f(long);\nint main(void) { return f(1) != 2; }"
F = "fn f; lea 1(%rdi), %rax; nop; ret; end f;"


def warnings(work, *arguments):
    return " ".join(work.report(*arguments)["warnings"])


def patched_modules(info):
    return {module["path"].split("/")[-1]: module for module in info["patched_modules"]}


def test_info_counts_each_module_once_and_profiles_keep_it(work):
    assemble(work, F + "fn g; lea 2(%rdi), %rax; nop; ret; end g; fn h; nop; int3; .nops 8; end h")
    build(work, CALLER, "./libf.so")
    work.record("sh", "-c", "./app; ./app", FTRACE_PATCH="libf.so", FTRACE_EXCLUDE="g")
    work.analyze("--export", "profile", "-o", "saved")
    for source in ["trace.bin"], ["saved"], ["saved", "trace.bin"]:
        info = work.report(*source, "--info")
        assert (info["patched_functions"], info["unpatched_functions"]) == (1, 2)
        assert patched_modules(info)["libf.so"]["reasons"] == {"excluded": 1, "breakpoint": 1}
        assert "libf.so: 1 patched, 2 left alone (" in work.analyze(*source, "--info").stdout
        assert "(trace mode, patched, " in work.analyze(*source).stdout


def test_a_hooked_recording_says_nothing_of_patching(work):
    work.compile(FIBONACCI)
    work.record()
    assert work.report("--info")["patched_functions"] == 0
    assert "atched" not in work.analyze("--info").stdout.replace(str(work.folder), "")


def test_a_glob_that_matched_nothing_is_named(work):
    build_library(work, "long f(long n) { return n + 1; }\n")
    build(work, '#include <dlfcn.h>\nint main(void) { return !dlopen("./libf.so", RTLD_NOW); }')
    work.record(FTRACE_PATCH="1,libf.*,libq*")
    assert "'libq*' in FTRACE_PATCH matched no" in warnings(work) and "libf" not in warnings(work)


@pytest.mark.parametrize("count, warns", [(9, False), (10, True)])
def test_many_functions_left_alone_are_warned_of(work, count, warns):
    assemble(work, F + "".join(f"fn g{n}; nop; int3; .nops 8; end g{n};" for n in range(count)))
    build(work, CALLER, "./libf.so")
    work.record(FTRACE_PATCH="*")
    assert (f"{count} of the {count + 1} functions of" in warnings(work)) == warns
    assert "open frames" not in warnings(work)


def test_a_mere_launcher_is_pointed_out(work):
    build(work, "#include <unistd.h>\nint main(void) { return usleep(20000); }")
    assert "--patch='*'" in warnings(work, "--run", "--patch", "./app")
    assert warnings(work, "--run", "--patch=*", "./app") == ""


def test_the_option_never_takes_the_next_word(work):
    build(work, FIBONACCI)
    assert "1,973" in work.analyze("--run", "--patch", "./app").stdout
    assert "--patch=GLOBS" in work.analyze("--run", "--patch", "*", "--", "./app", status=2).stderr
    assert "needs globs" in work.analyze("--run", "--patch=", "./app", status=2).stderr
    assert "goes with" in work.analyze("--patch", status=2).stderr
    verdict = work.report("--compare", "--runs", "1", "--patch", "./app", "./app", status=None)
    assert [(row["base_calls"], row["head_calls"]) for row in verdict["functions"]
            if row["name"] == "fib"] == [(1973, 1973)]


def test_top_follows_a_patched_program(work):
    build(work, FIBONACCI)
    text = work.analyze("--run", "--top", "--patch", "./app").stdout
    assert "(trace mode, patched, " in text and "1,973" in text


def test_patched_and_hooked_runs_are_not_judged(work):
    build(work, FIBONACCI)
    work.compile(FIBONACCI, output="hooked")
    work.record(FTRACE_PATCH=1, FTRACE_OUTPUT="base.bin")
    work.record("./hooked")
    work.analyze("base.bin", "--export", "profile", "-o", "base")
    verdict = work.report("--diff", "base", "trace.bin", status=3)
    assert "One run is patched and another hooked" in " ".join(verdict["warnings"])


def test_suggest_offers_no_compiler_flags(work):
    build(work, FIBONACCI.replace("+ 14", "+ 27"))
    text = work.analyze("--run", "--patch", "--suggest", "./app").stdout
    assert "fib" in text and "-finstrument" not in text and "hooks" not in text


# --check

def patched_files(report):
    return {file["path"].split("/")[-1] for file in report["files"] if file["patched"]}


@pytest.mark.parametrize("globs", ["1", "*", "libf.*", "./lib?.so", " app ,libc.so*", "@list"])
def test_check_names_what_a_run_patches(work, globs):
    (work / "list").write_text("\ufeff1 # the program\r\n\r\nlibf.so\r\n")
    assemble(work, F)
    build(work, CALLER, "./libf.so")
    report = check(work, f"--patch={globs}", "./app", traced=True)
    assert not (work / "trace.bin").exists() and causes(report) == []
    work.record(FTRACE_PATCH=globs)
    assert patched_files(report) == set(patched_modules(work.report("--info")))


def test_a_program_without_hooks_is_offered_the_option_first(work):
    build(work, FIBONACCI)
    for arguments in ["--check", "./app"], ["--run", "./app"]:
        run = work.analyze(*arguments, status=1)
        assert "Fix: Trace it as it is, with --patch" in run.stdout + run.stderr
    assert "FTRACE_PATCH=1 LD_PRELOAD" in work.analyze("--check", "--patch", "./app").stdout


@pytest.mark.parametrize("flags, option, cause", [
    (["-static"], "--patch", "static"), ([], "--patch=libq*", "no-match"),
    (["-Wl,--no-eh-frame-hdr"], "--patch", "no-unwind-tables")])
def test_check_says_why_nothing_would_be_patched(work, flags, option, cause):
    build(work, FIBONACCI, *flags)
    report = check(work, option, "./app", traced=False)
    assert cause in causes(report)
    run = work.analyze("--run", option, "./app", status=1)
    assert report["findings"][0]["message"] in run.stderr


def test_check_finds_functions_without_unwind_entries(work):
    build(work, FIBONACCI, "-fno-asynchronous-unwind-tables")
    assert causes(check(work, "--patch", "./app", traced=True), "warning") == ["no-unwind-tables"]


def test_check_leaves_hooks_to_themselves(work):
    work.compile(FIBONACCI)
    report = check(work, "--patch", "./app", traced=True)
    assert (causes(report, "note"), patched_files(report)) == (["hooks"], set())


def test_check_knows_other_processors(work):
    build(work, FIBONACCI, compiler=require("aarch64-linux-gnu-gcc"))
    assert "not-x86-64" in causes(check(work, "--patch", "./app", traced=False))
    assert "--patch" not in work.analyze("--check", "./app", status=1).stdout


def test_a_missing_patcher_is_named(work):
    build(work, FIBONACCI)
    for folder in "preload", "analyzer/cli":
        (work / folder).mkdir(parents=True)
    work.shim = shutil.copy(SHIM, work / "preload")
    work.analyzer = shutil.copy(work.analyzer, work / "analyzer/cli")
    assert causes(check(work, "--patch", "./app", traced=False)) == ["no-patcher"]
    run = work.record(FTRACE_PATCH=1)
    assert run.stdout == "610\n" and "Install ftrace's patcher" in run.stderr
    shutil.copy(PATCHER, work / "preload")
    check(work, "--patch", "./app", traced=True)
    work.record(FTRACE_PATCH=1)
    assert work.calls()["fib"] == 1973
