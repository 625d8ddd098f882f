/* How long the calls of a function take, and what the slowest of them were doing. */
#include "base/error.h"
#include "base/units.h"
#include "output/views/histogram.h"
#include "output/views/view.h"

enum {
    READABLE_CALLS = 5,
    LISTED_CALLS = 100, /* for programs, which cannot be given every call either */
    READABLE_CALLEES = 4,
    KEPT_FRAMES = 256, /* the innermost; copying all would be quadratic in a deep recursion */
    BAR_WIDTH = 40,
};

typedef struct {
    const Function *function;
    uint64_t calls;
    int64_t total_ns;
    uint32_t number;
    guint outer_place; /* its entry in `places` before this caller's */
} Callee;

typedef struct {
    Call call;
    const ThreadInfo *thread;
    int64_t blocked_ns;
    int64_t preempted_ns;
    GPtrArray *stack; /* Functions, outermost first, down to the call's own */
    GArray *callees;
} SlowCall;

typedef struct {
    GHashTable *chosen;
    size_t limit;
    Histogram *histogram;
    GSequence *slowest; /* SlowCalls, the slowest first */
    GArray *open; /* SlowCalls, of which the first `open_count` are running; the rest are spare */
    guint open_count;
    GArray *places; /* by Call.number, the index among the callees of the innermost that has it */
    const ThreadInfo *thread;
    int64_t blocked_ns; /* so far, like the next */
    int64_t preempted_ns;
} Search;

static void free_slow_call(void *data) {
    SlowCall *slow = data;
    g_ptr_array_unref(slow->stack);
    g_array_unref(slow->callees);
    g_free(slow);
}

static void clear_open_call(void *slow) {
    g_array_unref(((SlowCall *)slow)->callees);
}

static int compare_calls(const void *left, const void *right, G_GNUC_UNUSED void *data) {
    const Call *a = &((const SlowCall *)left)->call, *b = &((const SlowCall *)right)->call;
    return (a->total_ns < b->total_ns) - (a->total_ns > b->total_ns);
}

static int compare_callees(const void *left, const void *right) {
    const Callee *a = left, *b = right;
    return (a->total_ns < b->total_ns) - (a->total_ns > b->total_ns);
}

static void on_thread(void *data, const ThreadInfo *thread) {
    ((Search *)data)->thread = thread;
}

static void on_state(void *data, FtState state, int64_t start_ns, int64_t end_ns) {
    Search *search = data;
    if (state == FT_STATE_BLOCKED)
        search->blocked_ns += end_ns - start_ns;
    else if (state == FT_STATE_PREEMPTED)
        search->preempted_ns += end_ns - start_ns;
}

static void on_enter(void *data, const Call *call) {
    Search *search = data;
    if (call->resumed || !g_hash_table_contains(search->chosen, call->function))
        return;
    if (search->open_count == search->open->len) {
        SlowCall spare = {.callees = g_array_new(FALSE, FALSE, sizeof(Callee))};
        g_array_append_val(search->open, spare);
    }
    SlowCall *slow = &g_array_index(search->open, SlowCall, search->open_count++);
    slow->call = *call;
    slow->blocked_ns = search->blocked_ns;
    slow->preempted_ns = search->preempted_ns;
    g_array_set_size(slow->callees, 0);
}

static void forget_places(const Search *search, const GArray *callees) {
    for (guint i = 0; i < callees->len; i++) {
        const Callee *callee = &g_array_index(callees, Callee, i);
        g_array_index(search->places, guint, callee->number) = callee->outer_place;
    }
}

static void add_callee(const Search *search, GArray *callees, const Call *call) {
    if (call->number >= search->places->len)
        g_array_set_size(search->places, call->number + 1);
    guint *place = &g_array_index(search->places, guint, call->number), i = *place;
    if (i >= callees->len || g_array_index(callees, Callee, i).function != call->function) {
        Callee callee = {.function = call->function, .number = call->number, .outer_place = i};
        i = *place = callees->len;
        g_array_append_val(callees, callee);
    }
    g_array_index(callees, Callee, i).calls += !call->resumed;
    g_array_index(callees, Callee, i).total_ns += call->total_ns;
}

static void keep_if_slow(Search *search, const SlowCall *running, const Call *call) {
    if ((size_t)g_sequence_get_length(search->slowest) == search->limit) {
        GSequenceIter *fastest = g_sequence_iter_prev(g_sequence_get_end_iter(search->slowest));
        if (call->total_ns <= ((SlowCall *)g_sequence_get(fastest))->call.total_ns)
            return;
        g_sequence_remove(fastest);
    }
    SlowCall *slow = g_new(SlowCall, 1);
    *slow = (SlowCall){.call = *call,
                       .thread = search->thread,
                       .blocked_ns = search->blocked_ns - running->blocked_ns,
                       .preempted_ns = search->preempted_ns - running->preempted_ns,
                       .stack = g_ptr_array_new(),
                       .callees = g_array_copy(running->callees)};
    for (const Call *frame = call - MIN(call->depth, KEPT_FRAMES - 1); frame <= call; frame++)
        g_ptr_array_add(slow->stack, (void *)frame->function);
    g_array_sort(slow->callees, compare_callees);
    g_sequence_insert_sorted(search->slowest, slow, compare_calls, NULL);
}

/* The innermost chosen call that is running, if it stands at `depth`. */
static SlowCall *running_at(const Search *search, uint32_t depth) {
    if (search->open_count == 0)
        return NULL;
    SlowCall *slow = &g_array_index(search->open, SlowCall, search->open_count - 1);
    return slow->call.depth == depth ? slow : NULL;
}

static void on_leave(void *data, const Call *call) {
    Search *search = data;
    const SlowCall *ended = running_at(search, call->depth);
    if (ended) {
        search->open_count--;
        forget_places(search, ended->callees);
        histogram_add(search->histogram, call->total_ns);
        keep_if_slow(search, ended, call);
    }
    SlowCall *caller = running_at(search, call->depth - 1);
    if (caller)
        add_callee(search, caller->callees, call);
}

static void write_quantiles(const Report *report, Json *json, const Histogram *histogram) {
    static const struct {
        const char *key, *label;
        double fraction;
    } quantiles[] = {{"min_ns", "min", 0},
                     {"median_ns", "median", 0.5},
                     {"p90_ns", "p90", 0.9},
                     {"p99_ns", "p99", 0.99},
                     {"max_ns", "max", 1}};
    g_autoptr(GString) line = g_string_new(NULL);
    json_integer(json, "count", (int64_t)histogram->count);
    for (size_t i = 0; i < G_N_ELEMENTS(quantiles); i++) {
        int64_t ns = histogram_quantile(histogram, quantiles[i].fraction);
        json_integer(json, quantiles[i].key, ns);
        g_string_append_printf(line, "%s%s %s", i ? ", " : "", quantiles[i].label,
                               format_duration(ns).text);
    }
    if (json)
        return;
    text_line(&report->output, STYLE_BOLD, "%s: %s", report->argument,
              view_amount(histogram->count, "call", NULL).text);
    text_paragraph(&report->output, STYLE_PLAIN, "%s", line->str);
    view_blank_line(&report->output);
}

static void write_histogram(const Output *output, Json *json, const Histogram *histogram) {
    static const Column columns[] = {{"from_ns", "from", 0, 0},
                                     {"to_ns", "below", 0, 0},
                                     {"calls", "calls", 0, 0},
                                     {NULL, "", COLUMN_ELASTIC, 0}};
    unsigned first = histogram_octave_of(histogram->min_ns),
             last = histogram_octave_of(histogram->max_ns);
    uint64_t most = 1;
    for (unsigned octave = first; octave <= last; octave++)
        most = MAX(most, histogram_octave_count(histogram, octave));
    Table *table = table_begin(output, json, "histogram", columns, G_N_ELEMENTS(columns));
    for (unsigned octave = first; octave <= last; octave++) {
        uint64_t count = histogram_octave_count(histogram, octave);
        g_autofree char *bar = g_strnfill((count * BAR_WIDTH + most - 1) / most, '#');
        table_duration(table, (int64_t)histogram_octave_start(octave));
        table_duration(table, (int64_t)MIN(histogram_octave_start(octave + 1), INT64_MAX));
        table_count(table, count);
        table_text(table, bar);
    }
    table_end(table);
}

static void write_share(Table *table, int64_t ns, const SlowCall *slow, uint64_t calls) {
    table_affix(table, "  ", NULL);
    view_share_cell(table, ns, slow->call.total_ns);
    table_duration(table, ns);
    if (calls)
        table_count(table, calls);
    else
        table_text(table, "");
}

static void write_call_text(const Output *output, const SlowCall *slow, size_t rank) {
    static const Column columns[] = {{.title = "share"},
                                     {.title = "time"},
                                     {.title = "calls"},
                                     {.title = "spent in", .flags = COLUMN_ELASTIC}};
    const Call *call = &slow->call;
    g_autofree char *thread = view_thread_label(output, slow->thread);
    g_autofree char *stack =
        view_stack_text(output, (const Function **)slow->stack->pdata, slow->stack->len);
    view_blank_line(output);
    text_line(output, STYLE_BOLD, "%zu. %s%s at %.6f s in %s", rank,
              format_duration(call->total_ns).text, call->unfinished ? " (unfinished)" : "",
              (double)call->start_ns / 1e9, thread);
    text_paragraph(output, STYLE_PLAIN, "%s%s", call->depth >= KEPT_FRAMES ? "… > " : "", stack);
    if (slow->blocked_ns || slow->preempted_ns)
        text_line(output, STYLE_PLAIN, "Blocked for %s, pre-empted for %s",
                  format_duration(slow->blocked_ns).text, format_duration(slow->preempted_ns).text);
    if (slow->callees->len == 0)
        return;

    Table *table = table_begin(output, NULL, NULL, columns, G_N_ELEMENTS(columns));
    Callee rest = {0};
    for (guint i = 0; i < slow->callees->len; i++) {
        const Callee *callee = &g_array_index(slow->callees, Callee, i);
        if (i < READABLE_CALLEES || output->pruning.all) {
            write_share(table, callee->total_ns, slow, callee->calls);
            table_function(table, callee->function);
        } else {
            rest.calls += callee->calls;
            rest.total_ns += callee->total_ns;
        }
    }
    if (rest.calls) {
        write_share(table, rest.total_ns, slow, rest.calls);
        table_text(table, "(other callees)");
    }
    write_share(table, call->self_ns, slow, 0);
    table_text(table, "(its own code)");
    table_end(table);
}

static void write_callees(const Output *output, Json *json, const GArray *callees) {
    static const Column columns[] = {{.key = "name"}, {.key = "calls"}, {.key = "total_ns"}};
    Table *table = table_begin(output, json, "callees", columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < callees->len; i++) {
        const Callee *callee = &g_array_index(callees, Callee, i);
        table_function(table, callee->function);
        table_count(table, callee->calls);
        table_duration(table, callee->total_ns);
    }
    table_end(table);
}

static void write_call_rows(const Report *report, Json *json, GSequence *slowest) {
    static const Column columns[] = {
        {.key = "name"},     {.key = "pid"},        {.key = "tid"},        {.key = "start_ns"},
        {.key = "total_ns"}, {.key = "self_ns"},    {.key = "blocked_ns"}, {.key = "preempted_ns"},
        {.key = "stack"},    {.key = "unfinished"},
    };
    bool knows_waits = view_knows_waits(report->profile);
    Table *table = table_begin(&report->output, json, "calls", columns, G_N_ELEMENTS(columns));
    for (GSequenceIter *at = g_sequence_get_begin_iter(slowest); !g_sequence_iter_is_end(at);
         at = g_sequence_iter_next(at)) {
        const SlowCall *slow = g_sequence_get(at);
        table_function(table, slow->call.function);
        table_integer(table, slow->thread->process->pid);
        table_integer(table, slow->thread->tid);
        table_duration(table, slow->call.start_ns);
        table_duration(table, slow->call.total_ns);
        table_duration(table, slow->call.self_ns);
        view_known_time_cell(table, knows_waits ? slow->blocked_ns : -1);
        view_known_time_cell(table, knows_waits ? slow->preempted_ns : -1);
        table_stack(table, (const Function **)slow->stack->pdata, slow->stack->len);
        if (json) /* the row's object is still open */
            write_callees(&report->output, json, slow->callees);
        table_flag(table, slow->call.unfinished);
    }
    table_end(table);
}

static void write_results(const Report *report, const Search *search) {
    const Output *output = &report->output;
    Json *json = view_begin(report);
    if (output->format != FORMAT_CSV) {
        write_quantiles(report, json, search->histogram);
        write_histogram(output, json, search->histogram);
    }
    if (output->format == FORMAT_TEXT) {
        for (int i = 0; i < g_sequence_get_length(search->slowest); i++)
            write_call_text(output, g_sequence_get(g_sequence_get_iter_at_pos(search->slowest, i)),
                            i + 1);
        view_blank_line(output);
        view_note(output, "See more calls with --limit N, and one of them in full with --replay "
                          "--thread TID --from TIME.");
    } else {
        write_call_rows(report, json, search->slowest);
    }
    view_end(report, json);
}

static bool write_slowest(Report *report, GError **error) {
    static const TimelineObserver observer = {
        .thread_begin = on_thread, .enter = on_enter, .leave = on_leave, .state = on_state};
    const Output *output = &report->output;
    g_autoptr(GHashTable) chosen = view_chosen_functions(report, error);
    if (!chosen)
        return false;
    g_autoptr(Histogram) histogram = histogram_new();
    g_autoptr(GSequence) slowest = g_sequence_new(free_slow_call);
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(SlowCall));
    g_array_set_clear_func(open, clear_open_call);
    g_autoptr(GArray) places = g_array_new(FALSE, TRUE, sizeof(guint));
    size_t usual = output->format == FORMAT_TEXT ? READABLE_CALLS : LISTED_CALLS;
    Search search = {.chosen = chosen,
                     .limit = output->pruning.limit ? output->pruning.limit : usual,
                     .histogram = histogram,
                     .slowest = slowest,
                     .open = open,
                     .places = places};
    if (!profiler_walk(report->profiler, report->selection, &observer, &search, error))
        return false;
    if (histogram->count == 0 && output->part)
        return true; /* a forked child that only inherited the frame */
    if (histogram->count == 0)
        return fail(error,
                    "no call of '%s' starts in the selection: it is known only from samples, "
                    "or was already running",
                    report->argument);
    write_results(report, &search);
    return true;
}

const Writer slowest_view = {
    .name = "slowest",
    .summary = "A function's latency and its slowest calls",
    .flags = WRITER_NEEDS_ARGUMENT | WRITER_NEEDS_TRACE,
    .write = write_slowest,
};
