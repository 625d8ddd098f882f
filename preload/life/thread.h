/* What the shim keeps for each thread: a shadow of its stack, and its log or its tree. */
#ifndef PRELOAD_THREAD_H
#define PRELOAD_THREAD_H

#include "base/section.h"
#include "kernel/cpu_timer.h"
#include "kernel/signal_stack.h"
#include "store/file.h"

/* One open call. Inlined functions call the hooks too, with their host's `sp` and `call_site`. */
typedef struct {
    uintptr_t function;
    uintptr_t call_site;
    uint64_t site;  /* where it called the enter hook; the top bits are FRAME_ flags */
    uint64_t sp;    /* the stack pointer then */
    uint64_t value; /* how it is recorded: see sites.h */
    uint64_t path;  /* summary mode: a hash of the counted functions from the root to here */
} Frame;

#define FRAME_FAR (UINT64_C(1) << 63)       /* far below its parent: perhaps on another stack */
#define FRAME_COROUTINE (UINT64_C(1) << 62) /* the outermost frame of a coroutine */
#define FRAME_HANDLER (UINT64_C(1) << 61)   /* the same on a signal stack that lies above */
#define FRAME_REGION (UINT64_C(1) << 60)    /* `function` is a label's name */
#define FRAME_SETJMP (UINT64_C(1) << 59)    /* was on top during a setjmp */
#define FRAME_FLAGS (FRAME_FAR | FRAME_COROUTINE | FRAME_HANDLER | FRAME_REGION | FRAME_SETJMP)

static inline uintptr_t frame_site(const Frame *frame) {
    return (uintptr_t)(frame->site & ~FRAME_FLAGS);
}

/* Frame 0 is no call. Its `sp` is this much above where the thread began, and so above
 * all others. */
#define FRAME_BOTTOM_OFFSET (UINT64_C(1) << 62)

typedef struct {
    Block *block;
    uint32_t sequence;
    uint32_t context_count;
    uint32_t first_cursor; /* the low half of the cursor at slot 0 in this lap */
    bool losing;           /* the block is a scratch one, whose events are only counted */
    Block *oldest;         /* ring mode: the blocks in use, linked up to `block` */
    size_t ring_bytes;
} Log;

typedef struct {
    Block *first, *last;
    FtTreeHeader *header; /* of the first block */
    FtNode *root;
    FtNode *volatile next;
    FtNode *volatile end;
    bool full;
    uint64_t unsampled; /* running time since the last sample, in ticks */
} Tree;

typedef struct {
    uint64_t cpu_ns, wall_ns;
    long waits;
} CpuUse;

typedef struct {
    struct perf_event_mmap_page *ring;
    CpuTimer timer;
    bool timer_runs;
    uint64_t cpu_ns; /* at the timer's last sample */
    CpuUse cpu_use;  /* at the last tick */
    FtState state;
    uint64_t state_since;
    unsigned echoes; /* collections in a row that left something new behind */
} Sampler;

/* Where setjmp was called, and the frame that was then on top. */
typedef struct {
    volatile uintptr_t sp;
    volatile uint64_t top_sp, top_site;
} JumpPoint;

typedef struct Thread {
    /* What the hooks use. A signal handler may change any of it under them: see cursor.h, whose
     * fences make them read it anew. */
    _Alignas(8) uint64_t cursor;
    uintptr_t frames_limit; /* the highest byte offset that has room above it */
    uint32_t epoch;
    uint64_t *slots;
    char *frames;
    const volatile uint32_t *watch; /* something else changes this when there is a sample to take */
    uint32_t seen;
    volatile uint64_t *current; /* summary mode: where the innermost frame's node is published */

    uint32_t index; /* of its stream */
    uint32_t tid;
    uint32_t generation; /* tells the threads of this process from those of its parent */
    char name[16];
    uint64_t start_ns;
    Log log;
    Tree tree;
    Sampler sampler;
    SignalStack signal_stack;
    uint64_t pause_start, pause_end; /* of the shim's last pause */

    /* Depths that count only while the frame there has the matching flag. */
    uint32_t coroutine_root, handler_root;
    uintptr_t switch_target; /* the stack pointer of an announced switch, until the next hook */
    uint32_t exit_depth;     /* at pthread_exit(), of the frames that are left since */
    JumpPoint *jump_points;  /* the latest ones, placed by their `sp`; NULL before a setjmp */
    struct {
        uint32_t depth; /* what survives once the handler in the frame at `sp` begins */
        uintptr_t sp;
    } pending_catch;
    struct {
        bool pending;
        uint32_t depth;
        long pid;
    } vfork;

    uint64_t probe_value; /* of every frame, in the stand-in thread that times the hooks */
    bool closed;          /* the process is exiting; another event reopens the thread */
    bool ended;
    struct Thread *next, *previous;
} Thread;

static inline Thread *own_thread(void) {
    return task_current()->thread;
}

/* The calling thread, set up if need be, and with its stack, log and samples up to date; NULL if
 * this call is not to be recorded. */
Thread *thread_for_event(uintptr_t sp);

/* The same, but NULL if the thread has no frames that a jump could matter to. */
Thread *thread_for_jump(uintptr_t sp);

/* Closes the calling thread's frames, as it ends. */
void thread_end(void);

/* A vfork child is about to borrow the thread, and will leave frames behind. */
void thread_expect_vfork(Thread *thread);

/* A section whose time is recorded as the tracer's own. */
uint64_t thread_pause(void);
void thread_resume(Thread *thread, uint64_t since);

/* Records the pause so far, and leaves the section open. */
void thread_note_pause(Thread *thread, uint64_t since);

/* These only inside a section, with the lock held. */
void threads_prepare(void);
void threads_begin(void);
void threads_finish(void);

#endif
