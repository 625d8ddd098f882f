/* What values need of a thread's log. */
#ifndef PRELOAD_LOG_VALUES_H
#define PRELOAD_LOG_VALUES_H

#include "record/log.h"

/* Adds slots that take no time and open no frame, side by side in one block. Anywhere. */
void log_add_together(Thread *thread, const uint32_t *codes, uint32_t count);

/* The quick way to do that, a slot at a time, which ends with cursor_store(). It may fail when it
 * has added some. */
typedef struct {
    Cursor cursor;
    uint64_t *slot;
    uint64_t time; /* that of the slot before, in its place */
} LogRun;

ALWAYS_INLINE bool log_begin_run(const Thread *thread, LogRun *run) {
    run->cursor = cursor_read(thread);
    if (UNLIKELY(!cursor_index(run->cursor)))
        return false;
    run->slot = cursor_slot(thread, run->cursor);
    run->time = run->slot[-1] >> 32 << 32;
    return true;
}

ALWAYS_INLINE bool log_extend_run(LogRun *run, uint32_t code) {
    return LIKELY(swap_if(run->slot++, (uint32_t)run->cursor++, run->time | code));
}

/* As log_last_slot(), but passing over values. */
const uint64_t *log_last_before_values(const Thread *thread);

/* The shim has been at work since then, too briefly to be worth a section. Anywhere. */
void log_add_brief_pause(Thread *thread, uint64_t since);

#endif
