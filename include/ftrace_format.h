/* The trace file: its header, chunks, events and trees. docs/format.md is the specification.
 *
 * Everything is little-endian, and every structure has the same layout on 32- and 64-bit targets.
 * A file is an FtFileHeader followed by chunks, each at a multiple of 8 bytes. */
#ifndef FTRACE_FORMAT_H
#define FTRACE_FORMAT_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define FT_FILE_MAGIC "\211FTRACE\n"
#define FT_CHUNK_MAGIC 0xC7F1B5E9u

enum {
    FT_VERSION = 1,
    FT_ALIGNMENT = 8,
    FT_MAX_CHUNK_SIZE = 1 << 22, /* a payload, packed or unpacked */
    FT_MAX_SLOTS = 1 << 16,      /* in one events chunk */
    FT_BLOCK_CLASSES = 3,
    FT_SPARES_PER_CLASS = 16,
};

/* One reading of the trace's clock and of CLOCK_MONOTONIC, less any time namespace's shift. */
typedef struct {
    uint64_t ticks;
    uint64_t ns;
} FtClockSync;

typedef enum { FT_CLOCK_MONOTONIC = 1, FT_CLOCK_CYCLES = 2 } FtClock;
typedef enum { FT_MODE_TRACE = 1, FT_MODE_SUMMARY = 2, FT_MODE_RING = 3 } FtMode;

/* A trace that went through a pipe repeats this header between chunks; `lost_events` then
 * add up. */
typedef struct {
    char magic[8];
    uint32_t version;
    uint32_t size; /* of this header: the first chunk starts here */
    uint64_t run;
    uint64_t start_realtime_ns;
    FtClockSync start;
    uint32_t clock; /* FtClock */
    uint32_t creator_pid;
    uint64_t creator_start; /* field 22 of /proc/PID/stat, which tells reused pids apart */
    uint64_t checksum;      /* ft_checksum() of the bytes above, with seed 0 */

    /* Writers change the rest in place, atomically. */
    uint64_t end;         /* the first offset that no writer has claimed; 0 in a pipe */
    uint64_t lost_events; /* a lower bound if a process was killed while it was losing events */
    uint32_t loss_errno;  /* why writing first failed, or 0; or an FT_LOSS */
    uint32_t leader_pid;  /* of the run's first process, or 0; for writers, and never changed */
    uint64_t spares[FT_BLOCK_CLASSES]
                   [FT_SPARES_PER_CLASS]; /* offsets of free chunks, for writers */
    uint32_t control; /* FtControl; a header of FT_SHORTEST_HEADER bytes ends before it */
    uint32_t reserved;
} FtFileHeader;

enum { FT_SHORTEST_HEADER = offsetof(FtFileHeader, control) };

enum {
    FT_LOSS_SIZE_CAP = 0x10000, /* FTRACE_MAX_SIZE */
    FT_LOSS_STALLED = 0x10001,  /* the reader of a pipe */
};

typedef enum {
    FT_CONTROL_SNAPSHOT = 1,  /* the file is a copy of one that was still being written */
    FT_CONTROL_LISTENING = 2, /* writers obey commands */
    FT_CONTROL_PAUSED = 4,    /* what the last command asked for */
    FT_CONTROL_STEP = 256,    /* each command adds this */
} FtControl;

/* ---- Chunks ---- */

typedef enum {
    FT_CHUNK_FREE = 1,           /* nothing; its checksum is 0 */
    FT_CHUNK_RECORDS = 2,        /* FtRecordsHeader, records: ftrace_record_format.h */
    FT_CHUNK_PACKED_RECORDS = 3, /* FtRecordsHeader, the records as one LZ4 block */
    FT_CHUNK_EVENTS = 4,         /* FtEventsHeader, FtSlots up to the first FT_EMPTY or the end */
    FT_CHUNK_PACKED_EVENTS = 5,  /* FtEventsHeader, FtPackedEvents, its five columns */
    FT_CHUNK_TREE = 6,           /* FtTreeHeader, FtNodes */
    FT_CHUNK_DEATH = 7,          /* FtDeath; in no stream */
    FT_CHUNK_LOCKS = 9,          /* ftrace_lock_format.h */
} FtChunkKind;

/* Chunks form streams: the records of a process (`thread` is 0), and the events or the tree of each
 * thread. `sequence` counts from 0 within a stream; file order means nothing.
 *
 * A chunk whose `checksum` is 0 is live: a buffer that the program writes, or was writing when it
 * died. When one fills, the writer appends its packed twin with the same sequence number, marks the
 * live chunk free, empties it, and gives it its next identity, `kind` last. So a valid packed twin
 * wins over a live chunk, and the live chunk stands in for a twin that is torn or missing. */
typedef struct {
    uint32_t magic;
    uint32_t kind;       /* FtChunkKind; a reader skips kinds that it does not know */
    uint32_t size;       /* of the payload; a multiple of FT_ALIGNMENT */
    uint32_t size_check; /* ft_size_check(size) */
    uint64_t process;    /* random; a new one after each fork and exec */
    uint32_t thread;     /* counts from 1 within the process */
    uint32_t sequence;
    uint64_t checksum; /* ft_chunk_checksum(), or 0 */
} FtChunk;

static inline uint32_t ft_size_check(uint32_t size) {
    return ~size * 0x9E3779B1u;
}

/* Fletcher sums over 64-bit words, mixed at the end. `size` is a multiple of 8. Never 0. */
static inline uint64_t ft_checksum(const void *data, size_t size, uint64_t seed) {
    const uint64_t multiplier = 0x9E3779B97F4A7C15u;
    uint64_t sum = seed + size, sum_of_sums = 0;
    for (size_t at = 0; at < size; at += sizeof sum) {
        uint64_t word;
        memcpy(&word, (const char *)data + at, sizeof word);
        sum += word ^ word >> 29;
        sum_of_sums += sum;
    }
    uint64_t mixed = sum * multiplier;
    mixed = ((mixed ^ mixed >> 32) + sum_of_sums) * multiplier;
    return mixed ? mixed : 1;
}

static inline uint64_t ft_chunk_checksum(const FtChunk *chunk, const void *payload) {
    return ft_checksum(payload, chunk->size, ft_checksum(chunk, offsetof(FtChunk, checksum), 0));
}

/* The process that started the run saw that this one had been killed. */
typedef struct {
    uint32_t pid;
    uint32_t reserved;
    uint64_t ns; /* CLOCK_MONOTONIC */
} FtDeath;

/* ---- Events ---- */

/* A code is a kind in its top 4 bits and an operand in the other 28. The shim has already repaired
 * jumps and unwinding, so the events of a thread are well nested and an exit names no function. */
enum { FT_OPERAND_BITS = 28, FT_OPERAND_MASK = (1 << FT_OPERAND_BITS) - 1, FT_EXIT = 0 };

typedef enum {
    FT_ENTER = 0,     /* function id; the code 0 is FT_EXIT */
    FT_RESUME = 1,    /* function id: opens a frame that is no new call (fork, coroutine) */
    FT_LEAVE = 2,     /* FtLeave: closes the innermost frame, whose exit hook did not run */
    FT_EPOCH = 3,     /* bits 32 to 59 of the time of this and the following slots */
    FT_STATE = 4,     /* FtState of the thread from now until the next FT_STATE */
    FT_MARK = 5,      /* function id of a label: an instant */
    FT_SAMPLE = 6,    /* address id of the program counter; 0 inside the shim */
    FT_CALL_SITE = 7, /* address id of a return address of the last sample, innermost first */
    FT_WEIGHT = 8,    /* microseconds of CPU time that each following sample stands for */
    FT_LEFT_OUT = 9,  /* calls that a filter left out of the innermost frame: ft_left_out_code() */
    FT_GUESS = 10,    /* 0: the shim could not be sure of a call's parent */
    FT_VIA = 11,      /* function id: a dropped one that the next sample fell in, outermost first */
    FT_VALUE = 12,    /* a value of the innermost frame, or a counter: ft_value_code() */
    FT_VALUE_PART = 14, /* more of that */
    FT_EMPTY = 15,      /* the first unused slot of a live chunk */
} FtEventKind;

typedef enum { FT_LEAVE_ABANDONED = 0, FT_LEAVE_SUSPENDED = 1 } FtLeave;

typedef enum {
    FT_STATE_RUNNING = 0,
    FT_STATE_TRACER = 1, /* the shim packs, writes or looks up a name */
    FT_STATE_BLOCKED = 2,
    FT_STATE_PREEMPTED = 3,
} FtState;

static inline uint32_t ft_code(FtEventKind kind, uint32_t operand) {
    return (uint32_t)kind << FT_OPERAND_BITS | (operand & FT_OPERAND_MASK);
}

static inline FtEventKind ft_code_kind(uint32_t code) {
    return (FtEventKind)(code >> FT_OPERAND_BITS);
}

/* The ways through the recorder, which differ in cost. */
typedef enum {
    FT_ENTRY_HOOKED = 0,
    FT_ENTRY_HOOKED_DROPPED = 1, /* left out at once, without a look at the clock */
    FT_ENTRY_PATCHED = 2,
    FT_ENTRY_PATCHED_DROPPED = 3,
    FT_ENTRY_COUNT = 4,
} FtEntry;

static inline uint32_t ft_left_out_code(FtEntry entry, uint32_t calls) {
    return ft_code(FT_LEFT_OUT, calls * FT_ENTRY_COUNT + entry);
}

static inline FtEntry ft_left_out_entry(uint32_t code) {
    return (FtEntry)(code % FT_ENTRY_COUNT);
}

static inline uint32_t ft_left_out_calls(uint32_t code) {
    return (code & FT_OPERAND_MASK) / FT_ENTRY_COUNT;
}

/* A value is an FT_VALUE and the FT_VALUE_PARTs that follow it at once, in the same chunk. One that
 * lacks some of them is void. The operand holds its place, whether it is text, how many parts it
 * has and its first bits. The first part of a tag or a counter is the function id of its label.
 *
 * A number is ft_zigzag() of its 64 bits, lowest bits first. The first bits of a text are its
 * length and FT_TEXT_*, and each part has three of its bytes, the first in the lowest bits. */
enum {
    FT_MOST_ARGUMENTS = 29, /* whose places count from 0 */
    FT_PLACE_RESULT = 29,
    FT_PLACE_TAG = 30,
    FT_PLACE_COUNTER = 31,

    FT_VALUE_FIRST_BITS = 15,
    FT_VALUE_MOST_PARTS = 127,
    FT_VALUE_IS_TEXT = 1 << 22,
    FT_VALUE_PLACE_SHIFT = 23,

    FT_LONGEST_TEXT = 256,
    FT_TEXT_BYTES_PER_PART = 3,
    FT_TEXT_LENGTH_MASK = 0x1FF,
    FT_TEXT_IS_CUT = 0x200,
    FT_TEXT_IS_NULL = 0x400,
};

static inline uint32_t ft_value_code(uint32_t place, uint32_t parts, uint32_t first_bits) {
    return ft_code(FT_VALUE,
                   place << FT_VALUE_PLACE_SHIFT | parts << FT_VALUE_FIRST_BITS | first_bits);
}

static inline uint64_t ft_zigzag(uint64_t number) {
    return number << 1 ^ -(number >> 63);
}

typedef struct {
    uint32_t code;
    uint32_t time; /* the low half of the clock. It may step back a little: read that as no time */
} FtSlot;

/* Each chunk can be read alone: its first `context_count` slots are no events but the function ids
 * of the frames open at `start_ticks`, outermost first, and the thread is FT_STATE_RUNNING. */
typedef struct {
    FtClockSync sync;
    uint64_t start_ticks; /* when the previous chunk ended; gives the first epoch */
    uint32_t context_count;
    uint32_t context_cut; /* 1 if the stack was deeper, and only its innermost frames are given */
} FtEventsHeader;

/* The slots, context included, as five columns in this order:
 *   flags   (count + 7) / 8 bytes, low bit first: 0 for FT_EXIT, 1 for the next code
 *   codes   one LZ4 block of 16-bit codes; FT_WIDE_CODE stands for the next wide code
 *   wide    `wide_count` 32-bit codes, unaligned
 *   steps   (count + 1) / 2 bytes of 4-bit steps, low half first; FT_LONG_STEP: the next long step
 *   long    `long_size` bytes of LEB128 steps
 * A step is (time >> shift) less the previous slot's, modulo 2^(32 - shift); the first is
 * from 0. */
typedef struct {
    uint32_t count;
    uint32_t shift;
    uint32_t codes_size;
    uint32_t wide_count;
    uint32_t long_size;
    uint32_t reserved;
} FtPackedEvents;

enum { FT_WIDE_CODE = 0xFFFF, FT_LONG_STEP = 15 };

/* ---- Trees (summary mode) ---- */

/* Nodes refer to each other by their address in the traced process. */
typedef struct {
    uint64_t address; /* of this chunk's first node */
    /* The rest is kept in the stream's first chunk only. */
    uint64_t current; /* the node that the thread is in; ignore its lowest bit */
    FtClockSync sync; /* time has been handed out up to here */
    uint64_t reserved[3];
} FtTreeHeader;

/* The stream's first node is the root: outside every frame. Any other node whose code is 0 is
 * unused. A parent comes before its children, and siblings with one code add up. By kind:
 *   FT_ENTER      `count` calls, less one while the node is `current` or above it (so -1 in a frame
 *                 that a child inherited); `ticks` of self time, less that of its FT_STATE children
 *   FT_STATE      `ticks` that the parent spent in that state, in `count` stretches (0: unknown)
 *   FT_SAMPLE     `count` samples in the parent at that address; `ticks` is their weight, which is
 *                 part of the parent's own `ticks`
 *   FT_CALL_SITE  under the root: samples and weight with that return address on the stack
 *   FT_MARK       `count` marks
 *   FT_LEFT_OUT   `count` calls; the code holds only their FtEntry
 *   FT_VIA        nothing itself; samples and further FT_VIA nodes lie below it
 *   FT_GUESS      `count` guesses */
typedef struct {
    uint64_t parent;
    uint32_t code;
    uint32_t scope; /* the writer's filter state */
    uint64_t count;
    uint64_t ticks;
} FtNode;

#endif
