/* How the shim's slow work keeps out of the program's way, and out of its own. */
#ifndef PRELOAD_SECTION_H
#define PRELOAD_SECTION_H

#include "base/task.h"

/* The thread whose events the hooks may record right now, or NULL to make them ask. */
extern THREAD_LOCAL struct Thread *volatile active_thread;

/* Inside a section no signal is delivered, errno is kept, and hooks do nothing: they can only come
 * from a function of the program that the shim called, such as its own memcpy. Sections nest. */
void section_begin(void);
void section_end(void);
unsigned section_depth(void);

/* Those that the shim blocks while it works: all but a SIGCHLD that has no handler. The kernel
 * drops that one unless it is blocked, when it would wake another thread and fail its epoll_wait().
 */
uint64_t section_signals(void);

/* Sets what `active_thread` will be when the outermost section ends. */
void section_activate(struct Thread *thread);

/* Takes signals out of the mask that the outermost section restores. */
void section_unblock(uint64_t signals);

#endif
