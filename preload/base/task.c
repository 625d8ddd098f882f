#include "base/task.h"

static THREAD_LOCAL Task host;
static THREAD_LOCAL Guest *volatile guests; /* only grows; those that have gone are reused */

Task *task_current(void) {
    if (LIKELY(!guests))
        return &host;
    long tid = SYSTEM_CALL(gettid);
    for (Guest *guest = guests; guest; guest = guest->next)
        if (guest->tid == tid)
            return &guest->task;
    return &host;
}

bool task_is_guest(const Task *task) {
    return task != &host;
}

bool task_is_crowded(void) {
    for (const Guest *guest = guests; guest; guest = guest->next)
        if (guest->tid)
            return true;
    return false;
}

Guest *task_add_guest(void *(*allocate)(size_t size)) {
    Guest *guest = guests;
    while (guest && guest->tid)
        guest = guest->next;
    if (!guest && (guest = allocate(sizeof *guest))) {
        guest->next = guests;
        __atomic_store_n(&guests, guest, __ATOMIC_RELEASE);
    }
    if (guest) {
        guest->task = (Task){0};
        guest->tid = GUEST_STARTING;
    }
    return guest;
}

void task_forget_guests(void) {
    guests = NULL;
}
