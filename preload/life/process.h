/* The life of a traced process: being loaded, its first recorded call, and its exit. */
#ifndef PRELOAD_PROCESS_H
#define PRELOAD_PROCESS_H

#include "base/system.h"

/* Of the process that is recording, which a child that has not recorded yet is not. */
extern long process_pid;
extern uint64_t process_start_realtime_ns;

/* Reads the settings, if that is still to do. Anywhere. */
void process_prepare(void);

/* Starts this process's part of the trace, if that is still to do. False if there is no trace to
 * write to. Only inside a section, with the lock held. */
bool process_begin(void);

/* Leaves the trace as small and as well checksummed as it can be. Recording may go on. Anywhere. */
void process_finish(void);

#endif
