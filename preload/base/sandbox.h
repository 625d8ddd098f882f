/* Keeps a seccomp filter from ending the program over a system call that the shim can do without.
 *
 * A filter cannot be read, and may kill as well as refuse. So under one, a short-lived child makes
 * the optional calls first, and those that it dies of are never made here. The manual lists the
 * other calls, which a filter must allow. */
#ifndef PRELOAD_SANDBOX_H
#define PRELOAD_SANDBOX_H

/* From now on, the first optional call looks for a filter. */
void sandbox_prepare(void);

/* Looks now, or again. A filter that the program has added since may forbid even the child, and
 * ends all optional calls. Only inside a section, with the lock held. */
void sandbox_review(void);

#endif
