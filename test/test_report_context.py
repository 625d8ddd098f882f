"""A report says what it leaves out, and what its file holds."""

import pytest

from trace_writer import Trace


@pytest.fixture
def traced(work):
    trace = Trace()
    thread = trace.process().thread()
    with thread.call("main"):
        thread.leaf("parse", 2_000_000)
        thread.leaf("emit", 3_000_000)
    trace.save(work / "trace.bin")
    return work


@pytest.mark.parametrize("options", ["--focus parse", "--hide emit --raw", "--raw"])
def test_saved_profile_remembers_its_selection(traced, options):
    saving = traced.analyze("--export", "profile", "-o", "saved", *options.split())
    assert "saved with" not in saving.stderr
    comparing = traced.analyze("--diff", "saved", "trace.bin", "--threshold", "none")
    assert f"In the base: this profile was saved with {options}." in comparing.stderr


def test_whole_saved_profile_has_no_such_warning(traced):
    traced.analyze("--export", "profile", "-o", "saved")
    assert traced.report("saved")["warnings"] == traced.report()["warnings"]


def test_page_names_its_selection(traced):
    page = traced.analyze("--export", "html", "--hide", "emit").stdout
    assert '"Selected with":"--hide emit"' in page


@pytest.mark.parametrize("name, advice", [("out.html", "--export html"), ("a.csv", "--format csv")])
def test_text_under_another_formats_name_is_pointed_out(traced, name, advice):
    assert f"Did you mean {advice}?" in traced.analyze("-o", name).stderr
    assert "Did you mean" not in traced.analyze("-o", name, *advice.split()).stderr


def test_name_cannot_add_a_line_to_a_warning(work):
    trace = Trace()
    thread = trace.process(exits=False).thread()
    thread.enter("open\n::error::")
    thread.leaf("parse", 1000)
    trace.save(work / "trace.bin")
    assert "open\\x0a::error::" in work.analyze().stderr
