/* A process's part of the trace. Only inside a section, with the lock held. */
#ifndef PRELOAD_PROCESS_H
#define PRELOAD_PROCESS_H

#include "base/system.h"
#include "ftrace_record_format.h"

/* Of the process that is recording, which a child that has not recorded yet is not. */
extern long process_pid;

/* Counts the processes that have begun in this memory: each child is one more than its parent. */
extern uint32_t process_generation;

/* Reads the settings, if that is still to do. */
void process_prepare(void);

/* Starts it, if that is still to do. False if there is no trace to write to. */
bool process_begin(void);

/* Says that the process exited at `end`, and packs its records. */
void process_end(FtClockSync end);

/* False in a child of vfork() too. Anywhere. */
bool process_is_recording(void);

#endif
