/* The one lock of the process. Only inside a section; nests. */
#ifndef PRELOAD_LOCK_H
#define PRELOAD_LOCK_H

void lock_acquire(void);
void lock_release(void);

#endif
