/* speedscope's JSON: the exact sums as its first profile, then each thread's timeline, if the
 * recording has them. */
#include "output/exports/slices.h"
#include "output/exports/stacks.h"
#include "output/json.h"
#include "output/text.h"
#include "output/views/view.h"

static void begin_profile(Json *json, const char *type, const char *name, int64_t start_ns) {
    json_begin_object(json, NULL);
    json_string(json, "type", type);
    json_string(json, "name", name);
    json_string(json, "unit", "nanoseconds");
    json_integer(json, "startValue", start_ns);
}

static void end_profile(Json *json, int64_t end_ns) {
    json_integer(json, "endValue", end_ns);
    json_end_object(json);
}

typedef struct {
    Json *json;
    GArray *weights;
} Sums;

static void write_sample(void *data, const Stack *stack) {
    Sums *sums = data;
    if (stack->self_ns == 0)
        return;
    json_begin_array(sums->json, NULL);
    for (uint32_t level = 0; level < stack->depth; level++)
        json_integer(sums->json, NULL, stack->frames[level]->id);
    json_end_array(sums->json);
    g_array_append_vals(sums->weights, &stack->self_ns, 1);
}

static void write_sums(Json *json, Profile *profile, Labels *labels) {
    g_autoptr(GArray) weights = g_array_new(FALSE, FALSE, sizeof(int64_t));
    begin_profile(json, "sampled", "All calls, merged", 0);
    json_begin_array(json, "samples");
    stacks_visit(profile, labels, write_sample, &(Sums){json, weights});
    json_end_array(json);
    json_begin_array(json, "weights");
    for (guint i = 0; i < weights->len; i++)
        json_integer(json, NULL, g_array_index(weights, int64_t, i));
    json_end_array(json);
    end_profile(json, view_whole_ns(profile));
}

typedef struct {
    Json *json;
    char *pending_name; /* a profile is opened by its first event, so that none is empty */
    int64_t last_ns;
} Timelines;

static void on_track(void *data, const Track *track) {
    Timelines *timelines = data;
    timelines->pending_name = g_strconcat("Timeline of ", track->thread_name, NULL);
}

static void write_event(Timelines *timelines, const char *type, const Label *label,
                        int64_t time_ns) {
    Json *json = timelines->json;
    if (timelines->pending_name) {
        begin_profile(json, "evented", timelines->pending_name, time_ns);
        json_begin_array(json, "events");
        g_clear_pointer(&timelines->pending_name, g_free);
    }
    json_begin_object(json, NULL);
    json_string(json, "type", type);
    json_integer(json, "frame", label->id);
    json_integer(json, "at", time_ns);
    json_end_object(json);
    timelines->last_ns = time_ns;
}

static void on_begin(void *data, const Label *label, int64_t time_ns) {
    write_event(data, "O", label, time_ns);
}

static void on_end(void *data, const Label *label, int64_t time_ns) {
    write_event(data, "C", label, time_ns);
}

static void on_track_end(void *data) {
    Timelines *timelines = data;
    if (timelines->pending_name) {
        g_clear_pointer(&timelines->pending_name, g_free);
        return;
    }
    json_end_array(timelines->json);
    end_profile(timelines->json, timelines->last_ns);
}

static const SliceSink sink = {
    .capacity = 500000,
    .track_begin = on_track,
    .begin = on_begin,
    .end = on_end,
    .track_end = on_track_end,
};

static void write_frames(Json *json, const GPtrArray *labels) {
    json_begin_array(json, "frames");
    for (guint id = 0; id < labels->len; id++) {
        const Label *label = labels->pdata[id];
        json_begin_object(json, NULL);
        json_string(json, "name", label->text);
        if (*label->function->file) {
            json_string(json, "file", label->function->file);
            json_integer(json, "line", label->function->line);
        }
        json_end_object(json);
    }
    json_end_array(json);
}

static bool write_speedscope(Report *report, GError **error) {
    g_autoptr(Labels) labels = labels_new(&report->output, report->profile);
    g_autoptr(Json) json = json_new(report->output.stream, false);
    g_autofree char *command = text_safe(report->profile->run.command);
    json_begin_object(json, NULL);
    json_string(json, "$schema", "https://www.speedscope.app/file-format-schema.json");
    json_string(json, "exporter", "ftrace-analyze");
    json_string(json, "name", command);

    json_begin_array(json, "profiles");
    write_sums(json, report->profile, labels);
    SlicePlan plan;
    bool has_timeline = slices_plan(&plan, report, &sink, NULL);
    if (has_timeline && !slices_write(&plan, labels, &(Timelines){.json = json}, error))
        return false;
    json_end_array(json);

    json_begin_object(json, "shared");
    write_frames(json, labels_all(labels));
    json_end_object(json);
    json_end_object(json);
    fputc('\n', report->output.stream);
    return true;
}

const Writer speedscope_export = {
    .name = "speedscope",
    .summary = "the call tree and each thread's timeline, for speedscope",
    .flags = WRITER_NEEDS_LOCATIONS,
    .write = write_speedscope,
};
