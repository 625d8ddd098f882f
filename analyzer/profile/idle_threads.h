/* Sets ThreadInfo.idle for a profile, in two steps. */
#ifndef PROFILE_IDLE_THREADS_H
#define PROFILE_IDLE_THREADS_H

#include "calls/selection.h"
#include "profile/tally.h"

/* Before any of the Threads is read. */
void mark_idle_threads(const GPtrArray *threads, const Selection *selection);

/* Takes the mark back unless the thread slept inside its calls: samples hold only work. */
void confirm_idle_thread(Thread *thread, const Tally *tally);

#endif
