/* The Threads of the process, and the reuse of those that have gone. Only inside a section, with
 * the lock held. */
#ifndef PRELOAD_THREAD_POOL_H
#define PRELOAD_THREAD_POOL_H

#include "record/thread.h"

/* For a new process, in which none of them runs. */
void thread_pool_begin(void);

/* For the calling thread, which has none: a new one or a dead thread's, or NULL. In summary mode a
 * dead thread's comes with its tree. */
Thread *thread_pool_take(void);

/* One that was taken, or inherited, has started; or was taken and could not be. */
void thread_pool_add(Thread *thread);
void thread_pool_give_back(Thread *thread);

/* Its destructor has run. Later ones may still make calls. */
void thread_pool_note_end(Thread *thread);

bool thread_is_dead(const Thread *thread);

/* All that have started and have not been reused. */
void thread_pool_visit(void (*visit)(Thread *thread));

#endif
