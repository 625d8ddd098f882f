/* The processes and threads of one or more traces, on one time axis. */
#ifndef CALLS_RUN_H
#define CALLS_RUN_H

#include "calls/excerpt.h"
#include "calls/process.h"
#include "calls/selection.h"

typedef struct {
    RunInfo info; /* without the sums that depend on a selection */
    Catalogue catalogue;
    GPtrArray *traces;
    GPtrArray *processes; /* by their start */
    GPtrArray *threads;   /* those that have a stream, by process and then by their start */

    /* Private. */
    GHashTable *processes_by_id;
    GHashTable *known_streams;
    GPtrArray *processes_by_key;
    GPtrArray *threads_by_key;
} Run;

Run *run_open(const char *const *paths, Symbols *symbols, ProgressFunc progress, GError **error);
void run_free(Run *run);

/* Takes in what has been written since. Threads that are still running then last until now. */
void run_update(Run *run);

#endif
