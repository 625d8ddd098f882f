"""Random signatures: whatever a compiler does with them, a value is the true one or unknown."""

import os
import random

import pytest

SCALARS = ["char", "unsigned char", "short", "int", "unsigned", "long", "float", "double"]
SEEDS = range(int(os.environ.get("FTRACE_TEST_SEEDS", 1)))


def random_class(rng, name, earlier, is_cxx):
    members = [f"{rng.choice(SCALARS + earlier + ['long double'] * (rng.random() < 0.2))} m{i}"
               + rng.choice(["", "", "", "[2]"]) for i in range(rng.choice([1, 1, 2, 2, 3]))]
    members += ["int bits : 5"] * (rng.random() < 0.2)
    packed = "__attribute__((packed))" * (not is_cxx and rng.random() < 0.1)
    kind = rng.choice(["struct"] * 4 + ["union"] * (not is_cxx))
    if is_cxx:
        members += rng.choice([[]] * 4 + [
            [f"~{name}() {{ sink = 0; }}"], [f"~{name}() = default"], ["virtual void v() {}"],
            [f"{name}() {{}} {name}(const {name} &) {{ sink = 0; }}"],
            [f"{name}() = default; {name}(const {name} &) = default"]])
    return f"typedef {kind} {packed} {name} {{ {'; '.join(members)}; }} {name}; {name} a_{name};"


def random_program(seed, is_cxx):
    """The source, and for each function the true values of its calls."""
    rng = random.Random(seed)
    lines, classes, calls, truth = ["volatile double sink; volatile int one = 1;"], [], [], {}
    for name in (f"S{i}" for i in range(10)):
        lines.append(random_class(rng, name, classes[:2], is_cxx))
        classes.append(name)
    for name in (f"f{i}" for i in range(40)):
        types = rng.choices(SCALARS * 3 + classes + ["long double"], k=rng.randint(1, 12))
        numbers = [i for i, kind in enumerate(types) if kind in SCALARS]
        result = rng.choice(["int", "double", "long", rng.choice(classes)])
        returned = rng.choice(numbers + [None]) if result in SCALARS else None
        body = "".join(f"sink = p{i};" if i in numbers else f"sink = *(char *)&p{i};"
                       for i in range(len(types)) if rng.random() < 0.8)
        value = f"a_{result}" if result in classes else 5 if returned is None else f"p{returned}"
        parameters = ", ".join(f"{kind} p{i}" for i, kind in enumerate(types))
        lines.append(f"{rng.choice(['', 'static'])} __attribute__((noinline)) {result} "
                     f"{name}({parameters}) {{ {body} return {value}; }}")
        fixed = {i: rng.randrange(1, 127) for i in numbers if rng.random() < 0.2}
        keeps_result = result in SCALARS and rng.random() < 0.7
        for _ in range(2):
            values = {i: fixed.get(i) or rng.randrange(1, 127) for i in numbers}
            words = [f"a_{kind}" if kind in classes else str(values.get(i, 1))
                     + " * one" * (i not in fixed) for i, kind in enumerate(types)]
            calls.append(f"{'sink = ' * keeps_result}{name}({', '.join(words)});")
            truth.setdefault(name, []).append([values.get(i) for i in range(len(types))] + [
                None if result in classes else values.get(returned, 5)])
    return "\n".join([*lines, "int main(void) {", *calls, "}\n"]), truth


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-O2"), ("clang", "-Os -flto"), ("g++", "-O0"), ("clang++", "-O0"), ("clang++", "-O1")])
def test_right_or_unknown(work, patcher, seed, compiler, flags):
    flags = os.environ.get("FTRACE_TEST_FLAGS", flags)
    source, truth = random_program(seed, "++" in compiler)
    work.compile(source, "-w", "-Wno-psabi", *flags.split(), compiler=compiler, instrument=False)
    work.analyze("--run", "--args", "f[0-9]*", "--", "./app")
    known = wanted = 0
    for call in work.report("--replay")["calls"]:
        name = call["name"].split("(")[0]
        if name not in truth:
            continue
        values = {int(argument["name"][1:]): argument["value"] for argument in call["args"]}
        values = {i: value for i, value in (values | {-1: call["result"]}).items()
                  if value is not None}
        true = truth[name].pop(0)
        assert values == {i: true[i] for i in values}, name
        known += len(values)
        wanted += sum(value is not None for value in true)
    print(f"{known} of {wanted} are known")
    assert wanted > 200 and known >= wanted * (0.95 if (compiler, flags) == ("g++", "-O0") else 0.5)
