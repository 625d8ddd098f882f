/* Decides how a call is recorded: its id, and what the filters make of it. Anywhere. */
#ifndef PRELOAD_VERDICT_H
#define PRELOAD_VERDICT_H

#include "record/thread.h"

/* Sets the verdict of a frame that is about to go on top of the thread's stack. With `remember`,
 * the fast path will find it by itself from now on. */
void verdict_resolve(Thread *thread, Frame *frame, bool remember);

#endif
