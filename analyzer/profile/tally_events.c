#include "profile/tally_events.h"

#include "profile/phrase_cache.h"

/* Each worker builds a tree of its own, so more of them would cost more memory than they
 * save time. */
enum { MAX_WORKERS = 8, MIN_CHUNKS_PER_WORKER = 2, MAX_CALL_SITES = 128 };

/* One core's part of one thread. */
typedef struct {
    ExcerptReader reader;
    Tally tally;
    PhraseCache *phrases;
    uint64_t events;

    uint32_t node;
    uint64_t ticks;
    FtState state;
    uint64_t weight_ticks;
    uint32_t via; /* the node for the next sample, if FT_VIA events have led below `node`; or 0 */
    bool sample_in_shim;
    uint32_t call_sites[MAX_CALL_SITES]; /* of the last sample, so that a recursion counts once */
    size_t call_site_count;
} Worker;

struct Workers {
    Worker each[MAX_WORKERS];
    size_t count;
    GThreadPool *pool;
    bool has_no_threads; /* they could not be started, so the caller does all the work */
    GAsyncQueue *finished;
    ProgressFunc progress;
    size_t chunk_count;
    gint chunks_read;
};

/* ---- Events ---- */

static const Process *process_of(const Worker *worker) {
    return worker->reader.thread->process;
}

static void add_to_child(Worker *worker, uint32_t code, uint64_t count, uint64_t ticks) {
    uint32_t child = tally_child(&worker->tally, worker->node, code);
    worker->tally.nodes[child].count += count;
    worker->tally.nodes[child].ticks += ticks;
}

static void advance(Worker *worker, uint64_t ticks) {
    uint64_t elapsed = ticks - worker->ticks;
    worker->ticks = ticks;
    if (worker->state == FT_STATE_RUNNING)
        worker->tally.nodes[worker->node].ticks += elapsed;
    else
        add_to_child(worker, ft_code(FT_STATE, worker->state), 0, elapsed);
}

static void set_weight(Worker *worker, uint32_t weight_us) {
    const Process *process = process_of(worker);
    double ns = weight_us ? weight_us * 1e3 : (double)process->address_sampling.period_ns;
    worker->weight_ticks = trace_clock_ticks_in(&process->trace->clock, ns);
}

static uint32_t take_via(Worker *worker, uint32_t code) {
    return worker->via =
               tally_child(&worker->tally, worker->via ? worker->via : worker->node, code);
}

static void take_sample(Worker *worker, uint32_t id) {
    uint32_t node = take_via(worker, tally_sample_code(process_of(worker), id, worker->ticks));
    worker->tally.nodes[node].count++;
    worker->tally.nodes[node].ticks += worker->weight_ticks;
    worker->via = 0;
    worker->sample_in_shim = id == 0;
    worker->call_site_count = 0;
}

static void take_call_site(Worker *worker, uint32_t code) {
    if (worker->sample_in_shim || worker->call_site_count == MAX_CALL_SITES)
        return;
    for (size_t i = 0; i < worker->call_site_count; i++)
        if (worker->call_sites[i] == code)
            return;
    worker->call_sites[worker->call_site_count++] = code;
    add_to_child(worker, code, 1, worker->weight_ticks);
}

static void take_event(Worker *worker, uint32_t code) {
    uint32_t operand = code & FT_OPERAND_MASK;
    FtEventKind kind = ft_code_kind(code);
    FrameChange change = frame_change(code);
    worker->events += change == FRAME_CALLED || change == FRAME_RETURNED;
    if (closes_frame(change)) {
        worker->node = tally_caller(&worker->tally, worker->node);
    } else if (opens_frame(change)) {
        worker->node = tally_child(&worker->tally, worker->node, frame_id(code));
        worker->tally.nodes[worker->node].count += change == FRAME_CALLED;
    } else if (kind == FT_STATE) {
        worker->state = state_from_operand(operand);
        if (worker->state > FT_STATE_TRACER)
            add_to_child(worker, code, 1, 0);
    } else if (kind == FT_MARK || kind == FT_GUESS) {
        add_to_child(worker, code, 1, 0);
    } else if (kind == FT_LEFT_OUT) {
        add_to_child(worker, ft_left_out_code(ft_left_out_entry(code), 0), ft_left_out_calls(code),
                     0);
    } else if (kind == FT_VIA) {
        take_via(worker, code);
    } else if (kind == FT_SAMPLE) {
        take_sample(worker, operand);
    } else if (kind == FT_CALL_SITE) {
        take_call_site(worker, code);
    } else if (kind == FT_WEIGHT) {
        set_weight(worker, operand);
    }
}

static void take_phrases(Worker *worker, Excerpt *excerpt) {
    EventCursor *cursor = &excerpt->cursor;
    if (worker->state != FT_STATE_RUNNING || !phrase_can_start(cursor) ||
        cursor->now != worker->ticks)
        return;
    uint32_t first = cursor->slot;
    worker->node = phrase_cache_take(worker->phrases, &worker->tally, worker->node, cursor,
                                     excerpt->end_ticks);
    worker->ticks = cursor->now;
    worker->events += cursor->slot - first;
}

static void take_excerpt(Worker *worker, Excerpt *excerpt) {
    if (!excerpt->continues) {
        worker->node = 0;
        for (size_t i = 0; i < excerpt->frame_count; i++)
            worker->node = tally_child(&worker->tally, worker->node, excerpt->frames[i]);
    }
    worker->ticks = excerpt->start_ticks;
    worker->state = excerpt->state;
    worker->via = 0;
    worker->sample_in_shim = false;
    worker->call_site_count = 0;
    set_weight(worker, excerpt->weight_us);
    for (Event event; excerpt_next_event(excerpt, &event);) {
        advance(worker, event.ticks);
        take_event(worker, event.code);
        take_phrases(worker, excerpt);
    }
    advance(worker, excerpt->end_ticks);
}

/* ---- Sharing out the work ---- */

static void work(Workers *workers, Worker *worker) {
    for (Excerpt excerpt; excerpt_reader_next(&worker->reader, &excerpt);) {
        take_excerpt(worker, &excerpt);
        size_t done = (size_t)g_atomic_int_add(&workers->chunks_read, 1);
        if (workers->progress && worker == &workers->each[0] && done < workers->chunk_count)
            workers->progress((double)done / (double)workers->chunk_count);
    }
    phrase_cache_flush(worker->phrases, &worker->tally);
}

static void work_in_pool(void *worker, void *data) {
    Workers *workers = data;
    work(workers, worker);
    g_async_queue_push(workers->finished, worker);
}

void workers_spare_a_core(Workers *workers, bool spare) {
    workers->count = CLAMP(g_get_num_processors() - spare, 1, MAX_WORKERS);
}

Workers *workers_new(void) {
    Workers *workers = g_new0(Workers, 1);
    workers_spare_a_core(workers, false);
    workers->finished = g_async_queue_new();
    return workers;
}

void workers_report_progress(Workers *workers, ProgressFunc progress, size_t chunk_count) {
    workers->progress = progress;
    workers->chunk_count = chunk_count;
    workers->chunks_read = 0;
}

void workers_free(Workers *workers) {
    if (workers->pool)
        g_thread_pool_free(workers->pool, false, true);
    for (size_t i = 0; i < MAX_WORKERS && workers->each[i].phrases; i++) {
        excerpt_reader_clear(&workers->each[i].reader);
        phrase_cache_free(workers->each[i].phrases);
    }
    g_async_queue_unref(workers->finished);
    g_free(workers);
}

static bool start_threads(Workers *workers) {
    if (!workers->pool && !workers->has_no_threads) {
        g_autoptr(GError) error = NULL;
        int count = (int)MIN(g_get_num_processors(), MAX_WORKERS) - 1;
        workers->pool = g_thread_pool_new(work_in_pool, workers, MAX(count, 1), true, &error);
        workers->has_no_threads = error != NULL;
    }
    return !workers->has_no_threads;
}

/* Gives each worker one run of chunks, and returns how many have work. */
static size_t share_out(Workers *workers, const Thread *thread, Window window) {
    ChunkRange left = chunks_for_window(thread->stream, window);
    size_t shares = CLAMP((left.end - left.first) / MIN_CHUNKS_PER_WORKER, 1, workers->count);
    if (shares > 1 && !start_threads(workers))
        shares = 1;
    size_t used = 0;
    do {
        size_t end = left.end;
        size_t shares_left = shares - used;
        if (shares_left > 1)
            end = left.first + MAX((left.end - left.first) / shares_left, 1);
        while (end < left.end && !chunk_stands_alone(thread->stream, end))
            end++;
        Worker *worker = &workers->each[used++];
        if (!worker->phrases)
            *worker = (Worker){.reader = excerpt_reader_new(), .phrases = phrase_cache_new()};
        worker->tally = tally_new();
        worker->events = 0;
        excerpt_reader_start(&worker->reader, thread, (ChunkRange){left.first, end}, window);
        left.first = end;
    } while (left.first < left.end);
    return used;
}

Tally tally_of_events(Workers *workers, const Thread *thread, Window window, uint64_t *events) {
    size_t used = share_out(workers, thread, window);
    for (size_t i = 1; i < used; i++)
        g_thread_pool_push(workers->pool, &workers->each[i], NULL);
    Worker *first = &workers->each[0];
    work(workers, first);
    for (size_t i = 1; i < used; i++)
        g_async_queue_pop(workers->finished);

    *events += first->events;
    for (size_t i = 1; i < used; i++) {
        Worker *worker = &workers->each[i];
        *events += worker->events;
        tally_add(&first->tally, worker->tally.nodes, worker->tally.count);
        tally_clear(&worker->tally);
    }
    return first->tally;
}
