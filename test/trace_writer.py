"""Writes synthetic traces, following docs/format.md and sharing no code with the product.

    trace = Trace()
    thread = trace.process().thread()
    with thread.call("main"):
        thread.run(100)
        thread.leaf("parse", 2000)
    trace.save(work / "trace.bin")

Names are text or bytes, and become ELF symbols. By default a tick is a nanosecond.
"""

import contextlib
import hashlib
import struct
from dataclasses import dataclass, field
from pathlib import Path

FREE, RECORDS, PACKED_RECORDS, EVENTS, PACKED_EVENTS, TREE = range(1, 7)
LOCKS, MUTEX, CONDITION = 9, 1, 4
ENTER, RESUME, LEAVE, EPOCH, STATE, MARK, SAMPLE, CALL_SITE, WEIGHT = range(9)
EXIT, VALUE, VALUE_PART, EMPTY = 0, 12, 14, 15
RESULT, TAG, COUNTER = range(29, 32)
SIGNED, UNSIGNED, BOOLEAN, FLOAT, DOUBLE, POINTER, TEXT = range(1, 8)
RUNNING, TRACER, BLOCKED, PREEMPTED = range(4)
PERF, PERF_USER, CPU_TIMER = range(1, 4)
MODES = {"trace": 1, "summary": 2, "ring": 3}
RECORD_KINDS = ["process", "argument", "filter", "module", "symbol", "function", "label",
                "address", "thread", "cost", "sampling", "code", "note", "exit"]
HEADER_SIZE = 480
SIZE_CAP = 0x10000
FUNCTION_SIZE = 0x100
MASK64 = (1 << 64) - 1


def checksum(data, seed=0):
    multiplier = 0x9E3779B97F4A7C15
    total, total_of_totals = seed + len(data), 0
    for (word,) in struct.iter_unpack("<Q", data):
        total += word ^ word >> 29
        total_of_totals += total
    mixed = total * multiplier & MASK64
    return ((mixed ^ mixed >> 32) + total_of_totals) * multiplier & MASK64 or 1


def encoded(text):
    return text.encode() if isinstance(text, str) else text


def padded(data):
    return data + bytes(-len(data) % 8)


def code(kind, operand=0):
    return kind << 28 | operand


def lz4_block(data):
    """A valid LZ4 block that is one run of literals."""
    if len(data) < 15:
        return bytes([len(data) << 4]) + data
    full, rest = divmod(len(data) - 15, 255)
    return b"\xf0" + b"\xff" * full + bytes([rest]) + data


def leb128(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + leb128(number >> 7)


def pack_slots(slots, shift):
    flags = bytes(sum((value != EXIT) << bit for bit, (value, _) in enumerate(slots[at:at + 8]))
                  for at in range(0, len(slots), 8))
    narrow = b"".join(struct.pack("<H", min(value, 0xFFFF)) for value, _ in slots if value != EXIT)
    wide = [struct.pack("<I", value) for value, _ in slots if value >= 0xFFFF]
    times = [0] + [ticks >> shift for _, ticks in slots]
    steps = [(now - before) % (1 << 32 - shift) for before, now in zip(times, times[1:])]
    long_steps = b"".join(leb128(step) for step in steps if step >= 15)
    halves = [min(step, 15) for step in steps] + [0]
    pairs = bytes(low | high << 4 for low, high in zip(halves[::2], halves[1::2]))
    codes = lz4_block(narrow)
    sizes = struct.pack("<6I", len(slots), shift, len(codes), len(wide), len(long_steps), 0)
    return sizes + flags + codes + b"".join(wide) + pairs + long_steps


@dataclass
class Chunk:
    kind: int
    process: int
    thread: int
    sequence: int
    payload: bytes
    live: bool = False

    def __bytes__(self):
        payload = padded(self.payload)
        size_check = ~len(payload) * 0x9E3779B1 & 0xFFFFFFFF
        start = struct.pack("<4IQ2I", 0xC7F1B5E9, self.kind, len(payload), size_check,
                            self.process, self.thread, self.sequence)
        seal = 0 if self.live else checksum(payload, checksum(start))
        return start + struct.pack("<Q", seal) + payload


@dataclass
class Piece:
    """The events of one chunk, as (code, ticks), and the function ids open at its start."""

    start: int
    context: list
    events: list = field(default_factory=list)


class Thread:
    def __init__(self, process, number, tid, name):
        self.process, self.number, self.tid, self.name = process, number, tid, name
        self.now = process.trace.start
        self.stack, self.waits = [], []
        self.pieces = [Piece(self.now, [])]
        self.epoch = self.now >> 32
        self.describe(phase=1)

    def describe(self, phase, cpu_ns=0, waited_ms=0):
        self.process.record("thread", struct.pack("<4I2Q", self.number, self.tid, phase, waited_ms,
                                                  self.now, cpu_ns), self.name)

    def end(self, cpu_ns=0):
        self.describe(phase=3, cpu_ns=cpu_ns)

    def run(self, ticks):
        self.now += ticks

    def new_chunk(self):
        self.pieces.append(Piece(self.now, list(self.stack)))
        self.epoch = self.now >> 32

    def event(self, kind, operand=0):
        if self.now >> 32 != self.epoch:
            self.epoch = self.now >> 32
            self.event(EPOCH, self.epoch)
        self.pieces[-1].events.append((code(kind, operand), self.now))

    def enter(self, name, module=None, kind=ENTER):
        self.stack.append(self.process.function(name, module))
        self.event(kind, self.stack[-1])

    def exit(self, kind=ENTER):
        self.stack.pop()
        self.event(kind)

    @contextlib.contextmanager
    def call(self, name, module=None):
        self.enter(name, module)
        yield
        self.exit()

    def leaf(self, name, ticks, module=None):
        with self.call(name, module):
            self.run(ticks)

    @contextlib.contextmanager
    def region(self, name):
        self.stack.append(self.process.label(name))
        self.event(ENTER, self.stack[-1])
        yield
        self.exit()

    def pause(self, state, ticks):
        self.event(STATE, state)
        self.run(ticks)
        self.event(STATE, RUNNING)

    def wait(self, kind, address, ticks, holder):
        """For a lock or a condition outside every module. `holder` answers for all of it."""
        if not any(thread.waits for thread in self.process.threads):
            self.process.record(55, b"")
        self.waits.append(struct.pack("<4Q3I2BH", address, ticks, self.now, 0, 0, 0, 0, kind, 0, 1)
                          + struct.pack("<Q2I", ticks, 0, holder.number))
        self.run(ticks)

    def mark(self, name):
        self.event(MARK, self.process.label(name))

    def value(self, place, value, label=None):
        """`value` is a number or bytes. A tag and a counter have a label."""
        parts = [self.process.label(label)] if label else []
        if isinstance(value, bytes):
            first = 1 << 22 | len(value)
            parts += (int.from_bytes(value[at:at + 3], "little") for at in range(0, len(value), 3))
        else:
            bits = (value << 1 ^ -(value >> 63 & 1)) & MASK64
            first = bits & 0x7FFF
            parts += (bits >> at & 0xFFFFFFF for at in range(15, bits.bit_length(), 28))
        self.event(VALUE, place << 23 | len(parts) << 15 | first)
        for part in parts:
            self.event(VALUE_PART, part)

    def sample(self, name, module=None):
        """A sample in the named function; `name` may be a bare address, or None for the shim."""
        self.event(SAMPLE, 0 if name is None else self.process.address(name, module))

    def events_chunk(self, sequence, packed=True, live=False):
        trace, piece = self.process.trace, self.pieces[sequence]
        context = piece.context[-trace.max_context:]
        slots = [(function, piece.start) for function in context] + piece.events
        payload = trace.sync(slots[-1][1] if slots else piece.start)
        payload += struct.pack("<Q2I", piece.start, len(context), context != piece.context)
        if packed:
            payload += pack_slots(slots, trace.shift)
        else:
            slots += [(code(EMPTY), 0), (EXIT, 0)]
            payload += b"".join(struct.pack("<2I", value, now & 0xFFFFFFFF) for value, now in slots)
        return Chunk(PACKED_EVENTS if packed else EVENTS, self.process.id, self.number, sequence,
                     payload, live)

    def tree(self):
        """The events as summary mode keeps them: {path of codes: [count, ticks]}, and the path."""
        nodes, path, state, before = {(): [0, 0]}, (), RUNNING, self.pieces[0].start
        weight = round(self.process.period_ns / self.process.trace.ns_per_tick)
        events = [event for piece in self.pieces for event in piece.events]
        for value, now in events + [(code(EPOCH), self.now)]:
            owner = path + (code(STATE, state),) if state else path
            nodes.setdefault(owner, [0, 0])[1] += now - before
            before, (kind, operand) = now, divmod(value, 1 << 28)
            if value == EXIT or kind == LEAVE:
                path = path[:-1]
            elif kind in (ENTER, RESUME):
                path += (operand,)
                nodes.setdefault(path, [0, 0])[0] += kind == ENTER
            elif kind == STATE:
                state = operand
            elif kind in (MARK, SAMPLE):
                node = nodes.setdefault(path + (value,), [0, 0])
                node[0] += 1
                node[1] += weight * (kind == SAMPLE)
        return nodes, path

    def tree_chunks(self, nodes_per_chunk=5):
        nodes, current = self.tree()
        addresses = {path: 0x7000_0000 - i // nodes_per_chunk * 0x1000 + i % nodes_per_chunk * 32
                     for i, path in enumerate(nodes)}
        paths = list(nodes)
        for sequence, first in enumerate(range(0, len(paths), nodes_per_chunk)):
            payload = struct.pack("<2Q", addresses[paths[first]], addresses[current] | 1)
            payload += self.process.trace.sync(self.now) + bytes(24)
            for path in paths[first:first + nodes_per_chunk]:
                count, ticks = nodes[path]
                is_open = bool(path) and current[:len(path)] == path
                payload += struct.pack("<Q2IqQ", addresses[path[:-1]], path[-1] if path else 0, 0,
                                       count - is_open, ticks)
            yield Chunk(TREE, self.process.id, self.number, sequence, payload + bytes(32))

    def lock_chunks(self):
        waits = b"".join(self.waits)
        payload = struct.pack("<2I", len(waits), 0) + waits
        return [Chunk(LOCKS, self.process.id, self.number, 1, payload)] if waits else []

    def chunks(self):
        if self.process.mode == "summary":
            return list(self.tree_chunks())
        return [self.events_chunk(sequence, packed=self.process.mode == "trace")
                for sequence in range(len(self.pieces))] + self.lock_chunks()


class Process:
    def __init__(self, trace, pid, command, mode, host, exits):
        self.trace, self.pid, self.mode, self.exits = trace, pid, mode, exits
        self.id = 0x1D00 + len(trace.processes)
        self.records, self.threads, self.ids = [], [], {}
        self.next_ids = dict.fromkeys(["module", "function", "address"], 1)
        self.period_ns = 0
        self.program = command[0]
        self.record("process", struct.pack("<4I", pid, 1, 0, MODES[mode]) + trace.sync(trace.start),
                    host, self.program)
        for word in command:
            self.record("argument", b"", word)

    def record(self, kind, structure, *strings):
        """`kind` is a name from RECORD_KINDS, or a number."""
        body = padded(structure + b"".join(encoded(text) + b"\0" for text in strings))
        number = kind if isinstance(kind, int) else RECORD_KINDS.index(kind) + 1
        self.records.append(struct.pack("<2I", number, 8 + len(body)) + body)

    def thread(self, name="app", tid=None):
        number = len(self.threads) + 1
        self.threads.append(Thread(self, number, tid or self.pid + number - 1, name))
        return self.threads[-1]

    def signature(self, function, places):
        """`places` gives each a name, a type and its enumerators."""
        for place, (name, kind, enumerators) in places.items():
            fields = struct.pack("<I2H", self.function(function), place, kind)
            self.record(41, fields, name, enumerators)

    def cost(self, callee, caller):
        self.record("cost", struct.pack("<2I", round(callee * 256), round(caller * 256)))

    def sampling(self, period_ns, source=PERF, purpose=2):
        self.period_ns = period_ns
        self.record("sampling", struct.pack("<2IQ", source, purpose, period_ns))

    def generated_code(self, name, start, size, ticks):
        self.record("code", struct.pack("<3Q", start, size, ticks), name)

    def _id(self, space, key, define):
        if (space, key) not in self.ids:
            self.ids[space, key] = self.next_ids[space]
            self.next_ids[space] += 1
            define(self.ids[space, key])
        return self.ids[space, key]

    def _locate(self, name, module):
        if isinstance(name, int):
            return 0, name
        path = module or self.program
        module_id = self._id("module", path, lambda new: self.record(
            "module", struct.pack("<2I32s2Q", new, 4, b"made", 0, 0), path))
        # The same in every trace, as befits one build id.
        offset = int(hashlib.sha1(encoded(name)).hexdigest()[:12], 16) * FUNCTION_SIZE
        self.record("symbol", struct.pack("<2I2Q", module_id, 0, offset, FUNCTION_SIZE), name, "")
        return module_id, offset

    def _define(self, space, name, module):
        return self._id(space, (name, module), lambda new: self.record(
            space, struct.pack("<2IQ", new, *self._locate(name, module))))

    def function(self, name, module=None):
        return self._define("function", name, module)

    def address(self, name, module=None):
        return self._define("address", name, module)

    def label(self, name):
        return self._id("function", name, lambda new: self.record(
            "label", struct.pack("<2IQ", new, 0, 0), name))

    def chunks(self, records_per_chunk=1000):
        records = list(self.records)
        if self.exits:
            end = max([thread.now for thread in self.threads], default=self.trace.start)
            records.append(struct.pack("<2I", len(RECORD_KINDS), 24) + self.trace.sync(end))
        for sequence, first in enumerate(range(0, len(records), records_per_chunk)):
            data = b"".join(records[first:first + records_per_chunk])
            block = lz4_block(data) if self.exits else b""
            payload = struct.pack("<2I", len(data), len(block)) + (block or data + bytes(16))
            yield Chunk(PACKED_RECORDS if block else RECORDS, self.id, 0, sequence, payload,
                        live=not block)
        for thread in self.threads:
            yield from thread.chunks()


@dataclass
class Trace:
    ns_per_tick: float = 1
    start: int = 1 << 20
    start_monotonic_ns: int = 10**9
    start_realtime_ns: int = 1_700_000_000 * 10**9
    shift: int = 0
    max_context: int = 1000
    version: int = 1
    lost_events: int = 0
    loss_errno: int = 0
    processes: list = field(default_factory=list)

    def process(self, pid=None, command=("/bin/app",), mode="trace", host="example", exits=True):
        pid = pid or 1000 * (len(self.processes) + 1)
        self.processes.append(Process(self, pid, command, mode, host, exits))
        return self.processes[-1]

    def sync(self, ticks):
        elapsed_ns = round((ticks - self.start) * self.ns_per_tick)
        return struct.pack("<2Q", ticks, self.start_monotonic_ns + elapsed_ns)

    def header(self, end=0):
        fixed = b"\x89FTRACE\n" + struct.pack("<2I2Q", self.version, HEADER_SIZE, 0x5EED,
                                              self.start_realtime_ns)
        clock = 1 if self.ns_per_tick == 1 else 2
        fixed += self.sync(self.start) + struct.pack("<2IQ", clock, 1, 0)
        counters = struct.pack("<3QI", checksum(fixed), end, self.lost_events, self.loss_errno)
        return (fixed + counters).ljust(HEADER_SIZE, b"\0")

    def chunks(self):
        return [chunk for process in self.processes for chunk in process.chunks()]

    def save(self, path, chunks=None):
        """`chunks`, which may hold bytes too, replaces the trace's own."""
        body = b"".join(bytes(chunk) for chunk in (self.chunks() if chunks is None else chunks))
        Path(path).write_bytes(self.header(end=HEADER_SIZE + len(body)) + body)
        return path
