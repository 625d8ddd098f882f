/* Lockers beginning and ending. */
#ifndef PRELOAD_LOCKERS_H
#define PRELOAD_LOCKERS_H

#include "locks/locker.h"

/* Gives the calling thread its `locker`, and returns that; or NULL. Anywhere. */
Locker *lockers_set_up(Thread *thread);

/* Writes out what is plain memory. Only inside a section, with the lock held. */
void lockers_send(const Thread *thread);

#endif
