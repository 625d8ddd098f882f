/* Copies a trace that is being written, as a file that no writer will change. */
#ifndef TRACE_SNAPSHOT_H
#define TRACE_SNAPSHOT_H

#include <stdio.h>

#include "trace/trace.h"

/* The caller checks `stream` for errors. */
void snapshot_copy(Trace *trace, FILE *stream);

#endif
