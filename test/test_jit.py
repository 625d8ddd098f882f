"""Names for generated code: perf maps, node, and the JVM with the agent."""

import os
import shutil
import signal
from pathlib import Path

import pytest

from harness import BUILD, PROGRAMS, calls_on_path, require, require_root, unavailable
from trace_writer import Trace

AGENT = BUILD / "preload/jvmti/libftrace-jvmti.so"
TREES = 40
LONG_ENOUGH = "-Dcpu.ms=200"  # for samples of every kind, however fast the machine is
WEIGHT = f"{TREES * sum(range(1 << 16))}\n"


def times(flat, module):
    return {function["name"]: function["self_ns"] for function in flat["functions"]
            if function["module"] == module}


def sampled_labels(work, *labels):
    """The --flat rows for one sample in each of the labelled pieces of code."""
    trace = Trace()
    process = trace.process()
    process.sampling(1000)
    thread = process.thread()
    for number, label in enumerate(labels, 1):
        process.generated_code(label, number << 12, 64, 0)
        thread.run(1000)
        thread.sample(number << 12)
    trace.save(work / "trace.bin")
    return work.report("--flat")["functions"]


@pytest.mark.parametrize("label, name, file, line", [
    ("JS:*grow /srv/app.js:12:5", "grow", "/srv/app.js", 12),
    ("JS:~get size /my app/a b.js:3:1", "get size", "/my app/a b.js", 3),
    ("JS:^ node:internal/timers:7:9", "(anonymous)", "node:internal/timers", 7),
    ("JS:+run file:///my%20app/a.mjs:2:1", "run", "/my app/a.mjs", 2),
    ("LazyCompile:*old app.js:4", "old", "app.js", 4),
    ("Builtin:ArrayPush", "Builtin:ArrayPush", "", 0),
    ("int B.f(int)", "B.f", "", 0),
    ("java.lang.String[] a.B$C.<init>(long, a.D[])", "a.B$C.<init>", "", 0),
    ("void A$$Lambda$1/0x00007f32b8000a08.run()", "A$$Lambda$1.run", "", 0),
    ("StubRoutines (2)", "StubRoutines (2)", "", 0),
    (b"JS:*\xff\x1b /a.js:1:1", "\ufffd\x1b", "/a.js", 1),
])
def test_labels_become_names(work, label, name, file, line):
    (function,) = sampled_labels(work, label)
    assert (function["name"], function["file"], function["line"]) == (name, file, line)
    work.analyze("--export", "profile", "-o", "saved.profile")
    assert work.report("saved.profile")["functions"] == [function]


def test_tiers_merge_and_namesakes_do_not(work):
    functions = sampled_labels(work, *[f"JS:{tier}f /a.js:1:1" for tier in "~^*"],
                               "JS:*f /a.js:9:1", "int A.g(int)", "int A.g(java.lang.String)")
    assert sorted(function["self_ns"] for function in functions) == [1000, 1000, 1000, 3000]
    text = work.analyze().stdout
    assert all(name in text for name in ["f [a.js:1]", "f [a.js:9]", "A.g [int]", "A.g [String]"])


# ---- Perf maps ----

@pytest.fixture
def generator(work):
    """A running program that spins in generated code; and its perf map, which it leaves to us."""
    work.compile("generator.c", instrument=False)
    with work.recording("./app", FTRACE_SAMPLE=1000) as program:
        perf_map = Path(f"/tmp/perf-{program.pid}.map")
        perf_map.unlink(missing_ok=True)
        perf_map.write_text(f"nonsense\n\n0x{(work / 'address').read_text()} 0x1000 spin\r\n")
        yield program, perf_map
        perf_map.unlink()


@pytest.mark.parametrize("ending", ["running", "killed", "exited"])
def test_a_perf_map_names_code(work, generator, ending):
    program, perf_map = generator
    if ending == "killed":
        program.kill()
    if ending != "running":
        program.communicate()
    if ending == "exited":
        perf_map.write_text("")
    flat = work.report("--flat")
    assert list(times(flat, "[jit]")) == ["spin"]
    assert (str(perf_map) in " ".join(flat["warnings"])) == (ending == "killed")


@pytest.mark.parametrize("ending", ["killed", "exited"])
@pytest.mark.parametrize("fault", ["older", "another user", "not a regular file"])
def test_a_perf_map_of_doubtful_origin_is_refused(work, generator, fault, ending):
    program, perf_map = generator
    if fault == "older":
        os.utime(perf_map, (1e9, 1e9))
    elif fault == "not a regular file":
        perf_map.symlink_to(shutil.move(perf_map, work / "map"))
    else:
        require_root("give a file away")
        os.chown(perf_map, 12345, 12345)
    if ending == "killed":
        program.kill()
    program.communicate()
    flat = work.report("--flat")
    assert not times(flat, "[jit]") and times(flat, "[unknown]")
    assert (fault if ending == "killed" else "has no names") in " ".join(flat["warnings"])


@pytest.mark.parametrize("ending, status", [("exit", 0), ("die", -signal.SIGKILL)])
def test_node(work, ending, status):
    command = [require("node"), "--perf-basic-prof", PROGRAMS / "forest.js", TREES, ending]
    with work.start(*command, LD_PRELOAD=work.shim, FTRACE_SAMPLE=1000) as node:
        assert (node.communicate()[0], node.returncode) == (WEIGHT, status)
    flat = work.report("--flat")
    Path(f"/tmp/perf-{node.pid}.map").unlink()
    generated = [function for function in flat["functions"] if function["module"] == "[jit]"]
    (grow,) = [function for function in generated if function["name"] == "grow"]
    assert (grow["file"], grow["line"]) == (str(PROGRAMS / "forest.js"), 2)
    assert "weigh" in times(flat, "[jit]")
    assert any("Scaveng" in function["name"] for function in flat["functions"])


# ---- The JVM ----

@pytest.fixture(scope="module")
def forest(module_work):
    """The words that run Forest on the JDK that the agent was built for."""
    javac = Path(require("javac")).resolve()
    if not AGENT.exists():
        unavailable("the agent was not built")
    module_work.run(javac, "-d", ".", PROGRAMS / "Forest.java")
    return lambda *options: [javac.with_name("java"), "-Xmn16m", "-XX:+UseG1GC", *options,
                             "-cp", module_work.folder, "Forest"]


@pytest.mark.parametrize("settings", [{}, {"FTRACE_MODE": "summary"},
                                      {"FTRACE_SAMPLE_SOURCE": "timer"}])
def test_the_agent_alone_shows_methods_the_collector_and_jni_calls(work, forest, settings):
    library = work.compile("polish.c", "-shared", "-fPIC", output="libpolish.so")
    result = work.run(*forest(f"-agentpath:{AGENT}", LONG_ENOUGH), TREES, library, **settings)
    assert (result.stdout, result.stderr) == ("planting\n" + WEIGHT, "")
    flat = work.report("--flat")
    methods = times(flat, "[jit]")
    assert methods["Forest.grow"] + methods.get("Forest.weigh", 0) > methods.get("Interpreter", 0)
    assert any(name.startswith("G1") for name in times(flat, "libjvm.so"))
    assert sum(times(flat, "[unknown]").values()) < 0.1 * sum(methods.values())
    assert calls_on_path(work.report("--tree"), "Java_Forest_polish;stroke") == TREES * 7


def test_methods_reach_top_the_views_the_exports_and_diffs(work, forest):
    command = [*forest(f"-agentpath:{AGENT}", LONG_ENOUGH), TREES]
    work.analyze("--run", "--trace", "base.bin", "--", *command)
    work.analyze("base.bin", "--export", "profile", "-o", "base.profile")
    top = work.analyze("--run", "--top", "--interval", "100ms", "--width", 80, "--",
                       *command).stdout
    for text in top, work.analyze("--width", 80).stdout, work.analyze("--modules").stdout:
        assert any("[jit]" in line and "Forest." in line for line in text.splitlines())
        assert " libjvm.so " in text
    assert "Forest.grow" in work.analyze("--export", "folded").stdout
    diff = work.report("--diff", "base.profile", "trace.bin", status=None)
    (grow,) = [function for function in diff["functions"] if function["name"] == "Forest.grow"]
    assert grow["base_ns"] > 0 and grow["head_ns"] > 0


def test_the_agent_works_from_a_folder_with_a_space_and_says_what_it_lacks(work, forest):
    folder = work / "my tools"
    folder.mkdir()
    command = forest(f"-agentpath:{shutil.copy(AGENT, folder)}")
    assert "not beside the agent" in work.run(*command, 1).stderr
    assert not (work / "trace.bin").exists()
    (folder / "libftrace.so").write_text("no library")
    assert "would not preload" in work.run(*command, 1).stderr
    shutil.copy(work.shim, folder)
    assert work.run(*command, 1).stderr == ""
    assert times(work.report("--flat"), "libjvm.so")


def test_the_launcher_of_a_jdk_whose_home_is_its_jre_folder(work, forest):
    """Lays the JDK out as version 8 is."""
    java, *arguments = forest(f"-Djava.home={work / 'jre'}", f"-agentpath:{AGENT}")
    (work / "bin").mkdir()
    (work / "lib").symlink_to(java.parent.parent / "lib")
    (work / "jre").symlink_to(java.parent.parent)
    assert work.run(shutil.copy(java, work / "bin"), *arguments, 1).stderr == ""
    assert times(work.report("--flat"), "libjvm.so")


def test_an_embedded_jvm_is_not_started_again(work, forest):
    home = forest()[0].parent.parent
    work.compile("""
        #include <jni.h>
        int main(int argc, char **argv) {
            JavaVMInitArgs arguments = {JNI_VERSION_1_8, 1, &(JavaVMOption){argv[1]}};
            JavaVM *vm;
            void *jni;
            puts("once");
            fflush(stdout);
            return JNI_CreateJavaVM(&vm, &jni, &arguments);
        }
        """, f"-I{home}/include", f"-I{home}/include/linux", home / "lib/server/libjvm.so",
                 f"-Wl,-rpath,{home}/lib/server", instrument=False)
    result = work.run("./app", f"-agentpath:{AGENT}")
    assert result.stdout == "once\n" and "LD_PRELOAD=libftrace.so" in result.stderr
