/* What the shim keeps for each thread: a shadow of its stack, and its log or its tree. Each part
 * belongs to the module that its comment names. */
#ifndef PRELOAD_THREAD_H
#define PRELOAD_THREAD_H

#include "base/section.h"
#include "kernel/cpu_timer.h"
#include "kernel/signal_stack.h"
#include "record/frame.h"
#include "store/blocks.h"

/* record/log.h */
typedef struct {
    Block *block;
    uint32_t sequence;
    uint32_t context_count;
    uint32_t first_cursor; /* the low half of the cursor at slot 0 in this lap */
    bool losing;           /* the block is a scratch one, whose events are only counted */
    Block *oldest;         /* ring mode: the blocks in use, linked up to `block` */
    size_t ring_bytes;
} Log;

/* record/tree.h */
typedef struct {
    Block *first, *last;
    FtTreeHeader *header; /* of the first block */
    FtNode *root;
    FtNode *volatile next;
    FtNode *volatile end;
    bool full;
} Tree;

/* stack/coroutines.h: one for each FRAME_SWITCH. */
typedef struct {
    uint32_t depth;
    bool is_symmetric;       /* it has been seen to hand over to another, and not to return */
    uintptr_t outer_left_at; /* the stack pointer of the stack below, at the switch */
    uint64_t outer_ticket;   /* under which that stack's frames are lent out, or 0 */
} Level;

enum { MOST_LEVELS = 8 };

/* stack/jumps.h: where setjmp was called, and the frame that was then on top. */
typedef struct {
    volatile uintptr_t sp;
    volatile uint64_t top_sp;
    volatile uintptr_t top_site;
} JumpPoint;

/* stack/landing.h: an exception whose handler begins once some destructors have run. Those may
 * throw and catch exceptions of their own. */
typedef struct {
    const void *exception;
    uint32_t depth; /* of the frames that survive */
    bool is_sure;
} PendingCatch;

enum { PENDING_CATCHES = 4 };

/* stack/repair.h and its neighbours. */
typedef struct {
    Level levels[MOST_LEVELS];
    uint32_t level_count;
    uint32_t handler_depth; /* counts only while the frame there `is_handler` */
    uint32_t exit_depth;    /* at pthread_exit(), of the frames that are left since */
    uintptr_t ceiling;      /* the thread's own stack ends below this */
    JumpPoint *jump_points; /* the latest ones, placed by their `sp`; NULL before a setjmp */
    const void *unwinding;  /* the exception that landed last, until it is caught */
    uintptr_t unwinder_sp, landing_sp;     /* while a patched unwinder is landing; or else 0 */
    uint32_t landing_depth;                /* then */
    PendingCatch catches[PENDING_CATCHES]; /* the latest first */
} Repair;

/* sampling/ledger.h; in ticks. */
typedef struct {
    uint64_t settled; /* time is accounted for up to here */

    /* Time that is held until a sample says whose it is. */
    uint64_t unsampled, in_kernel, blocked, preempted;
    FtNode *last_in_kernel; /* where a tick last found the thread there, or NULL */

    /* The last check against the kernel's counts, and the waiting that has been seen since. */
    uint64_t checked, cpu_ns, waited;
    long waits;
} Ledger;

typedef enum { WATCH_NOTHING, WATCH_PERF_RING, WATCH_TICKS, WATCH_CALLS } WatchPurpose;

/* sampling/sampler.h */
typedef struct {
    WatchPurpose purpose;
    Ledger ledger;
    struct perf_event_mmap_page *ring, *fault_ring;
    FtState state;            /* by the ring's last record */
    uint64_t blind_period_ns; /* of a ring that gives summary times but cannot sample the kernel */
    uint64_t ticked_ns, coarse_ns; /* the kernel's counts at its last tick */
    uint32_t tick_seen, faults_seen;
    CpuTimer timer;
    bool timer_runs;
    uint64_t cpu_ns;             /* at the timer's last sample */
    unsigned futile_collections; /* in a row that left something new behind */

    /* sampling/thrift.h */
    bool samples_kernel;
    uint32_t sample_count;
    uint64_t slowed_period_ns; /* or 0 */
    long reviewed_waits;       /* and its CPU clock then */
    uint64_t reviewed_cpu_ns;
} Sampler;

typedef struct Thread {
    /* What the fast path uses. A signal handler may change any of it meanwhile: see cursor.h, whose
     * fences make the fast path read it anew. */
    _Alignas(8) uint64_t cursor;
    uintptr_t frames_limit; /* the highest byte offset that has room above it */
    uint32_t epoch;
    int32_t tally_countdown; /* see stack/tally.h */
    uint64_t *slots;
    char *frames;
    const volatile uint32_t *watch; /* something else changes this when there is a sample to take */
    uint32_t seen;
    uint32_t kernel_seen;       /* the sum of `tick` and `faults` */
    volatile uint64_t *current; /* for a tree: where the innermost frame's node is published */
    const volatile uint32_t *tick, *faults; /* more to watch, beside a ring that is blind */
    int32_t review_countdown;               /* see stack/budget.h */

    uint32_t index; /* of its stream */
    uint32_t tid;
    uint32_t generation; /* tells the threads of this process from those of its parent */
    char name[16];
    uint64_t start_ns;
    uint64_t earlier_cpu_ns;   /* what it had used before the analyzer attached */
    uint32_t earlier_wait_ms;  /* for a CPU, before it was recorded */
    uint64_t described_cpu_ns; /* its CPU clock, as last recorded */
    Log log;
    Tree tree;
    Repair repair;
    Sampler sampler;
    struct SampleScratch *sample_scratch; /* sampling/sample.c; it lasts */
    SignalStack signal_stack;
    uint64_t pause_start, pause_end; /* of the shim's last pause */
    uint32_t tally_start;            /* what the countdown began with */
    uint64_t reviewed_cpu_ns;        /* at the budget's last review */
    struct {
        bool pending;
        uint32_t depth;
        long pid;
    } vfork;
    struct Locker *locker, *last_locker; /* locks/lockers.h; the second outlives the thread */
    bool has_no_locker;

    Verdict probe_verdict; /* of every frame, in the stand-in thread that times the recorder */
    bool closed;           /* the process is exiting; another event reopens the thread */
    bool ended;
    struct Thread *next, *previous, *older; /* life/thread_pool.h */
} Thread;

static inline Thread *own_thread(void) {
    return task_current()->thread;
}

/* A sample must be collected before the stack changes. */
ALWAYS_INLINE bool thread_has_sample_pending(const Thread *thread) {
    return *thread->watch != thread->seen;
}

/* There has been a tick or a page fault, which may have been time in the kernel. */
ALWAYS_INLINE bool thread_has_kernel_pending(const Thread *thread) {
    return *thread->tick + *thread->faults != thread->kernel_seen;
}

static inline void thread_watch_nothing(Thread *thread) {
    static const uint32_t zero;
    thread->watch = &thread->seen;
    thread->tick = thread->faults = &zero;
    thread->kernel_seen = 0;
}

#endif
