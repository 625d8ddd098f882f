#include "record/log_sink.h"

#include "record/frames.h"
#include "record/log_values.h"

/* Keeps a verdict from being 0. */
#define SCOPE_PRESENT (UINT32_C(1) << 31)

static bool open_log(Thread *thread, Verdict *bottom) {
    log_init(thread);
    bottom->log = (LogVerdict){0, SCOPE_PRESENT};
    return true;
}

static void close_log(Thread *thread, bool quiet) {
    if (quiet)
        log_close(thread);
    else
        log_abandon(thread);
}

static bool decide(Thread *thread, uint32_t function_id, uint32_t scope, Verdict *verdict) {
    (void)thread;
    verdict->log = (LogVerdict){function_id, scope | SCOPE_PRESENT};
    return true;
}

static uint32_t scope_of(Verdict verdict) {
    return verdict.log.scope & ~SCOPE_PRESENT;
}

static bool keeps(Verdict verdict) {
    return verdict.log.function_id != 0;
}

static bool push(Thread *thread, const Frame *frame, FtEventKind kind) {
    if (!keeps(frame->verdict)) {
        log_settle(thread);
        return frames_push(thread, frame);
    }
    if (!log_add(thread, ft_code(kind, frame->verdict.log.function_id), frame))
        return !frames_verdict_is_stale(thread, frame);
    frames_rewrite_top(thread, frame);
    return true;
}

static bool log_exit(Thread *thread, uint32_t code) {
    return (log_min_ticks && log_retract(thread, cursor_read(thread), reading_of(clock_ticks()))) ||
           log_add(thread, code, NULL);
}

static void pop(Thread *thread, uint32_t code) {
    if (!keeps(frames_top(thread)->verdict) || !log_exit(thread, code)) {
        log_settle(thread);
        frames_pop(thread);
    }
}

static void add_instant(Thread *thread, uint32_t code) {
    log_add(thread, code, NULL);
}

/* Adds to the last event where it can, so that a program whose calls are nearly all left out still
 * leaves a small file, and keeps what is in its ring. */
static bool add_left_out(Thread *thread, FtEntry entry, uint32_t calls) {
    enum { MOST_IN_ONE = 1 << 20 };
    uint64_t *slot = log_last_slot(thread), last = slot ? *slot : FT_EXIT;
    uint32_t code = (uint32_t)last, age = (uint32_t)clock_ticks() - (uint32_t)(last >> 32);
    const uint64_t *enter = age < log_min_ticks ? log_last_before_values(thread) : NULL;
    if (enter && (uint32_t)*enter != FT_EXIT && ft_code_kind((uint32_t)*enter) == FT_ENTER &&
        calls < MOST_IN_ONE)
        return false; /* it would keep that call from being taken back */
    uint32_t before = ft_left_out_calls(code);
    if (code == ft_left_out_code(entry, before) && before < MOST_IN_ONE &&
        swap_if(slot, last, slot_of(ft_left_out_code(entry, before + calls), last >> 32)))
        return true;
    return log_add(thread, ft_left_out_code(entry, calls), NULL);
}

static void add_pause(Thread *thread, uint64_t since) {
    log_add_stretch(thread, FT_STATE_TRACER, since, 0);
}

static void add_time(Thread *thread, FtState state, uint64_t since, uint64_t until) {
    if (state != FT_STATE_RUNNING)
        log_add_stretch(thread, state, since, until);
}

static void add_weight(Thread *thread, uint64_t ticks, uint64_t weight_ns) {
    enum { NS_PER_US = 1000 };
    log_add_at(thread, ft_code(FT_WEIGHT, (uint32_t)(weight_ns / NS_PER_US)), ticks);
}

static void add_sample(Thread *thread, const SampleEntry *sample) {
    for (size_t i = sample->via_count; i-- > 0;)
        log_add_at(thread, ft_code(FT_VIA, sample->via[i]), sample->ticks);
    log_add_at(thread, sample->code, sample->ticks);
}

const Sink log_sink = {
    .open = open_log,
    .close = close_log,
    .reopen = log_reopen,
    .release = log_release,
    .decide = decide,
    .scope_of = scope_of,
    .keeps = keeps,
    .push = push,
    .pop = pop,
    .add_instant = add_instant,
    .add_left_out = add_left_out,
    .add_pause = add_pause,
    .add_time = add_time,
    .add_weight = add_weight,
    .add_sample = add_sample,
};
