/* A thread's events, in trace and ring mode: its live block, and what happens when that fills. */
#ifndef PRELOAD_LOG_H
#define PRELOAD_LOG_H

#include "record/cursor.h"

/* FTRACE_MIN_TIME in ticks, or 0. */
extern volatile uint64_t log_min_ticks;

/* Gives a new thread a log with no block yet: the first event fetches one. */
void log_init(Thread *thread);

/* Makes `block` a log that is never written out, and empties it. */
void log_use_scratch(Thread *thread, Block *block);

/* Catches the cursor up with the log, if a signal has left it behind. Anywhere. */
void log_settle(Thread *thread);

/* Records an event now; `frame` is the one that it opens, or NULL. False if memory ran out, or
 * the frame's verdict is stale. Anywhere. */
bool log_add(Thread *thread, uint32_t code, const Frame *frame);

/* The latest event, if it is in the live block; or NULL. Anywhere. */
uint64_t *log_last_slot(const Thread *thread);

/* Takes back the enter of the top frame, and the frame, if nothing has happened since and the call
 * was shorter than FTRACE_MIN_TIME. */
ALWAYS_INLINE bool log_retract(Thread *thread, Cursor cursor, Reading now) {
    if (cursor_index(cursor) <= thread->log.context_count)
        return false;
    Cursor before = cursor - CURSOR_SLOT - CURSOR_FRAME;
    uint64_t enter = *cursor_slot(thread, before);
    /* Between the swaps this looks like an interrupted enter. A handler completes that, and in
     * doing so alters the slot, so that the second swap fails and the call stays. */
    return (uint32_t)enter == cursor_top(thread, cursor)->verdict.log.function_id &&
           now.high == thread->epoch && (uint32_t)(now.low - (enter >> 32)) < log_min_ticks &&
           cursor_is_settled(thread, cursor) && swap_if(&thread->cursor, cursor, before) &&
           swap_if(cursor_slot(thread, before), enter, (uint32_t)before);
}

/* The rest only inside a section. Times before the last event's are moved up to it. */

void log_add_at(Thread *thread, uint32_t code, uint64_t ticks);

/* Side by side in one block, with the last event's time. They open and close no frame. */
void log_add_timeless(Thread *thread, const uint32_t *codes, uint32_t count);

/* Records a stretch in a state other than running. `to` may be 0, for now. */
void log_add_stretch(Thread *thread, FtState state, uint64_t from, uint64_t to);

/* The thread will record no more, or no more soon: packs or seals its events. */
void log_close(Thread *thread);

/* Undoes that. */
void log_reopen(Thread *thread);

/* The process is ending while another thread may still be writing its log. */
void log_abandon(Thread *thread);

/* Gives up a dead thread's blocks, after packing them in trace mode. */
void log_release(Thread *thread);

#endif
