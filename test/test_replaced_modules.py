"""A module that is replaced or deleted once it is loaded keeps the names of what really ran."""

import pytest

from harness import require

PLUGIN = """
static volatile int count;
__attribute__((noinline)) static void NAME(void) { count++; }
void plugin_run(void) { NAME(); NAME(); }
"""
# For each PATH COMMAND: loads the plugin, runs the shell command, calls the plugin and unloads it.
HOST = """
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>
int main(int argc, char **argv) {
    for (int i = 1; i < argc; i += 2) {
        if (*argv[i] == '-') {
            if (*argv[i + 1] == '/' ? chdir(argv[i + 1] + 1) : system(argv[i + 1]))
                return 1;
            continue;
        }
        void *plugin = dlopen(argv[i], RTLD_NOW);
        if (!plugin || system(argv[i + 1]))
            return 1;
        ((void (*)(void))dlsym(plugin, "plugin_run"))();
        dlclose(plugin);
    }
}
"""
BUILD_IDS = pytest.mark.parametrize("build_id", ["-Wl,--build-id", "-Wl,--build-id=none"])


def build(work, *flags):
    """The two plugins differ only in one name, of the same length."""
    work.compile(HOST, instrument=False)
    for name in "real", "next":
        work.compile(PLUGIN, f"-DNAME={name}", "-shared", "-fPIC", *flags, output="plugin.so")
        (work / "plugin.so").rename(work / f"{name}.so")
    work.run("cp", "real.so", "plugin.so")


def rows(work):
    report = work.report()
    assert report["warnings"] == []
    return sorted((row["name"], row["calls"], row["module"]) for row in report["functions"])


@BUILD_IDS
@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
def test_library(user_work, linker, build_id):
    work = user_work
    require(f"ld.{linker}")
    build(work, f"-fuse-ld={linker}", build_id)
    for path, command in [("./plugin.so", "cp next.so new && mv new plugin.so"),
                          (work / "plugin.so", "cp -p next.so new && mv new plugin.so"),
                          (work / "plugin.so", "mv plugin.so old && cp next.so plugin.so"),
                          ("./plugin.so", "rm plugin.so")]:
        work.run("cp", "real.so", "plugin.so")
        work.record("./app", path, command)
        assert rows(work) == [("plugin_run", 1, "plugin.so"), ("real", 2, "plugin.so")], command


def test_library_reinstalled_unchanged_keeps_its_lines(work):
    build(work, "-Wl,--build-id")
    work.record("./app", "./plugin.so", "mv real.so plugin.so")
    assert {row["name"]: row["line"] for row in work.report()["functions"]} == {
        "real": 3, "plugin_run": 4}


@BUILD_IDS
@pytest.mark.parametrize("first, between, second", [
    ("rm plugin.so", "cp next.so plugin.so", "rm plugin.so"),
    ("true", "cp next.so plugin.so", "true"),
    ("mkdir sub && cp next.so sub/plugin.so && touch -r plugin.so sub/plugin.so", "/sub", "true"),
])
def test_two_libraries_under_one_name(work, build_id, first, between, second):
    build(work, build_id)
    work.record("./app", "./plugin.so", first, "-", between, "./plugin.so", second)
    assert work.calls() == {"plugin_run": 2, "real": 2, "next": 2}


@BUILD_IDS
def test_executable(work, build_id):
    program = """
        #include <stdio.h>
        static void NAME(void) {}
        __attribute__((no_instrument_function)) int main(void) { rename("next", "app"); NAME(); }
    """
    work.compile(program, "-DNAME=next", build_id, output="next")
    work.compile(program, "-DNAME=real", build_id)
    work.record()
    assert rows(work) == [("real", 1, "app")]


@pytest.mark.parametrize("hash_style", ["gnu", "sysv"])
@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_library_without_sections_has_its_exported_names(work, linker, hash_style):
    require(f"ld.{linker}")
    build(work, f"-fuse-ld={linker}", f"-Wl,--hash-style={hash_style},--build-id")
    with open(work / "plugin.so", "r+b") as file:
        file.seek(60)  # e_shnum and e_shstrndx
        file.write(bytes(4))
    work.record("./app", "./plugin.so", "mv next.so plugin.so")
    first, second = sorted(work.calls())
    assert first.startswith("plugin.so+0x") and second == "plugin_run"


def test_build_id_among_notes_of_another_alignment(work):
    """mold 2 ends a segment of 8-byte notes with the build id, whose size is no multiple of 8."""
    (work / "notes.s").write_text("""
        .section .note.mixed, "a", @note
        .balign 8
        .long 4, 4, 0x1234; .asciz "GNU"; .long 0
        .long 4, 8, 3; .asciz "GNU"; .byte 1, 2, 3, 4, 5, 6, 7, 8
        .section .note.GNU-stack, "", @progbits
    """)
    work.compile("static void inner(void) {}\nint main(void) { inner(); }", "notes.s",
                 "-Wl,--build-id=none")
    work.record()
    assert work.calls() == {"main": 1, "inner": 1}
    assert bytes(range(1, 9)).hex() in work.analyze("--info", "--format", "json").stdout


def test_deleted_library_under_a_filter_that_kills_for_mremap(work):
    build(work, "-Wl,--build-id=none")
    work.compile("""
        #include <linux/filter.h>
        #include <linux/seccomp.h>
        #include <sys/prctl.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        int main(int argc, char **argv) {
            struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                          BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mremap, 0, 1),
                                          BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
                                          BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
            return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
                   prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) ||
                   execv(argv[1], argv + 1);
        }
    """, output="confine", instrument=False)
    work.record("./confine", "./app", "./plugin.so", "mv next.so plugin.so")
    first, second = sorted(work.calls())
    assert first.startswith("plugin.so+0x") and second == "plugin_run"
    assert "was replaced while the program ran" in work.report()["warnings"][0]
