"""Recording filters take the names that reports print, and say which patterns matched nothing."""

import re

import pytest

from harness import Workspace, calls_by_name

pytestmark = pytest.mark.recording

# No two functions are called equally often, so a count tells which one was left out.
CXX = r"""
#include <string>
#include <vector>
#define TIMES(count, call) for (int i = 0; i < count; i++) call
namespace geo { struct Point {}; inline namespace v2 { void area() {} } }
namespace { void hidden() {} }
struct Store {
    static void flush() {}
    void put(int, char) {}
    void put(const std::string &) {}
    void put(geo::Point) const {}
    int operator[](int) { return 0; }
    bool operator<(const Store &) { return false; }
    void operator()(int) {}
};
template <class T, class U = char> struct Box { static void open() {} };
template <class T> T twice(T value) { return value; }
std::string label() { return {}; }
void compute(int) {}
int main() {
    Store store;
    std::string text;
    auto lambda = [](int) {};
    TIMES(101, Store::flush());
    TIMES(102, store.put(1, 'a'));
    TIMES(103, store.put(text));
    TIMES(104, store.put(geo::Point()));
    TIMES(105, store[0]);
    TIMES(106, store < store);
    TIMES(107, store(0));
    TIMES(108, Box<int>::open());
    TIMES(109, Box<long>::open());
    TIMES(110, twice(1));
    TIMES(111, twice(1.0));
    TIMES(112, geo::area());
    TIMES(113, hidden());
    TIMES(1000, label());
    TIMES(115, compute(0));
    TIMES(116, lambda(0));
    std::vector<std::string> words{text};
}
"""
OWN = {*range(101, 114), 115, 116}


@pytest.fixture(scope="module")
def cxx(tmp_path_factory):
    work = Workspace(tmp_path_factory.mktemp("cxx"))
    work.compile(CXX, "-O0", "-w", compiler="g++")
    return work


def unmatched(document):
    return [warning for warning in document["warnings"] if "matched no function" in warning]


def left_out(work, patterns):
    work.record(FTRACE_EXCLUDE=patterns)
    flat = work.report("--flat")
    assert unmatched(flat) == []
    return OWN - {function["calls"] for function in flat["functions"]}


@pytest.mark.parametrize("patterns, counts", [
    ("Store::flush", {101}),
    ("Store::flush()", {101}),
    ("_ZN5Store5flushEv", {101}),
    ("_ZN5Store3put*", {102, 103}),
    ("Store::put", {102, 103, 104}),
    ("Store::*", set(range(101, 108))),
    ("*::open", {108, 109}),
    ("Store::put(int, char), compute", {102, 115}),
    ("Store::put(int,char)", {102}),
    ("Store::put(std::string const&)", {103}),
    ("Store::put(Point) const", {104}),
    ("Store::operator[],Store::operator<,Store::operator()", {105, 106, 107}),
    ("Box<int>::open", {108}),
    ("Box<long, char>::open()", {109}),
    ("Box<long>::*", {109}),
    ("twice", {110, 111}),
    ("twice<double>", {111}),
    ("int twice<int>(int)", {110}),
    ("geo::area,hidden", {112, 113}),
    ("(anonymous namespace)::hidden()", {113}),
    ("main::{lambda#1}::operator() # a comment", {116}),
    ("std::*", set()),
    ("module:app", OWN),
])
def test_cxx_names(cxx, patterns, counts):
    assert left_out(cxx, patterns) == counts


def test_every_name_that_a_report_prints_selects_its_function(cxx):
    cxx.record()
    whole = [function["name"] for function in cxx.report("--flat")["functions"]]
    table = cxx.analyze("--flat", "--limit", "999", COLUMNS=500).stdout
    short = re.findall(r"  app  +(.*)", table)
    assert len(short) == len(whole) > len(OWN)
    for names in (whole, short):
        (cxx / "names").write_text("\n".join(name for name in names if name != "main"))
        cxx.record(FTRACE_EXCLUDE="@names")
        assert cxx.calls() == {"main": 1}


def test_a_return_type_is_not_part_of_the_name(cxx):
    cxx.record(FTRACE_EXCLUDE="std::*")
    names = cxx.calls()
    assert names["label[abi:cxx11]()"] == 1000
    assert not any(name.startswith("std::") for name in names)


def test_through_run_and_compare(cxx):
    flat = cxx.report("--run", "--record-focus", "Store::flush", "--", "./app")
    assert calls_by_name(flat) == {"Store::flush()": 101}
    diff = cxx.report("--compare", "./app", "./app", "--max-time", "1ms", "--record-focus",
                      "Store::flush,Stoer::*", status=None)
    assert [function["name"] for function in diff["functions"]] == ["Store::flush()"]
    assert "'Stoer::*'" in unmatched(diff)[0]


def test_a_small_stack_is_enough_for_a_long_name(work):
    work.compile("""
        #include <pthread.h>
        template <class A, class B> struct Pair {};
        template <int N> struct Nest {
            using T = Pair<typename Nest<N - 1>::T, typename Nest<N - 1>::T>;
        };
        template <> struct Nest<0> { using T = int; };
        template <class T> void *deep(void *) { return nullptr; }
        int main() {
            pthread_t thread;
            pthread_attr_t attributes;
            pthread_attr_init(&attributes);
            pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
            pthread_create(&thread, &attributes, deep<Nest<18>::T>, nullptr);
            pthread_join(thread, nullptr);
        }
    """, "-g0", compiler="g++")
    work.record(FTRACE_EXCLUDE="deep")
    assert work.calls() == {"main": 1}


def test_rust_and_fortran_names(work):
    work.compile("""
        #define NAMED(name, symbol) void name(void) __asm__(symbol); void name(void) {}
        NAMED(old, "_ZN4core3fmt5write17h0123456789abcdefE")
        NAMED(method, "_ZN44_$LT$app..Grid$u20$as$u20$core..ops..Add$GT$3add17h0123456789abcdefE")
        NAMED(new, "_RNvCs1234_5crate4work")
        NAMED(fortran, "__grid_MOD_relax")
        int main(void) { old(), method(), new(), fortran(); }
    """)
    work.record(FTRACE_EXCLUDE="core::fmt::*, <app::Grid as core::ops::Add>::add, crate::work, "
                               "grid::relax")
    assert work.calls() == {"main": 1}


@pytest.mark.parametrize("pattern", ["module:plugin.so", "module:*/plug*", "plugin_*"])
def test_a_library_that_is_loaded_later(work, pattern):
    work.compile("service.c")
    work.compile("service_plugin.c", "-shared", "-fPIC", output="plugin.so")
    work.record("./app", "same_plugin", 3, FTRACE_FOCUS=pattern, FTRACE_EXCLUDE="module:app")
    assert work.calls() == {"plugin_run": 3, "plugin_inner": 3}


def test_a_pattern_is_reported_only_if_no_process_matched_it(work):
    work.compile("steps.c")
    work.compile("layers.c", output="other")
    work.record("sh", "-c", "./app; ./other", FTRACE_EXCLUDE="step,util_*,util_copy,stpe,module:x",
                FTRACE_FOCUS="main,mian")
    excluded, focused = unmatched(work.report())
    assert "FTRACE_EXCLUDE, 'module:x', 'stpe' matched" in excluded
    assert "FTRACE_FOCUS, 'mian' matched" in focused
