/* Finds the parts of a Run that a selection is about. */
#ifndef CALLS_RUN_PARTS_H
#define CALLS_RUN_PARTS_H

#include "calls/run.h"

/* The process that the selection's keys narrow it to, or NULL if it has no key. */
Process *run_keyed_process(const Run *run, const Selection *selection);

/* The threads that the selection's keys leave, in their order. The others cost no time. */
GPtrArray *run_keyed_threads(const Run *run, const Selection *selection);

/* Every Function that the traces name. */
GPtrArray *run_functions(const Run *run);

/* The selection's window, on the thread's clock. */
Window thread_window(const Thread *thread, const Selection *selection);

#endif
