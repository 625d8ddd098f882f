#include "base/task.h"

THREAD_LOCAL Task task_host;
THREAD_LOCAL Guest *volatile task_guests;

Task *task_current(void) {
    if (LIKELY(!task_guests))
        return &task_host;
    long tid = SYSTEM_CALL(gettid);
    for (Guest *guest = task_guests; guest; guest = guest->next)
        if (guest->tid == tid)
            return &guest->task;
    return &task_host;
}

bool task_is_guest(const Task *task) {
    return task != &task_host;
}

bool task_is_crowded(void) {
    for (const Guest *guest = task_guests; guest; guest = guest->next)
        if (guest->tid)
            return true;
    return false;
}

Guest *task_add_guest(void *(*allocate)(size_t size)) {
    Guest *guest = task_guests;
    while (guest && guest->tid)
        guest = guest->next;
    if (!guest && (guest = allocate(sizeof *guest))) {
        guest->next = task_guests;
        __atomic_store_n(&task_guests, guest, __ATOMIC_RELEASE);
    }
    if (guest) {
        guest->task = (Task){0};
        guest->tid = GUEST_STARTING;
    }
    return guest;
}

void task_forget_guests(void) {
    task_guests = NULL;
}
