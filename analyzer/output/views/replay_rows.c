#include "output/views/replay_rows.h"

enum { NO_ROW = G_MAXINT };

typedef struct {
    guint row;      /* among those held; NO_ROW for a call that is passed on already, or hidden */
    guint previous; /* the held row of the sibling before it, or NO_ROW */
    bool hidden;
} Frame;

typedef struct {
    const ReplaySurvey *survey;
    const ReplayLimits *limits;
    ReplayFunc function;
    void *data;
    bool ended;
    bool lazy; /* a small call gets its frame only once it has proved long enough */
    const ThreadInfo *thread;
    guint next_large;     /* of the survey's */
    int64_t min_large_ns; /* shorter ones will not come */
    GArray *frames;
    GArray *held; /* ReplayRows: the last finished call, and the running one with what it holds */
    guint last_child; /* the held row of the innermost frame's latest finished child, or NO_ROW */
} Reading;

static void clear_row(void *row) {
    values_unref(((ReplayRow *)row)->call.values);
}

static void pass_on(Reading *reading, const ReplayRow *row) {
    reading->ended = reading->ended || !reading->function(row, reading->data);
}

static void release(Reading *reading, guint count) {
    for (guint i = 0; i < count; i++)
        pass_on(reading, &g_array_index(reading->held, ReplayRow, i));
    g_array_remove_range(reading->held, 0, count);
    reading->last_child = NO_ROW;
}

static bool rows_match(const ReplayRow *a, const ReplayRow *b) {
    return a->call.function == b->call.function && a->call.depth == b->call.depth &&
           a->call.resumed == b->call.resumed && a->call.unfinished == b->call.unfinished &&
           a->is_mark == b->is_mark && values_equal(a->call.values, b->call.values);
}

/* Merges the rows from `second` to the end into those from `first`, if they have the same shape. */
static bool fold(GArray *held, guint first, guint second) {
    ReplayRow *earlier = &g_array_index(held, ReplayRow, first),
              *later = earlier + (second - first);
    guint length = second - first;
    if (held->len - second != length)
        return false;
    for (guint i = 0; i < length; i++)
        if (!rows_match(&earlier[i], &later[i]) ||
            (i > 0 && earlier[i].repeats != later[i].repeats))
            return false;
    for (guint i = 0; i < length; i++) {
        earlier[i].call.total_ns += later[i].call.total_ns;
        earlier[i].call.self_ns += later[i].call.self_ns;
        earlier[i].call.end_ns = later[i].call.end_ns;
    }
    earlier->repeats++;
    g_array_set_size(held, second);
    return true;
}

static const Frame *innermost(const Reading *reading) {
    static const Frame outside = {.row = NO_ROW};
    guint depth = reading->frames->len;
    return depth ? &g_array_index(reading->frames, Frame, depth - 1) : &outside;
}

/* Takes in the finished rows from `row` on, whose caller is the innermost frame. */
static void settle(Reading *reading, guint row, guint previous) {
    if (reading->limits->fold && previous != NO_ROW && fold(reading->held, previous, row)) {
        reading->last_child = previous;
    } else if (innermost(reading)->row == NO_ROW) {
        release(reading, row);
        reading->last_child = 0;
    } else {
        reading->last_child = row;
    }
}

static bool is_out_of_sight(const Reading *reading) {
    unsigned depth = reading->limits->depth;
    return innermost(reading)->hidden || (depth && reading->frames->len >= depth);
}

static const Call *take_large_call(Reading *reading, const Call *call) {
    const GArray *large_calls = reading->survey->large_calls;
    while (reading->next_large < large_calls->len &&
           g_array_index(large_calls, ThreadCall, reading->next_large).call.total_ns <
               reading->min_large_ns)
        reading->next_large++;
    if (reading->next_large == large_calls->len)
        return NULL;
    const ThreadCall *next = &g_array_index(large_calls, ThreadCall, reading->next_large);
    if (next->call.position != call->position || next->call.depth != call->depth ||
        next->thread != reading->thread)
        return NULL;
    reading->next_large++;
    return &next->call;
}

static void open_frame(Reading *reading, const Call *call, const Call *large) {
    Frame frame = {NO_ROW, reading->last_child, is_out_of_sight(reading)};
    frame.hidden |= large && large->total_ns < reading->limits->min_time_ns;
    if (!frame.hidden) {
        ReplayRow row = {large ? *large : *call, reading->thread, 1, false};
        if (large) {
            release(reading, reading->held->len);
            pass_on(reading, &row);
        } else {
            frame.row = reading->held->len;
            row.call.values = NULL; /* until it ends */
            g_array_append_val(reading->held, row);
            reading->last_child = NO_ROW;
        }
    }
    g_array_append_val(reading->frames, frame);
}

static void on_enter(void *data, const Call *call) {
    Reading *reading = data;
    const Call *large = take_large_call(reading, call);
    if (large || !reading->lazy)
        open_frame(reading, call, large);
}

static void on_leave(void *data, const Call *call) {
    Reading *reading = data;
    if (call->depth >= reading->frames->len && call->total_ns < reading->limits->min_time_ns)
        return;
    while (call->depth >= reading->frames->len)
        open_frame(reading, call - (call->depth - reading->frames->len), NULL);
    Frame frame = *innermost(reading);
    g_array_set_size(reading->frames, reading->frames->len - 1);
    if (frame.hidden)
        return;
    if (frame.row == NO_ROW) {
        release(reading, reading->held->len);
    } else if (call->total_ns < reading->limits->min_time_ns) {
        g_array_set_size(reading->held, frame.row);
        reading->last_child = frame.previous;
    } else {
        g_array_index(reading->held, ReplayRow, frame.row).call = *call;
        values_ref(call->values);
        settle(reading, frame.row, frame.previous);
    }
}

static void on_mark(void *data, const Function *label, int64_t time_ns) {
    Reading *reading = data;
    if (is_out_of_sight(reading))
        return;
    Call instant = {
        .function = label, .depth = reading->frames->len, .start_ns = time_ns, .end_ns = time_ns};
    g_array_append_vals(reading->held, &(ReplayRow){instant, reading->thread, 1, true}, 1);
    settle(reading, reading->held->len - 1, reading->last_child);
}

static void on_thread_begin(void *data, const ThreadInfo *thread) {
    ((Reading *)data)->thread = thread;
}

static void on_thread_end(void *data, G_GNUC_UNUSED const ThreadInfo *thread) {
    Reading *reading = data;
    release(reading, reading->held->len);
}

static bool has_ended(void *data) {
    return ((Reading *)data)->ended;
}

bool replay_read(const ReplaySurvey *survey, const ReplayLimits *limits, ReplayFunc function,
                 void *data, GError **error) {
    static const TimelineObserver observer = {.thread_begin = on_thread_begin,
                                              .enter = on_enter,
                                              .leave = on_leave,
                                              .mark = on_mark,
                                              .thread_end = on_thread_end,
                                              .done = has_ended};
    const Report *report = survey->report;
    bool has_marks = report->profile->marks->len > 0;
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(Frame));
    g_autoptr(GArray) held = g_array_new(FALSE, FALSE, sizeof(ReplayRow));
    g_array_set_clear_func(held, clear_row);
    Reading reading = {.survey = survey,
                       .limits = limits,
                       .function = function,
                       .data = data,
                       .lazy = limits->min_time_ns > 0 && !has_marks,
                       .frames = frames,
                       .held = held,
                       .last_child = NO_ROW};
    if (has_marks || limits->min_time_ns < survey->least_ns)
        return profiler_walk(report->profiler, report->selection, &observer, &reading, error);
    reading.min_large_ns = limits->min_time_ns;
    replay_survey_walk(survey, limits->min_time_ns, &observer, &reading);
    return true;
}
