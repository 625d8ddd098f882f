/* Chrome's trace event format: a timeline in JSON. */
#include <inttypes.h>

#include "output/exports/slices.h"
#include "output/value_forms.h"

typedef struct {
    Json *json;
    uint32_t pid;
    uint32_t tid;
    const Value *values; /* of the next event */
    size_t value_count;
} Chrome;

static void begin_event(const Chrome *chrome, const char *phase, const char *name) {
    json_begin_object(chrome->json, NULL);
    json_string(chrome->json, "ph", phase);
    json_string(chrome->json, "name", name);
    json_integer(chrome->json, "pid", chrome->pid);
    json_integer(chrome->json, "tid", chrome->tid);
}

static void write_time(const Chrome *chrome, int64_t time_ns) {
    char microseconds[32];
    snprintf(microseconds, sizeof microseconds, "%" PRId64 ".%03d", time_ns / 1000,
             (int)ABS(time_ns % 1000));
    json_number(chrome->json, "ts", microseconds);
}

static void write_name(const Chrome *chrome, const char *kind, const char *name) {
    begin_event(chrome, "M", kind);
    json_begin_object(chrome->json, "args");
    json_string(chrome->json, "name", name);
    json_end_object(chrome->json);
    json_end_object(chrome->json);
}

static void write_event(Chrome *chrome, const char *phase, const Label *label, int64_t time_ns) {
    begin_event(chrome, phase, label->text);
    write_time(chrome, time_ns);
    if (chrome->value_count) {
        json_begin_object(chrome->json, "args");
        for (size_t i = 0; i < chrome->value_count; i++) {
            g_autofree char *literal = value_literal(&chrome->values[i]);
            json_number(chrome->json, chrome->values[i].name, literal);
        }
        json_end_object(chrome->json);
    }
    chrome->value_count = 0;
    json_end_object(chrome->json);
}

static void on_track(void *data, const Track *track) {
    Chrome *chrome = data;
    chrome->pid = track->pid;
    chrome->tid = track->tid;
    if (track->process_name)
        write_name(chrome, "process_name", track->process_name);
    write_name(chrome, "thread_name", track->thread_name);
}

static void on_begin(void *data, const Label *label, int64_t time_ns) {
    write_event(data, "B", label, time_ns);
}

static void on_end(void *data, const Label *label, int64_t time_ns) {
    write_event(data, "E", label, time_ns);
}

static void on_mark(void *data, const Label *label, int64_t time_ns) {
    write_event(data, "i", label, time_ns);
}

static void write_wait_event(Chrome *chrome, TrackIds track, const char *phase, const char *name,
                             uint64_t id, int64_t time_ns) {
    chrome->pid = track.pid;
    chrome->tid = track.tid;
    begin_event(chrome, phase, name);
    write_time(chrome, time_ns);
    json_string(chrome->json, "cat", "lock");
    json_integer(chrome->json, *phase == 'X' ? "dur" : "id", *phase == 'X' ? 0 : (int64_t)id);
    if (*phase == 'f')
        json_string(chrome->json, "bp", "e");
    json_end_object(chrome->json);
}

/* The slice is an asynchronous one, which need not nest with calls. An arrow binds to slices. */
static void on_wait(void *data, const SliceWait *wait) {
    write_wait_event(data, wait->waiter, "b", wait->name, wait->id, wait->start_ns);
    write_wait_event(data, wait->waiter, "e", wait->name, wait->id, wait->end_ns);
    if (!wait->waker)
        return;
    write_wait_event(data, *wait->waker, "X", wait->from_name, wait->id, wait->woken_ns);
    write_wait_event(data, *wait->waker, "s", wait->from_name, wait->id, wait->woken_ns);
    write_wait_event(data, wait->waiter, "X", wait->to_name, wait->id, wait->end_ns);
    write_wait_event(data, wait->waiter, "f", wait->from_name, wait->id, wait->end_ns);
}

static void on_values(void *data, const Value *values, size_t count) {
    Chrome *chrome = data;
    chrome->values = values;
    chrome->value_count = count;
}

static void on_counter(void *data, const Label *label, int64_t number, int64_t time_ns) {
    const Value value = {.name = "value", .type = FT_TYPE_SIGNED, .number = (uint64_t)number};
    on_values(data, &value, 1);
    write_event(data, "C", label, time_ns);
}

static const SliceSink sink = {
    .capacity = 500000,
    .track_begin = on_track,
    .begin = on_begin,
    .end = on_end,
    .values = on_values,
    .counter = on_counter,
    .mark = on_mark,
    .wait = on_wait,
};

static bool write_chrome(Report *report, GError **error) {
    SlicePlan plan;
    if (!slices_plan(&plan, report, &sink, error))
        return false;
    g_autoptr(Labels) labels = labels_new(&report->output, report->profile);
    g_autoptr(Json) json = json_new(report->output.stream, false);
    json_begin_object(json, NULL);
    json_string(json, "displayTimeUnit", "ns");
    json_begin_array(json, "traceEvents");
    if (!slices_write(&plan, labels, &(Chrome){.json = json}, error))
        return false;
    json_end_array(json);
    json_end_object(json);
    fputc('\n', report->output.stream);
    return true;
}

const Writer chrome_export = {
    .name = "chrome",
    .summary = "a timeline in Chrome's trace event JSON",
    .flags = WRITER_NEEDS_TRACE,
    .write = write_chrome,
};
