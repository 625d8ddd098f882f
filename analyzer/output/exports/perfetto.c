/* Perfetto's protobuf format: a timeline with marks and thread states. */
#include "output/exports/perfetto.pb-c.h"
#include "output/exports/protobuf.h"
#include "output/exports/slices.h"
#include "output/value_forms.h"

enum { SEQUENCE_ID = 1, SEQUENCE_STARTS = 1, SEQUENCE_CONTINUES = 2 };

typedef struct {
    FILE *stream;
    bool started;
    GHashTable *interned;                  /* the Labels that have been written */
    GHashTable *thread_uuids, *lock_uuids; /* by tid */
    uint32_t last_uuid;
    GPtrArray *annotations; /* of the next event */
    uint32_t process_uuid;
    GHashTable *counters; /* of the current process, from a Label to its track's uuid */
    /* Of the current thread: */
    uint32_t thread_uuid;
    uint32_t state_uuid; /* 0 until it has a state to show */
} Perfetto;

static void write_packet(Perfetto *perfetto, Perfetto__Packet *packet) {
    packet->sequence_id = SEQUENCE_ID;
    packet->sequence_flags = perfetto->started ? SEQUENCE_CONTINUES : SEQUENCE_STARTS;
    perfetto->started = true;
    Perfetto__Trace trace = PERFETTO__TRACE__INIT;
    trace.n_packet = 1;
    trace.packet = &packet;
    protobuf_append(perfetto->stream, &trace.base);
}

/* Returns the uuid that it gives the track. */
static uint32_t write_track(Perfetto *perfetto, Perfetto__Track *track) {
    track->uuid = ++perfetto->last_uuid;
    Perfetto__Packet packet = PERFETTO__PACKET__INIT;
    packet.track = track;
    write_packet(perfetto, &packet);
    return perfetto->last_uuid;
}

static void write_process(Perfetto *perfetto, const Track *row) {
    Perfetto__Process process = PERFETTO__PROCESS__INIT;
    process.pid = row->pid;
    process.name = (char *)row->process_name;
    Perfetto__Track track = PERFETTO__TRACK__INIT;
    track.process = &process;
    perfetto->process_uuid = write_track(perfetto, &track);
    g_hash_table_remove_all(perfetto->counters);
}

static void on_track(void *data, const Track *row) {
    Perfetto *perfetto = data;
    if (row->process_name)
        write_process(perfetto, row);
    Perfetto__Thread thread = PERFETTO__THREAD__INIT;
    thread.pid = row->pid;
    thread.tid = row->tid;
    thread.name = (char *)row->thread_name;
    Perfetto__Track track = PERFETTO__TRACK__INIT;
    track.thread = &thread;
    perfetto->thread_uuid = write_track(perfetto, &track);
    perfetto->state_uuid = 0;
    g_hash_table_insert(perfetto->thread_uuids, GUINT_TO_POINTER(row->tid),
                        GUINT_TO_POINTER(perfetto->thread_uuid));
}

static void write_event(Perfetto *perfetto, Perfetto__Event *event, Perfetto__EventType type,
                        uint32_t track_uuid, int64_t time_ns) {
    event->type = type;
    event->track_uuid = track_uuid;
    event->n_annotations = perfetto->annotations->len;
    event->annotations = (Perfetto__Annotation **)perfetto->annotations->pdata;
    Perfetto__Packet packet = PERFETTO__PACKET__INIT;
    PROTOBUF_SET(packet, timestamp, time_ns);
    packet.event = event;
    write_packet(perfetto, &packet);
    if (event->n_annotations)
        g_ptr_array_set_size(perfetto->annotations, 0);
}

static void write_end(Perfetto *perfetto, uint32_t track_uuid, int64_t time_ns) {
    Perfetto__Event event = PERFETTO__EVENT__INIT;
    write_event(perfetto, &event, PERFETTO__EVENT_TYPE__END, track_uuid, time_ns);
}

static void intern(Perfetto *perfetto, const Label *label, uint64_t id) {
    Perfetto__Name name = PERFETTO__NAME__INIT;
    name.id = id;
    name.text = label->text;
    g_autofree char *file = text_safe(label->function->file);
    Perfetto__Location location = PERFETTO__LOCATION__INIT;
    location.id = id;
    location.file = file;
    location.function = label->text;
    location.line = label->function->line;
    Perfetto__Interned interned = PERFETTO__INTERNED__INIT;
    interned.name = &name;
    interned.location = &location;
    Perfetto__Packet packet = PERFETTO__PACKET__INIT;
    packet.interned = &interned;
    write_packet(perfetto, &packet);
}

static void write_labelled(Perfetto *perfetto, Perfetto__EventType type, const Label *label,
                           int64_t time_ns) {
    uint64_t id = label->id + 1;
    if (g_hash_table_add(perfetto->interned, (void *)label))
        intern(perfetto, label, id);
    Perfetto__Event event = PERFETTO__EVENT__INIT;
    PROTOBUF_SET(event, name_id, id);
    if (*label->function->file)
        PROTOBUF_SET(event, location_id, id);
    write_event(perfetto, &event, type, perfetto->thread_uuid, time_ns);
}

static void on_begin(void *data, const Label *label, int64_t time_ns) {
    write_labelled(data, PERFETTO__EVENT_TYPE__BEGIN, label, time_ns);
}

static void on_end(void *data, const Label *label G_GNUC_UNUSED, int64_t time_ns) {
    Perfetto *perfetto = data;
    write_end(perfetto, perfetto->thread_uuid, time_ns);
}

static void on_mark(void *data, const Label *label, int64_t time_ns) {
    write_labelled(data, PERFETTO__EVENT_TYPE__INSTANT, label, time_ns);
}

static void on_state(void *data, FtState state, int64_t start_ns, int64_t end_ns) {
    Perfetto *perfetto = data;
    if (!perfetto->state_uuid) {
        Perfetto__Track track = PERFETTO__TRACK__INIT;
        track.name = "state";
        PROTOBUF_SET(track, parent_uuid, perfetto->thread_uuid);
        perfetto->state_uuid = write_track(perfetto, &track);
    }
    Perfetto__Event event = PERFETTO__EVENT__INIT;
    event.name = state == FT_STATE_BLOCKED     ? "blocked"
                 : state == FT_STATE_PREEMPTED ? "pre-empted"
                                               : "in the tracer";
    write_event(perfetto, &event, PERFETTO__EVENT_TYPE__BEGIN, perfetto->state_uuid, start_ns);
    write_end(perfetto, perfetto->state_uuid, end_ns);
}

static uint32_t uuid_in(GHashTable *uuids, uint32_t tid) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(uuids, GUINT_TO_POINTER(tid)));
}

static void on_wait(void *data, const SliceWait *wait) {
    Perfetto *perfetto = data;
    uint32_t thread_uuid = uuid_in(perfetto->thread_uuids, wait->waiter.tid);
    uint32_t uuid = uuid_in(perfetto->lock_uuids, wait->waiter.tid);
    if (!uuid) {
        Perfetto__Track track = PERFETTO__TRACK__INIT;
        track.name = "locks";
        PROTOBUF_SET(track, parent_uuid, thread_uuid);
        uuid = write_track(perfetto, &track);
        g_hash_table_insert(perfetto->lock_uuids, GUINT_TO_POINTER(wait->waiter.tid),
                            GUINT_TO_POINTER(uuid));
    }
    Perfetto__Event slice = PERFETTO__EVENT__INIT, from = slice, to = slice;
    slice.name = (char *)wait->name;
    write_event(perfetto, &slice, PERFETTO__EVENT_TYPE__BEGIN, uuid, wait->start_ns);
    write_end(perfetto, uuid, wait->end_ns);
    if (!wait->waker)
        return;
    from.name = (char *)wait->from_name;
    PROTOBUF_SET(from, flow_start, wait->id);
    write_event(perfetto, &from, PERFETTO__EVENT_TYPE__INSTANT,
                uuid_in(perfetto->thread_uuids, wait->waker->tid), wait->woken_ns);
    to.name = (char *)wait->to_name;
    PROTOBUF_SET(to, flow_end, wait->id);
    write_event(perfetto, &to, PERFETTO__EVENT_TYPE__INSTANT, thread_uuid, wait->end_ns);
}

static void free_annotation(void *data) {
    Perfetto__Annotation *annotation = data;
    g_free(annotation->name);
    g_free(annotation->text);
    g_free(annotation);
}

static void on_values(void *data, const Value *values, size_t count) {
    for (const Value *value = values; value < values + count; value++) {
        Perfetto__Annotation annotation = PERFETTO__ANNOTATION__INIT;
        FtValueType type = value->enumerator ? FT_TYPE_TEXT : value->type;
        annotation.name = text_safe(value->name);
        if (type == FT_TYPE_SIGNED)
            PROTOBUF_SET(annotation, number, (int64_t)value->number);
        else if (type == FT_TYPE_UNSIGNED)
            PROTOBUF_SET(annotation, unsigned_number, value->number);
        else if (type == FT_TYPE_BOOLEAN)
            PROTOBUF_SET(annotation, flag, value->number != 0);
        else if (type == FT_TYPE_FLOAT || type == FT_TYPE_DOUBLE)
            PROTOBUF_SET(annotation, real, value_real(value));
        else
            annotation.text = value_text(value, false);
        g_ptr_array_add(((Perfetto *)data)->annotations, g_memdup2(&annotation, sizeof annotation));
    }
}

static void on_counter(void *data, const Label *label, int64_t number, int64_t time_ns) {
    Perfetto *perfetto = data;
    uint32_t uuid = GPOINTER_TO_UINT(g_hash_table_lookup(perfetto->counters, label));
    if (!uuid) {
        Perfetto__Counter counter = PERFETTO__COUNTER__INIT;
        Perfetto__Track track = PERFETTO__TRACK__INIT;
        track.name = label->text;
        track.counter = &counter;
        PROTOBUF_SET(track, parent_uuid, perfetto->process_uuid);
        uuid = write_track(perfetto, &track);
        g_hash_table_insert(perfetto->counters, (void *)label, GUINT_TO_POINTER(uuid));
    }
    Perfetto__Event event = PERFETTO__EVENT__INIT;
    PROTOBUF_SET(event, counter_value, number);
    write_event(perfetto, &event, PERFETTO__EVENT_TYPE__COUNTER, uuid, time_ns);
}

static const SliceSink sink = {
    .capacity = 2000000,
    .track_begin = on_track,
    .begin = on_begin,
    .end = on_end,
    .values = on_values,
    .counter = on_counter,
    .mark = on_mark,
    .state = on_state,
    .wait = on_wait,
};

static bool write_perfetto(Report *report, GError **error) {
    SlicePlan plan;
    if (!slices_plan(&plan, report, &sink, error))
        return false;
    g_autoptr(Labels) labels = labels_new(&report->output, report->profile);
    g_autoptr(GHashTable) interned = g_hash_table_new(NULL, NULL);
    Perfetto perfetto = {.stream = report->output.stream, .interned = interned};
    g_autoptr(GHashTable) thread_uuids = perfetto.thread_uuids = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) lock_uuids = perfetto.lock_uuids = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) counters = perfetto.counters = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) annotations = perfetto.annotations =
        g_ptr_array_new_with_free_func(free_annotation);
    return slices_write(&plan, labels, &perfetto, error);
}

const Writer perfetto_export = {
    .name = "perfetto",
    .summary = "a timeline with marks and thread states, for ui.perfetto.dev",
    .flags = WRITER_NEEDS_TRACE | WRITER_NEEDS_LOCATIONS | WRITER_BINARY,
    .write = write_perfetto,
};
