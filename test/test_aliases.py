"""An address with several symbols shows the name that the source defined, says which others it has
and answers to all of them. No two functions look alike."""

import platform

import pytest

from harness import MODES, require, unavailable

TWINS = """
static volatile int count;
__attribute__((noinline)) static void on_open(void) { count++; }
__attribute__((noinline)) static void on_shut(void) { count++; }
int main(void) { on_open(); on_shut(); on_shut(); }
"""
ALIASED = """
static volatile int count;
__attribute__((noinline)) STORAGE void the_definition(void) { count++; }
void a(void) __attribute__((alias("the_definition")));
void zebra(void) __attribute__((alias("the_definition")));
void b(void) __attribute__((weak, alias("the_definition")));
int main(void) { a(); zebra(); b(); }
"""
VIRTUAL_BASE = """
static volatile int count;
struct Root {};
struct Middle : virtual Root { Middle() { count = 1; } virtual ~Middle() { count = 2; } };
struct Leaf : Middle {};
int main() { Middle *middle = new Middle; delete middle; Leaf leaf; }
"""


def rows(work, *arguments):
    return {row["name"]: row for row in work.report(*arguments)["functions"]}


def labels(work, *arguments):
    """The last column of the text of --flat."""
    table = work.analyze("--all", *arguments).stdout.split("\n\n")[1].splitlines()
    return sorted(line[table[0].index("function"):] for line in table[1:])


@pytest.mark.parametrize("linker, flags", [("gold", []), ("gold", ["-Dstatic="]), ("lld", [])])
def test_folded_functions_have_both_names_and_the_line_of_the_first(work, linker, flags):
    require(f"ld.{linker}")
    work.compile(TWINS, "-O2", "-ffunction-sections", f"-fuse-ld={linker}", "-Wl,--icf=all", *flags)
    work.record()
    (row,) = (row for row in rows(work).values() if row["name"] != "main")
    assert sorted([row["name"], *row["aliases"]]) == ["on_open", "on_shut"]
    assert (row["calls"], row["line"]) == (3, {"on_open": 3, "on_shut": 4}[row["name"]])
    label = f"{row['name']} [also {row['aliases'][0]}]"
    for arguments in ["--flat"], ["--tree", "--all"], ["--export", "speedscope"]:
        assert label in work.analyze(*arguments).stdout


@pytest.mark.parametrize("flags", ["-DSTORAGE=", "-DSTORAGE=static -g0"])
@pytest.mark.parametrize("strip", [False, True])
def test_alias_shows_the_definition(work, flags, strip):
    work.compile(ALIASED, *flags.split(), output="whole")
    work.run("objcopy", *["--strip-all"] * strip, "whole", "app")
    work.record()
    row = rows(work, "--symbols", ".")["the_definition"]
    assert (row["calls"], sorted(row["aliases"])) == (3, ["a", "b", "zebra"])


@pytest.mark.parametrize("mode", MODES)
def test_every_name_works_as_a_pattern(work, mode):
    work.compile(ALIASED, "-DSTORAGE=")
    for name in "the_definition", "zebra", "b":
        work.record(FTRACE_MODE=mode, FTRACE_EXCLUDE=name)
        assert work.calls() == {"main": 1}
        work.record(FTRACE_MODE=mode, FTRACE_FOCUS=name)
        assert work.calls() == {"the_definition": 3}
        work.record(FTRACE_MODE=mode)
        assert work.calls("--hide", name) == {"main": 1}


def test_saved_profile_keeps_the_choice_and_the_aliases(work):
    work.compile(ALIASED, "-DSTORAGE=")
    work.record()
    work.analyze("--export", "profile", "-o", "saved")
    (work / "app").unlink()
    assert labels(work, "saved") == ["main", "the_definition [also a and 2 more]"]
    assert work.calls("saved", "--hide", "zebra") == {"main": 1}


def test_library_function_has_its_public_name(work):
    work.compile("""
        int __lib_take(void) { return 0; }
        int take(void) __attribute__((weak, alias("__lib_take")));
        int __GI___lib_take(void) __attribute__((visibility("hidden"), alias("__lib_take")));
        int main(void) { return take(); }
    """)
    work.record()
    assert labels(work) == ["main", "take"]
    assert sorted(rows(work)["take"]["aliases"]) == ["__lib_take"]


@pytest.mark.parametrize("strip, mark", [([], "V1"), (["-s"], "old version")])
def test_versions_of_one_name(work, strip, mark):
    (work / "versions").write_text("V1 { global: get; local: *; }; V2 { global: get; } V1;\n")
    work.compile("""
        __attribute__((symver("get@V1"))) int __get_1(void) { return 1; }
        __attribute__((symver("get@@V2"))) int __get_2(void) { return 2; }
    """, "-shared", "-fPIC", "-Wl,--version-script=versions", *strip, output="libv.so")
    work.compile("""
        int get(void), old(void);
        __asm__(".symver old, get@V1");
        int main(void) { return get() + old() - 3; }
    """, "-L.", "-lv", "-Wl,-rpath,$ORIGIN")
    work.record()
    assert labels(work) == ["get", f"get [{mark}]", "main"]


@pytest.mark.parametrize("compiler, flags", [("gcc", ""), ("gcc", "-fno-pie -no-pie"),
                                             ("gcc", "-fuse-ld=gold"), ("gcc", "-fuse-ld=lld"),
                                             ("gcc", "-fuse-ld=mold"), ("clang", "")])
def test_function_built_for_several_processors(work, compiler, flags):
    require(flags.replace("-fuse-ld=", "ld.") if "-fuse-ld" in flags else "ld")
    work.compile("""
        static volatile int count;
        __attribute__((target_clones("avx2", "sse4.2", "default"))) int blend(void) {
            return count;
        }
        int main(void) { return blend() + blend(); }
    """, *flags.split(), compiler=compiler)
    work.record()
    assert work.calls() == {"main": 1, "blend": 2}
    work.record(FTRACE_EXCLUDE="blend")
    assert work.calls() == {"main": 1}


def test_constructor_variants(work):
    work.compile(VIRTUAL_BASE, "-O0", compiler="g++")
    work.record()
    assert [label for label in labels(work) if label.startswith("Middle")] == [
        "Middle::Middle", "Middle::Middle [base]", "Middle::~Middle", "Middle::~Middle [base]",
        "Middle::~Middle [deleting]"]
    assert "Middle::Middle() [base]" in labels(work, "--full-names")


def test_namesakes_in_files_modules_and_builds(work):
    for folder in "one", "two":
        (work / folder).mkdir()
        (work / folder / "util.c").write_text(
            f"static void helper(void) {{}}\nvoid {folder}(void) {{ helper(); }}\n")
    main = "void one(void), two(void);\nint main(void) { one(); two(); }\n"
    for output, trace, flag in ("app", "a", "-O0"), ("app", "b", "-O1"), ("other", "c", "-O1"):
        work.compile(main, "one/util.c", "two/util.c", flag, output=output)
        work.record(f"./{output}", FTRACE_OUTPUT=trace)
    assert labels(work, "a") == ["helper [#1]", "helper [#2]", "main", "one", "two"]
    assert {"main [app]", "main [other]"} < set(labels(work, "a", "c"))
    for extra in [], ["--full-names"]:
        assert len(set(labels(work, "a", "b", "c", *extra))) == 15
    compared = work.analyze("--diff", "a", "c", "--all", status=None).stdout
    assert " main" in compared and "main [" not in compared
    assert work.calls("a", "c", "--hide", "main [other]")["main"] == 1


def test_no_name_stays_mangled(work):
    work.compile("""
        int first() { return 0; }
        static int start = first();
        int area(int) asm("_D6shapes4areaFiZi");
        int area(int side) { return side; }
        int main() { return area(start); }
    """, "-O0", compiler="g++")
    work.record()
    assert {"shapes.area(int)", "_GLOBAL__sub_I_first()"} < set(work.calls())
    assert "shapes.area(int)" not in work.calls("--hide", "shapes.area")


@pytest.mark.parametrize("flags", [[], ["-flto"]])
def test_what_gcc_folds_and_specialises_in_patched_code(work, flags):
    if platform.machine() != "x86_64":
        unavailable("the patcher is for x86-64")
    work.compile("""
        int count;
        __attribute__((noinline)) static void on_open(void) { count += count * 3 + 1; }
        __attribute__((noinline)) static void on_shut(void) { count += count * 3 + 1; }
        __attribute__((noinline)) static int scale(int by, int unused) { return count++ * by; }
        int main(void) { on_open(); on_shut(); on_shut(); return !(scale(7, 1) + scale(7, 2)); }
    """, "-O2", *flags, instrument=False)
    work.record(FTRACE_PATCH=1)
    assert labels(work) == ["main", "on_open [also on_shut]", "scale"]
    assert work.calls() == {"main": 1, "on_open": 3, "scale": 2}
    work.record(FTRACE_PATCH=1, FTRACE_EXCLUDE="on_shut,scale")
    assert work.calls() == {"main": 1}
