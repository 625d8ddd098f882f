/* The calls of a run as a timeline that its viewer can open, in constant memory. */
#ifndef EXPORTS_SLICES_H
#define EXPORTS_SLICES_H

#include "output/exports/labels.h"
#include "output/exports/slice_waits.h"

/* A thread's row. The ids are the real ones unless another row has them already, as after exec or
 * when traces merge. The texts are safe. */
typedef struct {
    uint32_t pid;
    uint32_t tid;
    const char *process_name; /* NULL if an earlier track has introduced the process */
    const char *thread_name;
} Track;

/* Tracks come one after another. Within one, `begin` and `end` nest and come in time order; marks
 * and states may come a little early. The last five callbacks may be NULL. */
typedef struct {
    uint64_t capacity; /* the slices that the viewer opens with ease */
    void (*track_begin)(void *data, const Track *track);
    void (*begin)(void *data, const Label *label, int64_t time_ns);
    void (*end)(void *data, const Label *label, int64_t time_ns);
    /* Of the `begin` or `end` that comes next. The last is the result, if that is among them. */
    void (*values)(void *data, const Value *values, size_t count);
    void (*counter)(void *data, const Label *label, int64_t number, int64_t time_ns);
    void (*mark)(void *data, const Label *label, int64_t time_ns);
    void (*state)(void *data, FtState state, int64_t start_ns, int64_t end_ns);
    void (*track_end)(void *data);
    SliceWaitFunc wait; /* may be NULL too; these come after all the tracks */
} SliceSink;

typedef struct {
    Report *report;
    const SliceSink *sink;
    uint64_t capacity;
    int64_t shortest_ns;   /* what is shorter is dropped */
    uint64_t counter_step; /* one in so many points is kept */
} SlicePlan;

/* Reads the run once to choose what to drop, and adds warnings that say so. Honours --limit,
 * --min-time and --all. Fails, before anything is written, if there is no timeline. */
bool slices_plan(SlicePlan *plan, Report *report, const SliceSink *sink, GError **error);

bool slices_write(const SlicePlan *plan, Labels *labels, void *data, GError **error);

#endif
