"""--args: each value is the one that the source passes, or unknown."""

import re

import pytest

from harness import all_paths, calls_by_name, require_patcher

HOOKS = "-finstrument-functions"
POINTER = object()


@pytest.fixture(autouse=True)
def patcher():
    require_patcher()


def recorded(document):
    """Function to its calls, each as (arguments by name, result). Pointers become POINTER."""
    def plain(value):
        return POINTER if re.fullmatch(r"0x[0-9a-f]{6,}", str(value)) else value

    calls = {}
    for call in document["calls"]:
        arguments = {argument["name"]: plain(argument["value"]) for argument in call["args"]}
        name = re.search(r"(\w+)(<.*>)?(\[abi:\w+\])?(\(|$)", call["name"])[1]
        calls.setdefault(name, []).append((arguments, plain(call["result"])))
    return calls


def run(work, args, *options, program=("./app",)):
    work.analyze("--run", "--args", args, *options, "--", *program)
    return work.report("--replay")


def letters(*values):
    return dict(zip("abcdefghi", values))


C_CALLS = {
    "integers": [(letters(-3, 65535, -100000, 2**64 - 1, -2**63, True), 1 - 2**63)],
    "reals": [({"x": 0.1, "n": 7, "y": -2.5e-300}, 0.2)],
    "paint": [({"from": "BLUE", "to": "GREEN"}, "GREEN"), ({"from": "RED", "to": 77}, 77)],
    "stacked": [(letters(1, 2, 3, 4, 5, 6, -7, "eight", 9000000000), -7)],
    "floods": [(letters(1, 2, 3, 4, 5, 6, 7, 8, 9.5) | {"n": 10}, 55.5)],
    "after_structures": [({"m": None, "a": 3, "l": None, "x": 6.5, "p": None, "q": None, "b": 11},
                          14)],
    "returns_large": [({"a": 12, "b": 13}, None)],
    "after_long_double": [(letters(1, 2, 3, 4, 5, 6, 7) | {"wide": None, "h": 9}, None)],
    "variadic": [({"format": "%f", "count": 1}, 1)],
    "text": [({"string": string}, "fine") for string in
             ['a "b"\n\033[2J<é>', "", None, None, None, None, "x" * 256, "xxxxx"]],
    "serve": [({"request": POINTER}, None), ({"request": "0x0"}, None)],
    "tail_caller": [({"n": 4}, 15)],
    "tail_callee": [({"n": 5}, 15)],
    "private_sum": [({"a": 1, "b": 2}, 3), ({"a": 3, "b": 4}, 7)],
}

# An optimiser may leave these without some values, but never without the last.
C_CALLS_AT_RISK = {
    "rewritten": [({"unused": 99, "fixed": 17, "pointer": POINTER, "last": 21}, 22),
                  ({"unused": 98, "fixed": 17, "pointer": POINTER, "last": 22}, 23)],
    "ignores_first": [({"ignored": 31, "used": 32}, 32)],
    "overwrites": [({"a": 51, "b": 52}, 52)],
}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", ["-O0", "-O2", f"-O0 {HOOKS}", f"-O2 {HOOKS}"])
def test_c_values(work, compiler, flags):
    work.compile("values.c", *flags.split(), compiler=compiler, instrument=False)
    calls = recorded(run(work, "*"))
    assert {name: calls[name] for name in C_CALLS} == C_CALLS
    for name, expected in C_CALLS_AT_RISK.items():
        if "-O0" in flags:
            assert calls[name] == expected
        for (arguments, result), (true, true_result) in zip(calls[name], expected, strict=True):
            assert list(arguments) == list(true) and result in (None, true_result)
            assert all(value in (None, true[key]) for key, value in arguments.items()), name
            assert list(arguments.values())[-1] is not None, name


@pytest.mark.parametrize("compiler, flags", [
    ("g++", "-O2"), ("g++", f"-O0 {HOOKS}"), ("clang++", "-O0"), ("clang++", "-O2")])
def test_cxx_values(work, compiler, flags):
    work.compile("values.cpp", "-std=c++17", *flags.split(), compiler=compiler, instrument=False)
    calls = recorded(run(work, "shop::*,Till::ring(id, this->owner, cents, size)"))
    assert calls["ring"] == [({"id": 3, "this->owner": "Ada", "cents": 250, "size": "large"}, 453)]
    assert calls["receipt"] == [({"this": POINTER, "line": 4}, "Ada4")]
    assert calls["by_reference"] == [({"key": "nul\0inside", "n": 5}, 15)]
    assert calls["by_value"] == [({"key": "longer than the buffer inside a string", "n": 6}, 44)]
    assert calls["view"] == [({"a": 1, "key": "key", "b": 2}, "ey")]
    assert calls["half_used"] in ([({"key": "half"}, 4000)], [({"key": None}, 4000)])
    assert calls["after_classes"] == [
        ({"arg1": None, "a": 1, "counted": None, "owned": None, "b": 4}, None)]
    assert calls["pack"][0][1] == 6
    assert calls["throws"] == [({"n": 2}, None), ({"n": 1}, 1)]


@pytest.mark.parametrize("compiler, source, asked, values", [
    ("gcc", "values.c", "serve:request->id", [7, None]),
    ("gcc", "values.c", "paint:to", ["GREEN", 77]),
    ("g++", "values.cpp", "shop::throws(int):n", [1, 2]),
])
def test_values_of_a_run_need_no_args(work, compiler, source, asked, values):
    work.compile(source, "-O2", compiler=compiler, instrument=False)
    work.analyze("--run", "--values", asked, "--", "./app")
    groups = work.report("--values", asked)["values"]
    assert {group["value"]: group["calls"] for group in groups} == dict.fromkeys(values, 1)


def test_members(work):
    work.compile("values.c", "-O2", instrument=False)
    document = run(work, "serve(request->id, request->urgent, request->level, request->method, "
                   "request->next->id, (char *)request->body, request->nothing), "
                   "after_structures(m.weight, m.count, l.words[1], p.second, q.first)")
    calls = recorded(document)
    assert [list(arguments.values()) for arguments, _ in calls["serve"]] == [
        [7, 1, -3, "POST", 8, "hello", None], [None] * 7]
    assert calls["after_structures"] == [
        ({"m.weight": 1.5, "m.count": 2, "l.words[1]": 5, "p.second": 8, "q.first": 9}, 14)]
    assert ["no member 'nothing'" in warning for warning in document["warnings"]] == [True]


@pytest.mark.parametrize("flags, options", [([HOOKS], []), ([], ["--patch"])])
def test_the_tree_is_as_without_values(work, flags, options):
    work.compile("values.c", "-O2", *flags, instrument=False)
    work.analyze("--run", *options, "--", "./app")
    plain = work.report("--tree")
    assert recorded(run(work, "*", *options))["paint"] == C_CALLS["paint"]
    valued = work.report("--tree")
    assert all_paths(valued) == all_paths(plain)
    assert valued["warnings"] == plain["warnings"]


def test_explicit_form_serves_stripped_code(work):
    work.compile("values.c", "-O2", "-rdynamic", instrument=False)
    symbols = work.run("nm", "app").stdout
    offset = int(re.search(r"(\w+) T reals", symbols)[1], 16)
    work.run("strip", "app")
    (work / "entries").write_text(
        "# comment\r\n stacked(a:i32, b:?, c:?, d:?, e:?, f:?, g:i16, h:str):i32 \r\n\r\n"
        f"app+{offset:#x}(x:f32, n:i32):f32, serve(id:i32@rdi[0]), puts\n"
        "paint(from:colour), integers\n")
    errors = work.record(FTRACE_ARGS="@entries").stderr.splitlines()
    assert ['"paint(from:colour)"' in errors[0], '"integers"' in errors[1]] == [True, True]
    assert recorded(work.report("--replay")) == {
        "stacked": [(letters(1, None, None, None, None, None, -7, "eight"), -7)],
        "reals": [({"x": 0.1, "n": 7}, 0.2)],
        "serve": [({"id": 7}, None), ({"id": None}, None)],
        "puts": [({"s": "done"}, 5)]}


def test_script_and_plugin(work):
    work.compile("int scale(int n) { return 1000 * n; }\n", "-shared", "-fPIC", output="plugin.so",
                 instrument=False)
    work.compile("""#include <dlfcn.h>
        int main(void) {
            for (int i = 1; i <= 2; i++) {
                void *plugin = dlopen("./plugin.so", RTLD_NOW);
                ((int (*)(int))dlsym(plugin, "scale"))(i);
                dlclose(plugin);
            }
        }""", instrument=False)
    document = run(work, "scale,absent", program=["sh", "-c", "./app; ./app"])
    assert recorded(document) == {"scale": [({"n": 1}, 1000), ({"n": 2}, 2000)] * 2}
    assert ["'absent' matched no" in warning for warning in document["warnings"]] == [True]


@pytest.mark.parametrize("flags, args, status, message", [
    (["-g0"], "paint", 1, "Build it with -g"),
    (["-g1"], "paint", 1, "Build it with -g"),
    ([], "pain", 1, "'pain' matched no function"),
    ([], "serve(request->)", 2, "'request->' is no parameter"),
    ([], "serve(request", 2, "unmatched bracket")])
def test_says_why_there_is_nothing(work, flags, args, status, message):
    work.compile("values.c", *flags, instrument=False)
    assert message in work.analyze("--run", "--args", args, "--", "./app", status=status).stderr


def test_summary_mode_counts_the_calls_and_says_so(work):
    work.compile("values.c", instrument=False)
    work.analyze("--run", "--mode", "summary", "--args", "text", "--", "./app")
    flat = work.report("--flat")
    assert calls_by_name(flat) == {"text": 8}
    assert any("without their values" in warning for warning in flat["warnings"])
