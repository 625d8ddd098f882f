/* A traced process and its threads, as its records describe them. */
#ifndef CALLS_PROCESS_H
#define CALLS_PROCESS_H

#include "calls/catalogue.h"
#include "calls/code_map.h"
#include "calls/compensation.h"
#include "calls/lock_records.h"
#include "calls/run_info.h"
#include "calls/values.h"
#include "trace/trace.h"

/* What a function id or an address id stands for. */
typedef struct {
    const Module *module; /* NULL outside every module */
    uint64_t offset;
    const Function *function; /* NULL for an address outside every module */
    FtEntry entry;            /* how the calls of a function come to the recorder */
    bool is_dropped;          /* by FTRACE_OVERHEAD */
    Signature *signature;     /* of a function whose values are recorded, or NULL */
} Location;

/* How much of a perf map has been read, and a hash of the last of that. */
typedef struct {
    int64_t offset;
    uint32_t hash;
} PerfMapPosition;

/* A place among a thread's events, which is the same in a live chunk and in its packed twin. */
typedef struct {
    uint32_t sequence;
    uint32_t slot;
} EventPosition;

/* calls/thread_times.h */
typedef struct {
    bool has_own_source; /* in place of its process's */
    FtSource own_source;
    uint64_t born_ticks;
    uint64_t described_ticks;     /* by its last record, which read its CPU clock */
    uint64_t earlier_lives_ticks; /* of the threads that had its tree before */
    FtTailRecord tail;            /* all zeros if there is none */
    uint64_t tail_ticks;          /* when the tail starts */
    uint64_t waiting_ticks;       /* how much of it, put at its end, was in `waiting_state` */
    FtState waiting_state;
    uint64_t unknown_ticks; /* its length, if it may have been running or waiting */
    bool was_followed;      /* it is read a piece at a time */
} ThreadTimes;

/* profile/books.h; each is 0 unless it is notable. */
typedef struct {
    int64_t unbooked_ns;    /* of its lifetime */
    int64_t missing_cpu_ns; /* running time, against its CPU clock */
    int64_t excess_cpu_ns;
    int64_t unknown_tail_ns;
    double true_share; /* of its running time, by its CPU clock */
} Books;

typedef struct Process Process;

typedef struct {
    ThreadInfo info;
    Process *process;
    uint32_t number;
    const Stream *stream;      /* of its events or its tree; NULL if there is none */
    const Stream *lock_stream; /* or NULL */
    uint64_t start_ticks;
    uint64_t end_ticks;     /* its last known time */
    uint64_t closing_ticks; /* when its open frames end: earlier, if its last events may be lost */
    uint64_t last_event_ticks;
    uint64_t last_chunk_seen; /* the number and size of its last chunk, when that was read */
    EventPosition events_end;
    EventPosition first_new_event; /* `events_end` before the latest update */
    bool ended;
    bool entry_known;
    uint64_t last_cpu_ns; /* the last reading of its CPU clock */
    ThreadTimes times;
    Books books;
    GArray *valued_frames; /* calls/open_values.h, like the next */
    uint32_t valued_frames_sequence;
} Thread;

struct Process {
    ProcessInfo info;
    Trace *trace;
    Catalogue *catalogue;
    const Stream *records; /* or NULL */
    FtMode mode;           /* 0 if the record that says it is lost */
    uint32_t uid;
    uint64_t start_ticks;
    uint64_t alive_ticks;     /* the time of its exit, or the latest at which it was seen running */
    uint64_t last_seen_ticks; /* the last known time of any of its threads */
    bool replaced;            /* a later process of the run has its pid */
    bool known_to_have_ended;
    bool may_have_values;
    bool holds_calls;    /* in memory, which only its exit would have written */
    bool death_was_seen; /* by the process that started it */
    HookCost costs[FT_ENTRY_COUNT];
    FtSamplingRecord time_sampling;    /* all zeros if there was none */
    FtSamplingRecord address_sampling; /* likewise */
    bool has_switches;                 /* see thread_has_switches() */
    FtCpuRecord cpu;
    uint32_t function_counts[FT_ENTRY_COUNT]; /* by how their calls come to the recorder */
    uint32_t callee_count;                    /* those of the patched kind that are library calls */
    LockRecords locks;
    CodeMap *generated_code;
    PerfMapPosition perf_map;
    guint first_thread; /* its threads follow each other in the Run's list */
    guint thread_count;
    guint dropped_threads; /* whose rings others took */

    /* Private; the keys are ids. */
    GString *command;
    GArray *cost_records[FT_ENTRY_COUNT];
    GHashTable *threads;
    GHashTable *modules;
    GHashTable *functions;
    GHashTable *addresses;
    GHashTable *bytes_read; /* of each chunk of records */
    GPtrArray *unnamed_functions;
    GPtrArray *unnamed_addresses;
};

/* In the tables above. */
static inline void *lookup_id(GHashTable *table, uint32_t id) {
    return g_hash_table_lookup(table, GUINT_TO_POINTER(id));
}

Process *process_new(Trace *trace, Catalogue *catalogue, uint32_t key);
void process_free(Process *process);

/* Adds the thread if it is new. */
Thread *process_thread(Process *process, uint32_t number);

/* NULL if there is no such thread. */
const Thread *process_find_thread(const Process *process, uint32_t number);

/* How many its records name, with a stream or without. */
guint process_count_named_threads(const Process *process);

/* After new records have been read. Every process finishes one step before any starts the next:
 * symbols name functions, and functions tell traced code from sampled code. */
void process_name_functions(Process *process);
void process_name_addresses(Process *process);

/* Names generated code, or with a size of 0 unloads it. */
void process_add_code(Process *process, const FtCodeRecord *record, const char *label);

/* Adds a warning for the report, unless it is there already. */
void process_note(Process *process, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Never NULL: a FUNCTION_UNKNOWN one stands for ids that no record defines. */
const Function *process_function(const Process *process, uint32_t id);

/* What recording one of its calls costs. */
HookCost process_call_cost(const Process *process, uint32_t id);

/* NULL if no record defines it. Any thread may call these two. */
const Location *process_location(const Process *process, uint32_t function_id);
const Location *process_address(const Process *process, uint32_t id);

/* Stands for sampled code that has no name. */
const Function *process_unknown_code(const Process *process);

/* A running thread may have taken a new name since it last wrote one. */
void thread_update_name(Thread *thread);

/* Whether it is running now, on this machine. */
bool process_is_running(const Process *process);

#endif
