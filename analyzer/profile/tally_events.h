/* Sums a thread's events, on several cores if it has many. This is the analyzer's hot spot. */
#ifndef PROFILE_TALLY_EVENTS_H
#define PROFILE_TALLY_EVENTS_H

#include "calls/excerpt.h"
#include "profile/tally.h"

/* Threads and buffers, kept from one traced thread to the next. */
typedef struct Workers Workers;

Workers *workers_new(void);
void workers_free(Workers *workers);

/* From now on `progress`, unless NULL, is told the share of `chunk_count` chunks that is read. */
void workers_report_progress(Workers *workers, ProgressFunc progress, size_t chunk_count);

/* Whether to leave one core to a program that is still running. */
void workers_spare_a_core(Workers *workers, bool spare);

/* Adds the number of enters and exits to `events`. The result, with the order of its nodes, does
 * not depend on the number of cores. */
Tally tally_of_events(Workers *workers, const Thread *thread, Window window, uint64_t *events);

#endif
