"""The man pages and the bash completion keep up with the programs."""

import re

import pytest

from harness import ROOT, require

PAGES = ROOT / "docs/man"
OPTION = r"(?<![\w-])--[a-z][a-z-]*"


def page_text(name):
    return re.sub(r"\\f.", " ", (PAGES / name).read_text()).replace("\\-", "-")


def options(work):
    found = set(re.findall(rf"^  (?:-., )?({OPTION})", work.analyze("--help-all").stdout, re.M))
    assert {"--flat", "--output", "--mode", "--threshold"} <= found
    return found


def choices(work, option):
    """What the analyzer offers when it refuses a value."""
    message = work.analyze(option, "?", status=2).stderr
    return set(re.search(r"one of (.*); not", message)[1].split(", "))


def completions(work, *words):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _ftrace_analyze "$1"; echo "${COMPREPLY[@]}" """
    result = work.run("bash", "-c", script, ROOT / "packaging/ftrace-analyze.bash", work.analyzer,
                      *words)
    return set(result.stdout.split())


def test_the_analyzers_page_has_exactly_its_options(work):
    text = page_text("ftrace-analyze.1")
    assert set(re.findall(OPTION, text)) == options(work)
    assert choices(work, "--export") | choices(work, "--sort") <= set(re.findall(r"[\w/]+", text))


def test_the_shims_page_has_every_variable():
    sources = "".join(path.read_text() for path in (ROOT / "preload").rglob("*.c"))
    variables = set(re.findall(r'"(FTRACE_[A-Z_]+)"', sources))
    assert "FTRACE_MODE" in variables
    assert variables <= set(re.findall(r"FTRACE_\w+", page_text("libftrace.7")))


@pytest.mark.parametrize("page", ["ftrace-analyze.1", "libftrace.7"])
def test_pages_format_without_warnings(work, page):
    result = work.run(require("groff"), "-man", "-ww", "-Tutf8", PAGES / page)
    assert "NAME" in re.sub(".\b", "", result.stdout) and result.stderr == ""


def test_completion_offers_every_option(work):
    assert completions(work, "--") == options(work)
    assert completions(work, "--fold") == {"--fold-recursion"}
    assert completions(work, "--run", "--", "./app", "--f") == set()


@pytest.mark.parametrize("option", ["--export", "--format", "--sort", "--mode", "--per", "--color",
                                    "--clock", "--sample-source"])
def test_completion_offers_every_value(work, option):
    assert completions(work, option, "") == completions(work, option, "=") == choices(work, option)
