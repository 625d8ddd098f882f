"""A plugin that looks its hooks up in a scope of its own is traced, or else named in a warning."""

import pytest

from harness import Workspace, all_paths

pytestmark = pytest.mark.recording

HOST = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>
void request(void) {}
int main(int argc, char **argv) {
    int flags = (strstr(argv[1], "lazy") ? RTLD_LAZY : RTLD_NOW) |
                (strstr(argv[1], "deep") ? RTLD_DEEPBIND : 0);
    void *plugin = strstr(argv[1], "apart") ? dlmopen(LM_ID_NEWLM, "./plugin.so", flags)
                                            : dlopen("./plugin.so", flags);
    ((void (*)(void (*)(void)))dlsym(plugin, "plugin_run"))(request);
    return strstr(argv[1], "close") ? dlclose(plugin) : 0;
}
"""

OWN_HOOKS = r"""
#include <stdio.h>
#define HOOK __attribute__((no_instrument_function, noinline))
HOOK void __cyg_profile_func_enter(void *function, void *site) { puts("own"); }
HOOK void __cyg_profile_func_exit(void *function, void *site) {}
"""

WHOLE = {"main": 1, "main;plugin_run": 1, "main;plugin_run;plugin_inner": 1,
         "main;plugin_run;plugin_inner;request": 1}


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("host")).compile(HOST)


def run_plugin(work, host, how, *flags):
    (work / "hooks.c").write_text(OWN_HOOKS)
    (work / "exports").write_text("{ global: plugin_run; local: *; };")
    work.compile("service_plugin.c", "-shared", "-fPIC", *flags, output="plugin.so")
    run = work.record(host, how)
    tree = work.report("--tree")
    return run, all_paths(tree), [text for text in tree["warnings"] if "plugin.so" in text]


@pytest.mark.parametrize("how, flags", [
    ("deep", []),
    ("deep lazy", []),
    ("deep close", ["-Wl,-z,now,-z,relro"]),
    ("deep lazy", ["-fno-plt", "-Wl,--hash-style=sysv"]),
    ("lazy close", []),
    ("lazy", ["hooks.c"]),
    ("now", ["-nostartfiles"]),
    ("deep", ["-Wl,-Ttext-segment=0x7ffffffff000000"]),  # so it is loaded lower than it was linked
])
def test_it_is_traced(work, host, how, flags):
    run, paths, warnings = run_plugin(work, host, how, *flags)
    assert (run.stdout, run.stderr, paths, warnings) == ("", "", WHOLE, [])


@pytest.mark.parametrize("how, flags", [
    ("apart", []),
    ("apart lazy close", []),
    ("deep", ["-nostartfiles"]),
    ("deep lazy close", ["-nostartfiles"]),
    ("now", ["hooks.c", "-Wl,-Bsymbolic"]),
    ("now", ["hooks.c", "-Wl,--version-script=exports"]),
    ("deep", ["hooks.c"]),
    ("deep lazy", ["hooks.c"]),
    ("deep lazy close", ["hooks.c"]),
])
def test_it_is_named(work, host, how, flags):
    run, paths, warnings = run_plugin(work, host, how, *flags)
    assert paths == {"main": 1, "main;request": 1} and len(warnings) == 1
    assert run.stdout == ("own\nown\n" if "hooks.c" in flags else "")


def test_without_a_trace_it_is_named_on_stderr(work):
    work.compile(HOST, instrument=False)
    work.compile("service_plugin.c", "-shared", "-fPIC", output="plugin.so")
    assert "plugin.so" in work.record("./app", "apart").stderr
    assert not (work / "trace.bin").exists()
