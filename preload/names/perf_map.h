/* The names of generated code that a runtime lists in /tmp/perf-PID.map. */
#ifndef PRELOAD_PERF_MAP_H
#define PRELOAD_PERF_MAP_H

#include <stdint.h>

/* Copies them into the trace, if the file is this user's own. Only in a section, with the lock
 * held. */
void perf_map_copy(long pid, uint64_t start_realtime_ns);

#endif
