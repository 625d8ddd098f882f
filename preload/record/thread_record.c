#include "record/thread_record.h"

#include <sys/prctl.h>

#include "base/clock.h"
#include "store/records.h"

enum { NS_PER_MS = 1000000 };

static bool read_task_file(const Thread *thread, const char *name, char *text, size_t capacity) {
    char chars[64];
    Text path = TEXT_IN(chars);
    TEXT_ADD(&path, "/proc/self/task/");
    text_add_number(&path, thread->tid, 10);
    TEXT_ADD(&path, "/", name);
    return system_read_file(path.chars, text, capacity) > 0;
}

/* Returns whether it has changed. */
static bool update_name(Thread *thread) {
    char name[sizeof thread->name + 1] = "";
    bool known = thread == own_thread() ? SYSTEM_CALL(prctl, PR_GET_NAME, name) == 0
                                        : read_task_file(thread, "comm", name, sizeof name);
    if (thread != own_thread())
        name[strcspn(name, "\n")] = '\0';
    if (!known || strcmp(name, thread->name) == 0)
        return false;
    TEXT_ADD(&TEXT_IN(thread->name), name);
    return true;
}

static uint32_t read_waited_ms(const Thread *thread) {
    enum { WORTH_ASKING_NS = 20 * NS_PER_MS };
    char fields[80];
    if (clock_ns(CLOCK_MONOTONIC) - thread->start_ns < WORTH_ASKING_NS ||
        !read_task_file(thread, "schedstat", fields, sizeof fields))
        return 0;
    const char *second = fields + strcspn(fields, " ");
    second += *second != '\0';
    return (uint32_t)(text_read_number(&second, 10) / NS_PER_MS);
}

static clockid_t cpu_clock(const Thread *thread) {
    enum { SCHEDULER_CLOCK_OF_THREAD = 6 }; /* as pthread_getcpuclockid() makes it */
    return (clockid_t)(~thread->tid << 3 | SCHEDULER_CLOCK_OF_THREAD);
}

void thread_describe(Thread *thread, FtThreadPhase phase) {
    if (phase == FT_THREAD_STARTED)
        thread->start_ns = clock_ns(CLOCK_MONOTONIC);
    update_name(thread);
    FtThreadRecord record = {
        .thread = thread->index,
        .tid = thread->tid,
        .phase = phase,
        .waited_ms = read_waited_ms(thread),
        .ticks = clock_ticks(),
        .cpu_ns = clock_ns(cpu_clock(thread)),
    };
    RECORD(FT_RECORD_THREAD, record, thread->name);
}

void thread_check_name(Thread *thread) {
    if (thread == own_thread() && update_name(thread))
        thread_describe(thread, FT_THREAD_RUNNING);
}
