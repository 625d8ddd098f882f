/* Reads /tmp/perf-PID.map for a process that has not copied it into the trace: one that is still
 * running, or was killed. */
#ifndef CALLS_PERF_MAP_H
#define CALLS_PERF_MAP_H

#include "calls/process.h"

/* Takes in the lines that are new. Call it once the process's threads have been surveyed. */
void perf_map_read(Process *process);

#endif
