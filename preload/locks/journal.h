/* A thread's finished waits: all of them in trace mode, the latest in a ring, and in summary mode
 * their sums. */
#ifndef PRELOAD_JOURNAL_H
#define PRELOAD_JOURNAL_H

#include "locks/locker.h"

/* For a new process. Only inside a section, with the lock held. */
bool journals_begin(void);

/* Anywhere. */
void journal_add(Locker *locker, const FtLockWait *wait, const FtLockShare *shares);

/* If a signal has interrupted that, its handler will not return. */
void journal_abandon_adding(Locker *locker);

/* The rest only inside a section. */

/* Writes out blocks that are plain memory. The thread may be adding to them. */
void journal_send(const Locker *locker);

/* The stream has ended, and the locker is to serve another. */
void journal_release(Locker *locker);

#endif
