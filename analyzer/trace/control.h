/* Commands to a running recording, through the control word in its trace's header. */
#ifndef TRACE_CONTROL_H
#define TRACE_CONTROL_H

#include "trace/trace_file.h"

/* Fails unless the file is this user's, or the user is root. */
bool control_check_owner(const TraceFile *file, GError **error);

/* Every process of the run obeys from its next call on. Fails if none is left. */
bool control_set_paused(const TraceFile *file, bool paused, GError **error);

#endif
