#include "record/log_values.h"

#include "record/pause.h"

const uint64_t *log_last_before_values(const Thread *thread) {
    const uint64_t *slot = log_last_slot(thread);
    for (; slot && slot >= thread->slots + thread->log.context_count; slot--) {
        FtEventKind kind = ft_code_kind((uint32_t)*slot);
        if (kind != FT_VALUE && kind != FT_VALUE_PART)
            return slot;
    }
    return NULL;
}

void log_add_brief_pause(Thread *thread, uint64_t since) {
    Cursor cursor = cursor_read(thread);
    Reading from = reading_of(since);
    if (log_min_ticks || thread_has_sample_pending(thread) || !cursor_index(cursor) ||
        (int32_t)(from.low - (cursor_slot(thread, cursor)[-1] >> 32)) < 0 ||
        !cursor_log(thread, cursor, ft_code(FT_STATE, FT_STATE_TRACER), from))
        return;
    cursor_store(thread, cursor + CURSOR_SLOT);
    log_add(thread, ft_code(FT_STATE, FT_STATE_RUNNING), NULL);
}

static bool try_together(Thread *thread, const uint32_t *codes, uint32_t count) {
    LogRun run;
    if (!log_begin_run(thread, &run))
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (!log_extend_run(&run, codes[i]))
            return false;
    cursor_store(thread, run.cursor);
    return true;
}

void log_add_together(Thread *thread, const uint32_t *codes, uint32_t count) {
    if (try_together(thread, codes, count))
        return;
    uint64_t since = pause_begin();
    log_add_timeless(thread, codes, count);
    pause_end(thread, since);
}
