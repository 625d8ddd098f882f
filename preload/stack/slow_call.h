/* FTRACE_SNAPSHOT_IF: keeps a copy of the ring when a named function has taken too long. */
#ifndef PRELOAD_SLOW_CALL_H
#define PRELOAD_SLOW_CALL_H

#include "record/thread.h"

/* A frame that `is_timed` has just been closed. Anywhere. */
void slow_call_check(Thread *thread, uint64_t entered_at);

#endif
