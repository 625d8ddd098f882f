"""Debug information is read however it is stored, or the report says what could not be read."""

import contextlib
import ctypes.util
import http.server
import re
import threading

import pytest

from harness import environment, require, unavailable

PROGRAM = """#include "shared.h"
static int first(struct shared *s) { return s->a - 1; }
int main(void) { return first(&(struct shared){1}) + in_header(); }
"""
HEADER = """struct shared { int a; long b, c, d; char *e, *f; double g, h; };
static int in_header(void) { return 0; }
"""
ID = "abcdef0123456789"


def build(work, *flags, **options):
    (work / "shared.h").write_text(HEADER)
    work.compile(PROGRAM, f"-Wl,--build-id=0x{ID}", *flags, **options)


def places(work, *arguments, **options):
    report = work.report(*arguments, **options)
    return {row["name"]: (row["file"], row["line"]) for row in report["functions"]}, \
        "\n".join(report["warnings"])


def right(work):
    return {"first": (str(work / "app.c"), 2), "main": (str(work / "app.c"), 3),
            "in_header": (str(work / "shared.h"), 2)}, ""


def section_offset(work, name):
    table = work.run("readelf", "-SW", "app").stdout
    return int(re.search(rf"{re.escape(name)} +\w+ +\w+ (\w+)", table)[1], 16)


def damage(work, section):
    with open(work / "app", "r+b") as file:
        file.seek(section_offset(work, section) + 24)
        file.write(b"\xff" * 24)


@pytest.mark.parametrize("packing", ["zlib", "zlib-gnu", "zstd"])
@pytest.mark.parametrize("separate", [False, True])
def test_compressed(work, packing, separate):
    build(work, "-g3")
    work.run("objcopy", f"--compress-debug-sections={packing}", "app")
    if separate:
        work.run("objcopy", "--only-keep-debug", "app", "app.debug")
        work.run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", "app")
    work.record()
    assert places(work) == right(work)


@pytest.mark.parametrize("packing", ["zlib", "zstd"])
def test_damaged_section_is_named(work, packing):
    build(work, f"-Wl,--compress-debug-sections={packing}")
    damage(work, ".debug_info")
    work.record()
    assert re.search(f"section .debug_info of .*app cannot be read: its {packing}", places(work)[1])


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
def test_split(work, compiler, version):
    build(work, "-gsplit-dwarf", version, compiler=compiler)
    work.record()
    assert places(work) == right(work)

    (unit,) = work.folder.glob("*.dwo")
    work.run(require("llvm-dwp"), unit, "-o", "app.dwp")
    unit.unlink()
    found, warnings = places(work)
    assert found == right(work)[0]
    assert warnings == "" or re.search(f"{unit.name} is missing.*app.dwp", warnings)

    (work / "app.dwp").unlink()
    assert f"{unit.name} is missing" in places(work)[1]


@pytest.mark.parametrize("form", [[], ["--dwarf-5"]])
def test_dwz(work, form):
    build(work)
    work.run("cp", "app", "twin")
    work.run(require("dwz"), *form, "-m", "common", "app", "twin")
    work.record()
    assert places(work) == right(work)

    (work / "store").mkdir()
    (work / "common").rename(work / "store/common")
    work.run("cp", "twin", "common")
    assert re.search("is in common .*dwz.*missing or of another build", places(work)[1])
    assert places(work, "--symbols", "store") == right(work)


def test_mini_debug_info(work):
    build(work)
    work.run("objcopy", "--only-keep-debug", "app", "full")
    work.run("objcopy", "-S", "-K", "main", "-K", "first", "-K", "in_header", "full", "mini")
    work.run(require("xz"), "mini")
    work.run("objcopy", "--strip-all", "--add-section", ".gnu_debugdata=mini.xz", "app")
    work.record()
    assert places(work) == ({name: ("", 0) for name in right(work)[0]}, "")
    damage(work, ".gnu_debugdata")
    assert ".gnu_debugdata" in places(work)[1]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
@pytest.mark.parametrize("spelling", ["../src/app.c", "{root}/src/app.c"])
def test_relative_folders(work, compiler, version, spelling):
    for folder in "src", "build", "elsewhere":
        (work / folder).mkdir()
    (work / "src/shared.h").write_text(HEADER)
    (work / "src/app.c").write_text(PROGRAM)
    work.run(require(compiler), version, "-finstrument-functions", "-o", "app",
             f"-ffile-prefix-map={work.folder}=.", spelling.format(root=work.folder),
             cwd=work / "build")
    work.record("build/app")
    for folder in work.folder, work / "elsewhere":
        found, _ = places(work, work / "trace.bin", cwd=folder)
        assert {(folder / file).resolve() for file, _ in found.values()} == {
            work / "src/app.c", work / "src/shared.h"}


@contextlib.contextmanager
def server(work, files):
    """Serves path to file on the loopback address. Yields the settings and the paths asked for."""
    if not ctypes.util.find_library("debuginfod"):
        unavailable("libdebuginfod1 is not installed")
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            body = (work / files[self.path]).read_bytes() if self.path in files else b""
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield {"env": environment(DEBUGINFOD_URLS=f"http://127.0.0.1:{listener.server_port}",
                                      DEBUGINFOD_CACHE_PATH=work / "cache", no_proxy="*")}, asked
        finally:
            listener.shutdown()


@pytest.mark.parametrize("kind, binary_stays", [("debuginfo", True), ("debuginfo", False),
                                                ("executable", False)])
def test_debuginfod(work, kind, binary_stays):
    build(work)
    work.run("objcopy", *["--only-keep-debug"] * (kind == "debuginfo"), "app", "served")
    work.run("strip", "app")
    work.record()
    if not binary_stays:
        (work / "app").unlink()
    with server(work, {f"/buildid/{ID}/{kind}": "served"}) as (settings, asked):
        assert "main" not in places(work)[0]
        assert places(work, **settings) == right(work)
        count = len(asked)
        assert places(work, **settings) == right(work)
        assert len(asked) == count  # from the cache


@pytest.mark.parametrize("served", [{}, {f"/buildid/{ID}/debuginfo": "other"}])
def test_debuginfod_without_the_right_file(work, served):
    build(work, "-s")
    work.compile(PROGRAM, "-Wl,--build-id", output="other")
    work.record()
    with server(work, served) as (settings, asked):
        found, warnings = places(work, **settings)
    assert asked and all(name.startswith("app+0x") for name in found)
    assert "No server in DEBUGINFOD_URLS" in warnings


def test_debuginfod_is_not_asked_for_what_is_here(work):
    build(work)
    work.record()
    with server(work, {}) as (settings, asked):
        assert places(work, **settings) == right(work)
    assert asked == []
