"""FTRACE_LOCKS and --locks, against programs that time their own waits and holds."""

import csv
import json
import random
import re
import signal
from collections import Counter

import pytest
from harness import ARCHIVE, MODES, PROGRAMS, Workspace, require_patcher

MS = 1_000_000


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    work = Workspace(tmp_path_factory.mktemp("locks"))
    work.compile("contended.c", "-O2", output="plain", instrument=False)
    work.compile("contended.c", "-O0", "-no-pie", "-fno-plt", "-Wl,-z,now", output="hooked")
    return work


def record(work, *command, **options):
    """What the program has timed, by name."""
    times = Counter()
    for line in work.record(*command, FTRACE_LOCKS=1, **options).stdout.splitlines():
        times[line.split()[0]] += int(line.split()[1])
    return times


def ranked(work, *arguments):
    return {lock["lock"]: lock for lock in work.report("--locks", *arguments)["locks"]}


def parties(lock, role):
    return {party["name"]: party["wait_ns"] for party in lock[role]}


def between(value, least, most):
    """The trace's clock is another than the program's."""
    return least * 0.98 <= value <= most * 1.02


def line_of(text):
    lines = (PROGRAMS / "contended.c").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("build", ["plain", "patched", "hooked"])
def test_waits_are_shared_among_holders(work, programs, build, mode):
    if build == "patched":
        require_patcher()
    own = record(work, programs / build.replace("patched", "plain"), "other", "turns", "readers",
                 FTRACE_MODE=mode, FTRACE_PATCH=int(build == "patched"))
    locks = ranked(work)
    assert set(locks) == {"other_lock", "table_lock", "cache.shards[1][2].lock"}
    assert [lock["wait_ns"] for lock in locks.values()] == \
        sorted((lock["wait_ns"] for lock in locks.values()), reverse=True)
    for lock in locks.values():
        assert sum(parties(lock, "waiters").values()) == lock["wait_ns"] == \
            sum(parties(lock, "holders").values()) + lock["unheld_ns"]

    lock = locks["other_lock"]
    assert (lock["waits"], lock["kind"]) == (1, "mutex")
    assert list(parties(lock, "waiters")) == ["look_up"]
    assert list(parties(lock, "holders")) == ["rebuild"]
    assert between(parties(lock, "holders")["rebuild"], own["rebuild"], own["look_up"])

    lock = locks["table_lock"]
    waiters, holders = parties(lock, "waiters"), parties(lock, "holders")
    assert lock["waits"] == 2 and set(waiters) == {"come_last", "hold_second"}
    assert between(waiters["come_last"], own["hold_first"] + own["hold_second"], own["come_last"])
    assert between(holders["hold_second"], own["hold_second"], own["come_last"] - own["hold_first"])
    assert holders["hold_first"] >= (2 * own["hold_first"] + 20 * MS) * 0.98

    lock = locks["cache.shards[1][2].lock"]
    holders = parties(lock, "holders")
    assert lock["kind"] == "rwlock" and list(holders) == ["read_at_length", "read_briefly"]
    assert between(sum(holders.values()), own["read_at_length"], own["write_shard"])


@pytest.mark.parametrize("scene", ["heap", "robust"])
def test_locks_on_the_heap_are_named_by_their_waiter(work, programs, scene):
    record(work, programs / "plain", scene, scene)
    [lock] = ranked(work).values()
    assert lock["lock"] == f"lock in look_up (contended.c:{line_of('grab(lock));')})"
    assert (lock["instances"], lock["waits"]) == (2, 2)
    assert list(parties(lock, "holders")) == ["rebuild"]


def test_without_debug_information_symbols_name_locks(work):
    work.compile("contended.c", "-O0", "-g0", instrument=False)
    record(work, "./app", "deadlines")
    assert set(ranked(work)) == {"table_lock", "c11_lock", f"cache+{8 + 5 * 64 + 8:#x}"}


@pytest.mark.parametrize("mode", ["trace", "summary"])
def test_a_condition_is_idleness_until_the_signal(work, programs, mode):
    own = record(work, programs / "plain", "condition", FTRACE_MODE=mode)
    report = work.report("--locks")
    [condition], [lock] = report["conditions"], report["locks"]
    assert (condition["condition"], lock["lock"]) == ("has_work", "table_lock")
    assert list(parties(condition, "waiters")) == list(parties(lock, "waiters")) == ["consume"]
    assert list(parties(condition, "signallers")) == list(parties(lock, "holders")) == ["produce"]
    assert between(condition["wait_ns"], own["idle"], own["consume"] - own["produce"])
    assert between(lock["wait_ns"], own["produce"], own["consume"] - own["idle"])


def test_waits_that_time_out_have_their_holder(work, programs):
    record(work, programs / "hooked", "deadlines")
    locks = ranked(work)
    assert {name: (lock["waits"], lock["gave_up"]) for name, lock in locks.items()} == \
        {"table_lock": (2, 2), "cache.shards[1][2].lock": (4, 4), "c11_lock": (1, 1)}
    for lock in locks.values():
        assert list(parties(lock, "holders")) == ["hold_until_told"]


@pytest.mark.parametrize("mode", MODES)
def test_a_killed_program_shows_its_deadlock(work, programs, mode):
    record(work, programs / "plain", "deadlock", FTRACE_MODE=mode, status=-signal.SIGKILL)
    stuck = {(wait["name"], wait["lock"], wait["holders"][0]["name"], wait["deadlock"])
             for wait in work.report("--locks")["still_waiting"]}
    assert stuck == {("lock_forward", "other_lock", "lock_backward", True),
                     ("lock_backward", "table_lock", "lock_forward", True)}
    assert "\nDeadlock\n" in work.analyze("--locks").stdout


@pytest.mark.parametrize("build", ["plain", "hooked"])
def test_results_errno_and_cancellation_are_unchanged(work, programs, build):
    expected = work.run(programs / build, "results").stdout
    assert work.record(programs / build, "results", FTRACE_LOCKS=1).stdout == expected
    assert work.report("--locks")["still_waiting"] == []


def test_a_forked_child_has_waits_of_its_own(work, programs):
    record(work, programs / "hooked", "fork")
    assert {name: lock["waits"] for name, lock in ranked(work).items()} == \
        {"other_lock": 1, "table_lock": 1}


@pytest.mark.parametrize("flags", [["-O0", "-finstrument-functions"], ["-O2"]], ids=["O0", "O2"])
def test_the_standard_library_is_looked_through(work, flags):
    work.compile("guarded.cpp", "-std=c++17", *flags, compiler="g++", instrument=False)
    record(work, "./app")
    report = work.report("--locks")
    found = {lock["lock"]: [[name.removesuffix("()") for name in parties(lock, role)]
                            for role in ("waiters", "holders")]
             for lock in report["locks"] if lock["lock"] != "shop::door"}
    assert found == {"shop::tills[2].guard": [["pay"], ["count_coins"]],
                     "shop::prices": [["read_prices"], ["raise_prices"]],
                     "shop::ledger": [["book"], ["audit"]]}
    [condition] = report["conditions"]
    assert condition["condition"] == "shop::opening"
    assert [*parties(condition, "waiters"), *parties(condition, "signallers")] == \
        ["queue_up()", "open_up()"]


def test_selections_and_formats(work, programs):
    record(work, programs / "hooked", "turns")
    [lock] = ranked(work, "--thread", "hold_second").values()
    assert (list(parties(lock, "waiters")), list(parties(lock, "holders"))) == \
        (["hold_second"], ["hold_first"])

    events = json.loads(work.analyze("--export", "chrome").stdout)["traceEvents"]
    middle = int(max(event["ts"] for event in events if event["ph"] == "b") * 1000) + 10 * MS
    [whole], [early], [late] = (ranked(work, *window).values() for window in
                                ([], ["--to", f"{middle}ns"], ["--from", f"{middle}ns"]))
    assert early["wait_ns"] > 0 < late["wait_ns"]
    assert early["wait_ns"] + late["wait_ns"] == whole["wait_ns"]
    assert Counter(parties(early, "holders")) + Counter(parties(late, "holders")) == \
        parties(whole, "holders")

    rows = list(csv.DictReader(work.analyze("--locks", "--format", "csv").stdout.splitlines()))
    assert sorted((row["lock"], row["role"], row["name"]) for row in rows) == [
        ("table_lock", "holder", "hold_first"), ("table_lock", "holder", "hold_second"),
        ("table_lock", "total", ""),
        ("table_lock", "waiter", "come_last"), ("table_lock", "waiter", "hold_second")]


def test_the_option_records_beside_any_view(work, programs):
    text = work.analyze("--run", "--locks", "--", programs / "hooked", "global").stdout
    assert "table_lock" in text and "rebuild" in text
    text = work.analyze("--run", "--locks", "--tree", "--", programs / "hooked", "other").stdout
    assert "other_lock" not in text and list(ranked(work)) == ["other_lock"]
    assert "choose one" in work.analyze("--locks", "--tree", status=2).stderr


def test_locks_alone_need_no_calls(work, programs):
    text = work.analyze("--run", "--locks", "--", programs / "plain", "global").stdout
    assert "threads, and no traced calls" in text and "0 calls" not in text
    error = work.analyze("--run", "--locks", "--", "true", status=1).stderr
    assert "No thread had to wait" in error and "-finstrument-functions" not in error
    work.compile("int main(void) {}\n", "-static", instrument=False)
    error = work.analyze("--run", "--locks", "--", "./app", status=1).stderr
    assert "No thread had to wait" not in error and "static" in error


def test_nothing_happens_unless_it_is_asked_for(work, programs):
    work.record(programs / "plain", "deadlines")
    assert not (work / "trace.bin").exists()
    work.record(programs / "hooked", "deadlines")
    report = work.report("--locks")
    assert report["locks"] == [] and "FTRACE_LOCKS=1" in report["warnings"][-1]
    exported = work.run("nm", "-D", "--defined-only", work.shim).stdout
    assert "mutex" not in exported and "cond" not in exported


@pytest.mark.parametrize("mode", MODES)
def test_many_locks_take_no_more_room(work, programs, mode):
    sizes = []
    for count in (10_000, 40_000):
        record(work, programs / "plain", "many", count, FTRACE_MODE=mode)
        sizes.append((work / "trace.bin").stat().st_size)
    report = work.report("--locks")
    [lock] = report["locks"]
    assert (sizes[1] < sizes[0] + 1000) == (mode != "trace")
    assert (lock["waits"] == 40_000) == (mode != "ring")
    assert any("latest waits" in warning for warning in report["warnings"]) == (mode == "ring")


def test_waits_that_do_not_fit_are_counted(work, programs):
    record(work, programs / "plain", "many", 5000, FTRACE_MAX_SIZE="128K")
    report = work.report("--locks")
    [missing] = [warning.split()[0] for warning in report["warnings"] if "waits for" in warning]
    assert report["locks"][0]["waits"] + int(missing.replace(",", "")) == 5000


def test_the_waits_of_threads_that_have_come_and_gone(work):
    work.compile(r"""
        #include <pthread.h>
        static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
        static void *knock(void *unused) {
            pthread_mutex_timedlock(&gate, &(struct timespec){0});
            return unused;
        }
        int main(void) {
            pthread_mutex_lock(&gate);
            for (pthread_t thread, i = 0; i < 200; i++, pthread_join(thread, 0))
                pthread_create(&thread, 0, knock, 0);
        }""", instrument=False)
    for mode in ("trace", "summary"):
        record(work, FTRACE_MODE=mode)
        lock = ranked(work)["gate"]
        assert (lock["waits"], list(parties(lock, "holders"))) == (200, ["main"])
    record(work, FTRACE_MODE="ring")
    assert any("latest waits" in warning for warning in work.report("--locks")["warnings"])


def test_the_static_library_says_that_it_cannot_see_locks(work):
    work.compile("int main(void) {}\n", ARCHIVE, "-llz4")
    assert "ignoring FTRACE_LOCKS" in work.run("./app", FTRACE_LOCKS=1).stderr
    assert "has no locks" in work.analyze("--locks").stderr


def test_live_chunks_may_hold_anything(work, programs):
    record(work, programs / "plain", "deadlines", "many", 20, "deadlock", status=-signal.SIGKILL)
    whole, chance = (work / "trace.bin").read_bytes(), random.Random(17)
    starts = [found.start() + 40 for found in re.finditer(rb"\xe9\xb5\xf1\xc7\x09\0\0\0", whole)]
    assert len(starts) >= 3
    for view in [["--locks"], ["--export", "chrome"]] * 6:
        data = bytearray(whole)
        for _ in range(200):
            data[chance.choice(starts) + chance.randrange(1920)] = chance.choice([0, 1, 4, 255])
        (work / "trace.bin").write_bytes(data)
        work.analyze(*view)
