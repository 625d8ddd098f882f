/* Takes the records of a process into its Process, its Threads and the Catalogue. */
#ifndef CALLS_PROCESS_RECORDS_H
#define CALLS_PROCESS_RECORDS_H

#include "calls/process.h"

/* Only those that are new since the last call. */
void process_read_records(Process *process);

#endif
