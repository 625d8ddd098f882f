/* The records of a trace: what FT_CHUNK_RECORDS holds. See docs/format.md. */
#ifndef FTRACE_RECORD_FORMAT_H
#define FTRACE_RECORD_FORMAT_H

#include "ftrace_format.h"

enum { FT_MAX_BUILD_ID = 32, FT_COST_SCALE = 256 };

typedef struct {
    uint32_t used;        /* bytes of whole records, unpacked */
    uint32_t packed_size; /* of the LZ4 block; 0 in FT_CHUNK_RECORDS */
} FtRecordsHeader;

/* A record is this header, its structure, then the strings named below, each ending in NUL, then
 * zeros up to a multiple of 8. Ids count from 1 within a process. Readers skip unknown kinds. */
typedef struct {
    uint32_t kind; /* FtRecordKind */
    uint32_t size; /* with this header and the padding */
} FtRecord;

typedef enum {
    FT_RECORD_PROCESS = 1,     /* FtProcessRecord; host, executable */
    FT_RECORD_ARGUMENT = 2,    /* one word of the command line */
    FT_RECORD_FILTER = 3,      /* variable, value: a setting that left calls out */
    FT_RECORD_MODULE = 4,      /* FtModuleRecord; path */
    FT_RECORD_SYMBOL = 5,      /* FtSymbolRecord; symbol, source file of a static function or "" */
    FT_RECORD_FUNCTION = 6,    /* FtAddressRecord: defines a function id */
    FT_RECORD_LABEL = 7,       /* FtAddressRecord with only `id`; name: of a region or a mark */
    FT_RECORD_ADDRESS = 8,     /* FtAddressRecord: defines an address id */
    FT_RECORD_THREAD = 9,      /* FtThreadRecord; name. Repeats as the thread changes */
    FT_RECORD_COST = 10,       /* FtCostRecord. Repeats; use the median */
    FT_RECORD_SAMPLING = 11,   /* FtSamplingRecord */
    FT_RECORD_CODE = 12,       /* FtCodeRecord; name: generated code */
    FT_RECORD_NOTE = 13,       /* a warning for the report */
    FT_RECORD_EXIT = 14,       /* FtClockSync: the process called exit() or _exit() */
    FT_RECORD_ENTRY_COST = 15, /* FtEntryCostRecord. Repeats; use the median */
    FT_RECORD_ENTRY = 16,      /* FtEntryRecord */
    FT_RECORD_PATCH = 17,      /* FtPatchRecord; real path of the module */
    FT_RECORD_HOLDING = 18,    /* FtHoldingRecord */
    FT_RECORD_PATTERN = 19,    /* FtPatternRecord; variable, one of its patterns */
    FT_RECORD_PATCH_GLOB = 23, /* FtPatchGlobRecord; one glob of FTRACE_PATCH */
    FT_RECORD_THREAD_SOURCE = 24, /* FtThreadSourceRecord */
    FT_RECORD_TAIL = 25,          /* FtTailRecord */
    FT_RECORD_CPU = 26,           /* FtCpuRecord */
    FT_RECORD_DROPPED = 28,       /* FtDroppedRecord */
    FT_RECORD_DETACHED = 40,      /* nothing: the exit that follows only ends the recording */
    FT_RECORD_VALUE = 41,         /* FtValueRecord; name, enumerators as in 0=RED;1=GREEN */
    FT_RECORD_IMPORTS = 50,       /* FtImportsRecord; real path of the module, symbols */
    FT_RECORD_CALLEE = 51,        /* FtCalleeRecord; the symbol that it was called by */
    FT_RECORD_LOCKS = 55,         /* nothing: the process has FTRACE_LOCKS */
    FT_RECORD_LOCK_SITE = 56,     /* FtLockSiteRecord, in ftrace_lock_format.h */
    FT_RECORD_LOCK_ROLE = 57,     /* FtLockRoleRecord, likewise */
    FT_RECORD_LOCK_AREA = 58,     /* FtLockAreaRecord, likewise */
} FtRecordKind;

typedef struct {
    uint32_t pid;
    uint32_t parent_pid;
    uint32_t uid;
    uint32_t mode; /* FtMode */
    FtClockSync start;
} FtProcessRecord;

typedef struct {
    uint32_t id;
    uint32_t build_id_size;
    uint8_t build_id[FT_MAX_BUILD_ID];
    uint64_t file_size;     /* with the next field, identifies a file that has no build id */
    uint64_t file_mtime_ns; /* if the file was gone and its size is 0, a checksum of its symbols */
} FtModuleRecord;

typedef enum {
    FT_SYMBOL_LOCAL = 1,
    FT_SYMBOL_WEAK = 2,
    FT_SYMBOL_OLD_VERSION = 4, /* kept only for programs that were linked long ago */
} FtSymbolTraits;

/* Offsets are the addresses that the module's own symbol table uses. Several symbols may have one.
 */
typedef struct {
    uint32_t module;
    uint32_t traits; /* FtSymbolTraits */
    uint64_t offset;
    uint64_t size;
} FtSymbolRecord;

typedef struct {
    uint32_t id;
    uint32_t module; /* 0: in no module, and `offset` is the address itself */
    uint64_t offset;
} FtAddressRecord;

typedef enum {
    FT_THREAD_STARTED = 1,
    FT_THREAD_RUNNING = 2,
    FT_THREAD_ENDED = 3,   /* with `ticks` of 0 if nobody saw when */
    FT_THREAD_DROPPED = 4, /* it had ended, and another thread has taken its ring */
} FtThreadPhase;

/* In summary mode a new thread may take over an ended thread's tree: one stream then starts several
 * times, with different tids. */
typedef struct {
    uint32_t thread;
    uint32_t tid;
    uint32_t phase;     /* FtThreadPhase */
    uint32_t waited_ms; /* for a CPU, since FT_THREAD_STARTED; 0 if unknown */
    uint64_t ticks;
    uint64_t cpu_ns; /* the thread's CPU clock, or 0 if unknown */
} FtThreadRecord;

/* What the hooks add to measured times, in ticks times FT_COST_SCALE. */
typedef struct {
    uint32_t callee; /* per call, to the self time of the function called */
    uint32_t caller; /* per call, to the self time of its caller */
} FtCostRecord;

/* The same for any but FT_ENTRY_HOOKED. */
typedef struct {
    uint32_t entry; /* FtEntry */
    uint32_t reserved;
    FtCostRecord cost;
} FtEntryCostRecord;

/* Follows the definition of a function whose calls are not FT_ENTRY_HOOKED. */
typedef struct {
    uint32_t function;
    uint32_t entry; /* FtEntry */
} FtEntryRecord;

typedef enum {
    FT_TYPE_UNKNOWN,
    FT_TYPE_SIGNED,
    FT_TYPE_UNSIGNED,
    FT_TYPE_BOOLEAN,
    FT_TYPE_FLOAT,
    FT_TYPE_DOUBLE,
    FT_TYPE_POINTER,
    FT_TYPE_TEXT,
} FtValueType;

/* Names an argument or the result of a function whose values are recorded. */
typedef struct {
    uint32_t function;
    uint16_t place;
    uint16_t type; /* FtValueType */
} FtValueRecord;

/* FTRACE_OVERHEAD has stopped tracing a function. */
typedef struct {
    uint32_t function;
    uint32_t reserved;
} FtDroppedRecord;

typedef enum {
    FT_SOURCE_PERF = 1,       /* a cpu-clock ring, with context switches */
    FT_SOURCE_PERF_USER = 2,  /* the same, blind while the thread is in the kernel */
    FT_SOURCE_CPU_TIMER = 3,  /* a thread CPU timer; no context switches */
    FT_SOURCE_TICK = 4,       /* the kernel's coarse clock; shows only long switches */
    FT_SOURCE_EVERY_CALL = 5, /* summary times only: nothing to sample with, so calls are timed */
} FtSource;

typedef struct {
    uint32_t source;    /* FtSource */
    uint32_t purpose;   /* FtPurpose */
    uint64_t period_ns; /* as asked for; the weight of a sample before any FT_WEIGHT */
} FtSamplingRecord;

typedef enum {
    FT_PURPOSE_SUMMARY_TIMES = 1,
    FT_PURPOSE_ADDRESSES = 2,
    FT_PURPOSE_SWITCHES = 3, /* context switches alone */
} FtPurpose;

/* Why the patcher leaves a function alone. */
typedef enum {
    FT_LEFT_ALONE_NO_ENTRY, /* not a function: a PLT, a .cold part, _start, a signal return */
    FT_LEFT_ALONE_EXCLUDED, /* by FTRACE_EXCLUDE */
    FT_LEFT_ALONE_NO_UNWIND_ENTRY, /* a symbol names it, but .eh_frame does not */
    FT_LEFT_ALONE_TOO_SHORT,       /* no room for a jump */
    FT_LEFT_ALONE_BRANCH_TARGET,   /* something leads into the bytes that the jump would take */
    FT_LEFT_ALONE_UNMOVABLE,       /* one of its first instructions works only where it is */
    FT_LEFT_ALONE_UNDECODABLE,     /* it holds data, or unknown instructions */
    FT_LEFT_ALONE_BREAKPOINT,      /* a debugger's */
    FT_LEFT_ALONE_READS_RETURN,    /* it uses its own return address */
    FT_LEFT_ALONE_CONVENTION,      /* it is not called, or does not return, in the usual way */
    FT_LEFT_ALONE_COUNT
} FtPatchLeft;

/* Why it leaves a whole module alone. */
typedef enum {
    FT_ACCEPTED,
    FT_REFUSED_HOOKS,   /* it calls __cyg_profile_func_enter, and is traced by that */
    FT_REFUSED_GO,      /* Go moves its stacks */
    FT_REFUSED_MANAGED, /* its garbage collector reads return addresses: OCaml, for example */
    FT_REFUSED_TOOL,    /* the runtime of a sanitizer or of valgrind */
    FT_REFUSED_NO_UNWIND_TABLES,
    FT_REFUSED_TEXT_RELOCATIONS,
    FT_REFUSED_THREADS,      /* other threads may already be running its code */
    FT_REFUSED_NOT_WRITABLE, /* the system forbids changing or making code */
    FT_REFUSED_NO_MEMORY,    /* or none within reach of a jump */
    FT_REFUSED_SHADOW_STACK,
    FT_REFUSED_COUNT
} FtPatchRefusal;

static inline const char *ft_patch_refusal_text(uint32_t refusal) {
    static const char *const texts[FT_REFUSED_COUNT] = {
        [FT_ACCEPTED] = "",
        [FT_REFUSED_HOOKS] = "it has hooks, and is traced by those",
        [FT_REFUSED_GO] = "it is Go code, whose stacks move",
        [FT_REFUSED_MANAGED] = "its garbage collector reads return addresses",
        [FT_REFUSED_TOOL] = "it is the run-time library of a sanitizer or of valgrind",
        [FT_REFUSED_NO_UNWIND_TABLES] = "it has no unwind tables (-fasynchronous-unwind-tables)",
        [FT_REFUSED_TEXT_RELOCATIONS] = "its code has relocations (build it with -fPIC)",
        [FT_REFUSED_THREADS] = "other threads may already have been running it",
        [FT_REFUSED_NOT_WRITABLE] = "the system does not allow code to be made writable",
        [FT_REFUSED_NO_MEMORY] = "there is no memory to be had near it",
        [FT_REFUSED_SHADOW_STACK] = "the processor's shadow stack is on",
    };
    return refusal < FT_REFUSED_COUNT ? texts[refusal]
                                      : "for a reason that this version does not know";
}

typedef struct {
    uint32_t patched;  /* functions */
    uint32_t refusal;  /* FtPatchRefusal; with one, the counts are 0 */
    uint32_t left[13]; /* by FtPatchLeft */
    uint32_t is_named; /* 1 for the executable, and if a glob other than * asked for it */
} FtPatchRecord;

/* A traced module under FTRACE_LIBCALLS. Its second string lists the imported functions whose
 * address it takes, with a space after each: calls through such a pointer are not seen. */
typedef struct {
    uint32_t refusal; /* FtPatchRefusal */
    uint32_t reserved;
} FtImportsRecord;

/* A call that is not timed ends as it begins. */
typedef enum {
    FT_TIMED,
    FT_UNTIMED_CONVENTION,   /* it returns twice, or on another stack */
    FT_UNTIMED_READS_RETURN, /* it looks at who called it */
} FtTiming;

/* A function whose calls are recorded where they leave a traced module. */
typedef struct {
    uint32_t function;    /* its id */
    uint32_t timing;      /* FtTiming */
    uint64_t code_offset; /* its own; or, of an indirect function, that of the chosen code */
} FtCalleeRecord;

/* Repeats when the glob first matches. */
typedef struct {
    uint32_t has_matched;
} FtPatchGlobRecord;

/* Only in a trace that is written in sequence. A process whose last one says 1, and that has no
 * FT_RECORD_EXIT, has lost its latest calls. */
typedef struct {
    uint32_t is_holding; /* calls in its memory that are not in the trace yet */
} FtHoldingRecord;

/* A pattern has matched nothing unless one of its records, in any process, says so. */
typedef struct {
    uint32_t has_matched;
} FtPatternRecord;

/* A thread whose times and context switches may not come from its process's source. */
typedef struct {
    uint32_t thread;
    uint32_t source; /* FtSource, or 0 for none */
} FtThreadSourceRecord;

/* As a process ends, what a thread has done since it last accounted for its time. It is void if the
 * thread's stream goes on past `ticks`. */
typedef struct {
    uint32_t thread;
    uint32_t state; /* FtState: how it waited */
    uint64_t ticks;
    uint64_t waited_ticks; /* the rest of the time, it ran */
} FtTailRecord;

/* CPU time since the process began to record. Repeats; use the last. */
typedef struct {
    uint64_t process_ns;
    uint64_t threads_ns; /* the part that its recorded threads used while they were recorded */
    uint32_t thread_count;
    uint32_t reserved;
} FtCpuRecord;

/* Later code replaces earlier code at the same address. */
typedef struct {
    uint64_t start;
    uint64_t size;  /* 0: the code at `start` was unloaded */
    uint64_t ticks; /* 0: copied from a perf map, which has no times */
} FtCodeRecord;

#endif
