/* A thread's call tree, in summary mode. Its nodes live in the trace file and are counted
 * in place. */
#ifndef PRELOAD_TREE_H
#define PRELOAD_TREE_H

#include "record/thread.h"

/* For a new process. Only inside a section, with the lock held. */
bool trees_begin(void);

/* Gives the thread a tree, or carries on with the one that it took over. Only inside a section. */
bool tree_open(Thread *thread);

/* The child of `parent` with this code, made with `scope` if it is new; NULL if the file is full.
 * Anywhere. */
FtNode *tree_child(Thread *thread, FtNode *parent, uint32_t code, uint32_t scope);

/* The node of the top frame. Anywhere. */
FtNode *tree_top(const Thread *thread);

/* The ticks from where time had been handed out up to `now`, which the caller now hands out. */
uint64_t tree_take_time(Thread *thread, FtClockSync now);

/* As block_keep() and block_unseal(), for all of its blocks. Only inside a section. */
void tree_keep(Thread *thread, bool quiet);
void tree_reopen(Thread *thread);

#endif
