/* What /proc says of the processes that a trace's header names. Only with the lock held. */
#ifndef PRELOAD_LINEAGE_H
#define PRELOAD_LINEAGE_H

#include "base/system.h"
#include "ftrace_format.h"

/* Tells a process from others that had its pid; 0 if it is gone. */
uint64_t lineage_start_of(uint32_t pid);

/* Whether this process, or an ancestor of it, made the file. */
bool lineage_holds_creator(const FtFileHeader *header);

/* Whether the process that began the run is still there, or the process group that it led. */
bool lineage_leader_is_alive(const FtFileHeader *header);

#endif
