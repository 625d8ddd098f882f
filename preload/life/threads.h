/* The life of a thread: from its first recorded call, through forks, to its end. */
#ifndef PRELOAD_THREADS_H
#define PRELOAD_THREADS_H

#include "record/thread.h"

/* The calling thread, set up if need be, and with its stack, log and samples up to date; NULL if
 * this call is not to be recorded. */
Thread *thread_for_event(uintptr_t sp);

/* The same, but NULL if the thread has recorded nothing yet. */
Thread *thread_if_recording(uintptr_t sp);

/* Closes the calling thread's frames, as it ends. */
void thread_end(void);

/* A vfork child is about to borrow the thread, and will leave frames behind. */
void thread_expect_vfork(Thread *thread);

/* These only inside a section, with the lock held. */
void threads_prepare(void);
void threads_settle(void); /* accounts for their time so far: the process may be about to end */
void threads_finish(void);
void threads_send(void); /* writes out copies of blocks that are plain memory */

/* Ends the trace for good, though the process goes on. Only inside a section, with the lock held.
 */
void threads_stop_recording(void);

#endif
