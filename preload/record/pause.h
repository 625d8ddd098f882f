/* A pause is a section whose time is recorded as the tracer's own. Anywhere. */
#ifndef PRELOAD_PAUSE_H
#define PRELOAD_PAUSE_H

#include "record/thread.h"

/* Returns what pause_end() wants. */
uint64_t pause_begin(void);
void pause_end(Thread *thread, uint64_t since);

/* Records the pause so far, and leaves the section open. */
void pause_note(Thread *thread, uint64_t since);

/* table_add(), in a pause if room must be made first. */
void pause_add_to_table(Thread *thread, Table *table, TableKey key, uint64_t value);

#endif
