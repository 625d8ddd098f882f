/* Checks a thread's times against what the kernel says of it. Functions, waiting and the tracer
 * must add up to its lifetime, and its running time must agree with its CPU clock. */
#ifndef PROFILE_BOOKS_H
#define PROFILE_BOOKS_H

#include "calls/selection.h"
#include "profile/profile.h"
#include "profile/tally.h"

/* Fills in `thread->books` and the thread's `unexplained_ns`. Only a tally of all of a thread that
 * has stopped can be checked: any other passes. */
void books_check(Thread *thread, const Tally *tally, const Selection *selection);

/* `threads` are the selected Threads. Also sums up the run's unseen CPU time. */
void books_warn(Profile *profile, const GPtrArray *threads);

#endif
