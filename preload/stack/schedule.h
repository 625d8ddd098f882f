/* When a process records: commands from outside, FTRACE_DELAY, FTRACE_START_AT and FTRACE_DURATION.
 * No thread and no signal tells of them. The fast path watches two words, and the first call after
 * a change takes the slow path. Anywhere, unless a function says otherwise. */
#ifndef PRELOAD_SCHEDULE_H
#define PRELOAD_SCHEDULE_H

#include "record/thread.h"

typedef struct {
    /* Changes at least at every tick of the kernel while a time is awaited. */
    const volatile uint32_t *volatile clock;
    volatile uint32_t clock_seen;
    volatile bool is_over;   /* for good: the next call ends the trace */
    volatile bool lets_pass; /* a patched call need not come to the recorder at all */
} Schedule;

extern Schedule schedule __attribute__((visibility("hidden")));

ALWAYS_INLINE bool schedule_wants_the_time(void) {
    return *schedule.clock != schedule.clock_seen;
}

/* Whether the fast path must be a variant that asks that. */
bool schedule_needs_watching(void);

/* Once the settings are read, and for each new process. Only inside a section, with the lock held.
 */
void schedule_prepare(void);
void schedule_begin(void);

/* Acts on what has changed. */
void schedule_catch_up(Thread *thread);

/* ftrace_pause() and ftrace_resume(). */
void schedule_set_paused(bool paused);

/* A function of FTRACE_START_AT is being called. Returns whether that has changed anything. */
bool schedule_start_here(Thread *thread);

#endif
