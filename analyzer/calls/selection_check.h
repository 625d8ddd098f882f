/* Fails, with advice, if the Threads of a run were not recorded in a way that a request needs. */
#ifndef CALLS_SELECTION_CHECK_H
#define CALLS_SELECTION_CHECK_H

#include "calls/run.h"

bool check_selection(const Run *run, const GPtrArray *threads, const Selection *selection,
                     GError **error);
bool check_timeline(const GPtrArray *threads, GError **error);

#endif
