/* Names locks: by their variable, or else by the place that waits most for them. */
#ifndef LOCKS_LOCK_NAMES_H
#define LOCKS_LOCK_NAMES_H

#include "locks/site_names.h"

typedef struct LockNames LockNames;

LockNames *lock_names_new(SiteNames *sites);
void lock_names_free(LockNames *names);

/* Note every wait of the run, and then settle the names. */
void lock_names_note(LockNames *names, const Process *process, const FtLockWait *wait);
void lock_names_settle(LockNames *names);

/* Never NULL. It belongs to `names`. */
const Lock *lock_names_find(LockNames *names, const Process *process, const FtLockWait *wait);

#endif
