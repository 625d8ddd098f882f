/* Where a thread's calls end up: in a log of events (trace and ring mode), or in a tree of sums
 * (summary mode). All that the slow paths do differently by mode is in this table. */
#ifndef PRELOAD_SINK_H
#define PRELOAD_SINK_H

#include "record/thread.h"

typedef struct {
    uint32_t code;       /* FT_SAMPLE or FT_CALL_SITE */
    uint64_t ticks;      /* when */
    uint64_t weight;     /* in ticks */
    const uint32_t *via; /* ids of the dropped functions that it fell below, innermost first */
    size_t via_count;
} SampleEntry;

typedef struct {
    bool times_by_sampling; /* calls read no clock */

    /* ---- Lifetimes. Only inside a section. ---- */

    /* For a new process; may be NULL. */
    bool (*begin)(void);

    /* For a thread whose stack is empty. Gives the verdict of frame 0, or fails. */
    bool (*open)(Thread *thread, Verdict *bottom);

    /* The process is ending. Unless it is `quiet`, the thread may be recording meanwhile. */
    void (*close)(Thread *thread, bool quiet);
    void (*reopen)(Thread *thread);

    /* A new thread is about to take a dead one's place. */
    void (*release)(Thread *thread);

    /* ---- Calls. Anywhere. ---- */

    /* For a call from the top frame; a `function_id` of 0 leaves it out. False if it is lost. */
    bool (*decide)(Thread *thread, uint32_t function_id, uint32_t scope, Verdict *verdict);
    uint32_t (*scope_of)(Verdict verdict);
    bool (*keeps)(Verdict verdict);

    /* The stack has room. `kind` is FT_ENTER or FT_RESUME; `code` is FT_EXIT or an FT_LEAVE.
     * Pushing fails only if frames_verdict_is_stale(). */
    bool (*push)(Thread *thread, const Frame *frame, FtEventKind kind);
    void (*pop)(Thread *thread, uint32_t code);

    /* Something that happens now, in the top frame: FT_MARK or FT_GUESS. */
    void (*add_instant)(Thread *thread, uint32_t code);

    /* So many calls were left out of the top frame. False if this is no time to say so. */
    bool (*add_left_out)(Thread *thread, FtEntry entry, uint32_t calls);

    /* ---- Time and samples. ---- */

    /* The shim has been at work since then. Only inside a section. */
    void (*add_pause)(Thread *thread, uint64_t since);

    /* The top frame has spent that much time in `state`. Only a log cares when. */
    void (*add_time)(Thread *thread, FtState state, uint64_t since, uint64_t until);

    /* Only inside a section. A weight comes before a sample that is not of the usual period. */
    void (*add_weight)(Thread *thread, uint64_t ticks, uint64_t weight_ns);
    void (*add_sample)(Thread *thread, const SampleEntry *sample);
} Sink;

/* This process's, once it has read its settings. */
extern const Sink *sink __attribute__((visibility("hidden")));

#endif
