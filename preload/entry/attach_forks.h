/* Keeps the program from forking while the shim holds the lock of the loader's list. glibc would
 * leave that locked in the child for good. */
#ifndef PRELOAD_ATTACH_FORKS_H
#define PRELOAD_ATTACH_FORKS_H

/* Its handlers are the latest, so a fork waits before it has taken any allocator's locks. */
void forks_prepare(void);

/* Waits for the forks that have begun. Waits are bounded, since either may hold what the other
 * needs. */
void forks_hold_back(void);
void forks_let_go(void);

#endif
