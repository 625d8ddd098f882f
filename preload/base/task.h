/* The shim's thread-local state.
 *
 * clone() can start a task that shares its parent's thread-local storage and yet runs beside it.
 * While such a guest lives, each task finds its own state by its id, and no hook takes the fast
 * path. */
#ifndef PRELOAD_TASK_H
#define PRELOAD_TASK_H

#include "base/system.h"

typedef struct {
    unsigned depth;
    int saved_errno;
    uint64_t saved_mask;
    struct Thread *saved_thread;
    struct Thread
        *stand_in; /* calibration records inside a section, but not inside a further one */
    unsigned stand_in_depth;
} Section;

typedef struct {
    struct Thread *thread; /* once it is set up; after a fork the parent's, until it is again */
    bool refused;          /* it could not be */
    Section section;
    unsigned lock_depth;
} Task;

typedef struct Guest {
    Task task;
    volatile int tid; /* GUEST_STARTING, then its id, and 0 once it has gone */
    int (*routine)(void *);
    void *argument;
    bool has_own_clear_tid;
    struct Guest *next;
} Guest;

enum { GUEST_STARTING = -1 };

/* Private. The list only grows; guests that have gone are reused. */
extern THREAD_LOCAL Task task_host;
extern THREAD_LOCAL Guest *volatile task_guests;

/* For code that may make no call. */
ALWAYS_INLINE bool task_is_surely_in_section(void) {
    return !task_guests && task_host.section.depth > 0;
}

/* The calling one. Anywhere. */
Task *task_current(void);

bool task_is_guest(const Task *task);

/* Whether another task may be running on this one's storage. Anywhere. */
bool task_is_crowded(void);

/* A guest that is about to start, or NULL. `allocate` gives memory for it, unless one has gone.
 * Only inside a section, with the lock held. */
Guest *task_add_guest(void *(*allocate)(size_t size));

/* In a forked child, which has none. */
void task_forget_guests(void);

#endif
