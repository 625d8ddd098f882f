#include "locks/lock_stream.h"

static bool is_known_kind(uint32_t kind) {
    return kind >= FT_LOCK_MUTEX && kind <= FT_LOCK_CONDITION;
}

bool lock_stream_state(const Thread *thread, FtLockState *state) {
    const Stream *stream = thread->lock_stream;
    const Chunk *chunk = stream && stream->chunks->len ? stream_chunk(stream, 0) : NULL;
    if (!chunk || chunk->header.sequence != 0)
        return false;
    g_autoptr(GByteArray) buffer = g_byte_array_new();
    const void *payload = trace_read_chunk(thread->process->trace, chunk, buffer);
    if (payload) {
        memcpy(state, payload, sizeof *state);
        state->hold_count = MIN(state->hold_count, FT_MOST_HOLDS);
    }
    return payload != NULL;
}

void lock_stream_read(const Thread *thread, guint index, RawWaitFunc found, void *data) {
    const Chunk *chunk = stream_chunk(thread->lock_stream, index);
    g_autoptr(GByteArray) buffer = g_byte_array_new();
    const FtLockWaitsHeader *header =
        chunk->header.sequence ? trace_read_chunk(thread->process->trace, chunk, buffer) : NULL;
    if (!header)
        return;
    const char *at = (const char *)(header + 1);
    size_t left = MIN(header->used, chunk->size - sizeof *header);
    RawWait raw = {.is_sum = header->are_sums};
    while (left >= sizeof raw.wait) {
        memcpy(&raw.wait, at, sizeof raw.wait);
        size_t size = sizeof raw.wait + raw.wait.share_count * sizeof *raw.shares;
        if (raw.wait.share_count > FT_MOST_SHARES || size > left)
            break;
        memcpy(raw.shares, at + sizeof raw.wait, size - sizeof raw.wait);
        if (is_known_kind(raw.wait.kind))
            found(data, thread, &raw);
        at += size;
        left -= size;
    }
    if (left)
        trace_reject_chunk(thread->process->trace);
}

/* ---- Unfinished waits ---- */

typedef struct {
    const Thread *const *threads;
    FtLockState *states; /* of each */
    size_t count;
    uint64_t end_ticks;
} Scene;

/* Readers overlap, so the shares are scaled to the time for which anybody held it. */
static void add_holders(const Scene *scene, const FtLockState *own, RawWait *raw) {
    FtLockWait *wait = &raw->wait;
    uint64_t open_since = scene->end_ticks;
    for (size_t i = 0; i < scene->count; i++) {
        const FtLockState *state = &scene->states[i];
        const FtLockHold *hold = state->holds;
        while (hold < state->holds + state->hold_count && hold->lock != wait->lock)
            hold++;
        if (hold == state->holds + state->hold_count || wait->share_count == FT_MOST_SHARES)
            continue;
        uint64_t since = CLAMP(hold->since, wait->start, scene->end_ticks);
        open_since = MIN(open_since, since);
        raw->shares[wait->share_count++] =
            (FtLockShare){scene->end_ticks - since, hold->site, scene->threads[i]->number};
    }
    /* Only those who still hold it are given with their threads. */
    for (size_t i = 0; i < FT_MOST_SHARES && wait->share_count < FT_MOST_SHARES; i++)
        if (own->shares[i].ticks) {
            memmove(raw->shares + i + 1, raw->shares + i,
                    (FT_MOST_SHARES - 1 - i) * sizeof *raw->shares);
            raw->shares[i] = (FtLockShare){own->shares[i].ticks, own->shares[i].site, 0};
            wait->share_count++;
        } else {
            break;
        }
    double sum = 0, held = (double)own->held + (double)(scene->end_ticks - open_since);
    held = MIN(held, (double)wait->ticks);
    for (uint32_t i = 0; i < wait->share_count; i++)
        sum += (double)raw->shares[i].ticks;
    for (uint32_t i = 0; i < wait->share_count && sum > held; i++)
        raw->shares[i].ticks = (uint64_t)((double)raw->shares[i].ticks / sum * held);
}

static void report_unfinished(const Scene *scene, size_t index, RawWaitFunc found, void *data) {
    const FtLockState *state = &scene->states[index];
    RawWait raw = {.wait = state->wait, .unfinished = true};
    FtLockWait *wait = &raw.wait;
    wait->ticks = scene->end_ticks - wait->start;
    wait->woken = wait->waker = wait->share_count = 0;
    if (wait->kind != FT_LOCK_CONDITION) {
        add_holders(scene, state, &raw);
    } else if (state->is_surely_woken) {
        uint64_t signalled = CLAMP(state->signal.ticks, wait->start, scene->end_ticks);
        RawWait retaking = {{.lock = state->mutex,
                             .ticks = scene->end_ticks - signalled,
                             .start = signalled,
                             .area = state->mutex_area,
                             .site = wait->site,
                             .kind = FT_LOCK_MUTEX},
                            .unfinished = true};
        add_holders(scene, state, &retaking);
        raw.unfinished = false;
        wait->ticks -= retaking.wait.ticks;
        raw.shares[wait->share_count++] =
            (FtLockShare){wait->ticks, state->signal.site, state->signal.thread};
        found(data, scene->threads[index], &raw);
        raw = retaking;
        if (!wait->share_count)
            return;
    }
    found(data, scene->threads[index], &raw);
}

void lock_stream_read_unfinished(const Thread *const *threads, size_t count, uint64_t last_ticks,
                                 RawWaitFunc found, void *data) {
    if (!count)
        return;
    const Process *process = threads[0]->process;
    g_autofree FtLockState *states = g_new0(FtLockState, count);
    Scene scene = {threads, states, count, MAX(process->last_seen_ticks, last_ticks)};
    if (process->info.running)
        scene.end_ticks =
            MAX(scene.end_ticks,
                trace_clock_ticks_at_monotonic(&process->trace->clock, machine_monotonic_ns()));
    for (size_t i = 0; i < count; i++)
        if (lock_stream_state(threads[i], &states[i]) && states[i].wait.lock)
            scene.end_ticks = MAX(scene.end_ticks, states[i].wait.start);
    for (size_t i = 0; i < count; i++)
        if (states[i].wait.lock && is_known_kind(states[i].wait.kind))
            report_unfinished(&scene, i, found, data);
}
