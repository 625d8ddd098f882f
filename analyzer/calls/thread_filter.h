/* The rules of Selection.threads and .processes, and of their keys. */
#ifndef CALLS_THREAD_FILTER_H
#define CALLS_THREAD_FILTER_H

#include "calls/run.h"

bool process_is_selected(const ProcessInfo *process, const Selection *selection);

/* Everything but Selection.threads, which needs the entry function and so a reading of
 * the events. */
bool thread_may_be_selected(const ThreadInfo *thread, const Selection *selection);

bool thread_is_selected(const ThreadInfo *thread, const Selection *selection);

/* Fails, with near names, if a pattern for a process or a thread matches none. */
bool check_thread_patterns(const Run *run, const Selection *selection, GError **error);

#endif
