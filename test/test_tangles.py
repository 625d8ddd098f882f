"""Makes up programs that mix inlining, odd frames, jumps, exceptions, signals and callbacks.

Each keeps its own true call tree (see programs/tangle.h), and the trace must give the same one.
FTRACE_TEST_TANGLES=100 tries that many programs for each build.
"""

import functools
import os
import random
import re
import shutil
import subprocess
from collections import Counter

import pytest

from harness import PROGRAMS, all_paths

pytestmark = pytest.mark.recording

FUNCTIONS = 14
FRAMES = {
    "large": ["char large[9000]; use(large);"],
    "aligned": ["char aligned[8] __attribute__((aligned(128))); use(aligned);"],
    "moving": ["use(alloca(16 + rand() % 300));", "char array[1 + rand() % 300]; use(array);"],
}
INGREDIENTS = [*FRAMES, "inlined", "untraced", "arguments", "callbacks", "jumps",
               "inlined handlers"]
LEFT_OUT = {
    # What calls setjmp cannot be inlined.
    ("gcc", "inlined handlers"), ("clang", "inlined handlers"),
    # clang merges the landing pads of inlined functions and runs no exit hooks in them, so nothing
    # tells whose handler or destructor is running.
    ("clang++", "inlined handlers"),
}


class WrongParents(Exception):
    """The program ran well and every call was counted, some on the wrong path, and the
    report warns of that."""


class Tangle:
    """The text of one program. Functions f0, f1 and so on call each other at random."""

    def __init__(self, seed, compiler, ingredients):
        self.random = random.Random(seed)
        self.is_cxx = "++" in compiler
        self.inlines_handlers = "inlined handlers" in ingredients
        self.ingredients = ingredients
        self.kinds = self.for_each("SEPARATE", "SEPARATE", inlined=["INLINED", "INLINED", ""],
                                   untraced=["UNTRACED"])
        self.extra_arguments = self.for_each(0, 0, arguments=[8])
        self.results = self.for_each("void", "int")
        self.frames = self.for_each("", "", "char small[40]; use(small);", **FRAMES)

    def for_each(self, *choices, **by_ingredient):
        """One choice for each function."""
        choices += tuple(choice for name, more in by_ingredient.items()
                         if name in self.ingredients for choice in more)
        return self.random.choices(choices, k=FUNCTIONS)

    def head(self, index):
        parameters = "".join(f", long a{n}" for n in range(self.extra_arguments[index]))
        return f"{self.kinds[index]} {self.results[index]} f{index}(int node{parameters})"

    def call(self, index):
        return f"f{index}(node{', sink' * self.extra_arguments[index]});"

    def callee(self, caller):
        """An inlined function is called only from earlier ones, so that inlining ends."""
        return self.random.choice([index for index, kind in enumerate(self.kinds)
                                   if index > caller or kind != "INLINED"])

    def statements(self, caller, nesting=0):
        return " ".join(self.statement(caller, nesting)
                        for _ in range(self.random.randint(1, 3 if nesting else 4)))

    def statement(self, caller, nesting):
        choice, kind = self.random.random(), self.random.choice(["Near", "Far"])
        may_catch = nesting < 2 and (self.inlines_handlers or self.kinds[caller] == "SEPARATE")
        if choice < 0.2 and may_catch:
            caught = "..." if self.is_cxx and self.random.random() < 0.3 else kind
            body, handler = (self.statements(caller, nesting + 1) for _ in range(2))
            return f"TRY({caught}, {body}, {handler})"
        if choice < 0.35 and "jumps" in self.ingredients:
            return f"if (chance(node, 20)) THROW({kind});"
        if 0.35 < choice < 0.43 and "callbacks" in self.ingredients:
            by_signal = self.random.randint(0, 1)
            target = "leaf" if self.is_cxx else f"via{self.callee(caller)}"
            return f"if (chance(node, 50)) call_back({target}, node, {by_signal});"
        if 0.43 < choice < 0.5 and self.is_cxx and may_catch:
            return f"{{ GUARD(node, leaf); {self.statements(caller, 2)} }}"
        return f"if (chance(node, 70)) {self.call(self.callee(caller))}"

    def function(self, index):
        kind = self.kinds[index]
        entry = "" if kind == "UNTRACED" else f'node = note(node, {index}, "f{index}");'
        frame = "" if kind == "INLINED" and "alloca" in self.frames[index] else self.frames[index]
        result = "return sink;" if self.results[index] == "int" else ""
        spend = "calls_left--;" * (kind == "UNTRACED")
        return f"{self.head(index)} {{ {entry} {spend} {frame} {self.statements(index)} {result} }}"

    def text(self):
        every = range(FUNCTIONS)
        roots = " ".join(f"if (chance(node, 40)) {self.call(index)}" for index in every)
        body = [
            f'void leaf(int node) {{ note(node, {FUNCTIONS}, "leaf"); }}',
            *(f"{'static ' * (not self.is_cxx)}{self.head(index)};" for index in every),
            *(f"UNTRACED void via{index}(int node) {{ {self.call(index)} }}" for index in every),
            *(self.function(index) for index in every),
            f"""int main(void) {{
                static char signal_stack[1 << 20];
                stack_t stack = {{signal_stack, 0, sizeof signal_stack}};
                int node = note(0, 0, "main");
                if ({self.random.randint(0, 1)}) sigaltstack(&stack, NULL);
                for (volatile int round = 0; round < ROUNDS; round++) {{
                    calls_left = CALLS_A_ROUND;
                    TRY(Far, TRY(Near, {roots}, leaf(node);), leaf(node);)
                }}
                print_tree();
            }}"""]
        if self.is_cxx:
            body = ['extern "C" {', *body[:-1], "}", body[-1]]
        return "\n".join(['#include "tangle.h"', *body, ""])


def ingredients_for(compiler):
    return [name for name in INGREDIENTS if (compiler, name) not in LEFT_OUT]


def check_tangle(work, build, seed, more_ingredients=()):
    compiler, level = build.split()
    tangle = Tangle(f"{build} {seed}", compiler, [*ingredients_for(compiler), *more_ingredients])
    work.compile(tangle.text(), level, "-w", f"-I{PROGRAMS}", compiler=compiler)
    faults = []
    for mode in ("trace", "summary"):
        lines = work.record(FTRACE_MODE=mode).stdout.splitlines()
        own_tree = {path: int(calls) for path, calls in map(str.split, lines)}
        report = work.report("--tree")
        tree = all_paths(report)
        assert tree == own_tree or any("wrong parent" in text for text in report["warnings"])
        assert compiler == "clang++" or not report["warnings"]
        assert calls_by_function(tree) == calls_by_function(own_tree)
        faults += [f"{mode}: {path} has {tree.get(path)} calls, not {own_tree.get(path)}"
                   for path in sorted(tree | own_tree, key=len)
                   if tree.get(path) != own_tree.get(path)][:5]
    if faults:
        raise WrongParents("\n".join(faults))


def calls_by_function(paths):
    calls = Counter()
    for path, count in paths.items():
        calls[path.split(";")[-1]] += count
    return calls


@pytest.mark.parametrize("seed", range(int(os.environ.get("FTRACE_TEST_TANGLES", 2))))
@pytest.mark.parametrize("build", ["gcc -O0", "gcc -O2", "clang -O2", "g++ -O2", "clang++ -O2"])
def test_the_trace_gives_the_programs_own_tree(work, build, seed):
    check_tangle(work, build, seed)


@pytest.mark.parametrize("seed", range(int(os.environ.get("FTRACE_TEST_TANGLES", 1))))
@pytest.mark.parametrize("build", ["gcc -O0", "clang -O0", "g++ -O0", "clang++ -O0", "gcc -O2",
                                   "clang -O2", "g++ -O2", "clang++ -O2"])
def test_patching_gives_the_programs_own_tree(work, patcher, build, seed):
    """Nothing is inlined, and every module is patched. With tail calls, a recursion could become
    a loop."""
    compiler, level = build.split()
    ingredients = [name for name in INGREDIENTS if "inlined" not in name and name != "untraced"]
    text = Tangle(f"{build} {seed}", compiler, ingredients).text()
    work.compile(text, level, "-w", f"-I{PROGRAMS}", "-fno-inline",
                 "-fno-optimize-sibling-calls", compiler=compiler, instrument=False)
    for mode in ("trace", "summary"):
        lines = work.record(FTRACE_PATCH="*", FTRACE_MODE=mode).stdout.splitlines()
        own_tree = {path: int(calls) for path, calls in map(str.split, lines)}
        report = work.report("--tree")
        tree = Counter()
        for path, calls in all_paths(report).items():
            names = [re.match(r"(main|leaf|f\d+)\b|", name)[0] for name in path.split(";")]
            if names[-1]:
                tree[";".join(filter(None, names))] += calls
        assert tree == own_tree
        assert not any("wrong parent" in text for text in report["warnings"])


@functools.cache
def major_version(compiler):
    if shutil.which(compiler):
        return int(subprocess.check_output([compiler, "-dumpversion"], text=True).split(".")[0])


# With gcc 12 these move the stack pointer inside inlined functions, recurse through functions that
# have no hooks, or call back from a signal below a very large frame.
@pytest.mark.parametrize("build, seed", [("gcc -O2", 23), ("gcc -O2", 46), ("g++ -O2", 11),
                                         ("g++ -O2", 41)])
def test_a_hard_one(work, build, seed):
    check_tangle(work, build, seed)


# What goes wrong depends on the code that one version of the compiler makes.
if major_version("clang++") == 14:
    @pytest.mark.xfail(raises=WrongParents, reason="clang has merged their landing pads")
    def test_handlers_that_clang_has_inlined(work):
        check_tangle(work, "clang++ -O2", 1, ["inlined handlers"])
