#include "record/thread_record.h"

#include <sys/prctl.h>

#include "base/clock.h"
#include "base/late.h"
#include "base/lock.h"
#include "kernel/cpu_use.h"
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
    bool known = thread == own_thread() && SYSTEM_CALL(prctl, PR_GET_NAME, name) == 0;
    if (!known && (known = read_task_file(thread, "comm", name, sizeof name)))
        name[strcspn(name, "\n")] = '\0';
    if (!known || strcmp(name, thread->name) == 0)
        return false;
    TEXT_ADD(&TEXT_IN(thread->name), name);
    return true;
}

static uint32_t read_waited_ms(const Thread *thread) {
    char fields[80];
    if (!read_task_file(thread, "schedstat", fields, sizeof fields))
        return 0;
    const char *second = fields + strcspn(fields, " ");
    second += *second != '\0';
    return (uint32_t)(text_read_number(&second, 10) / NS_PER_MS);
}

/* The kernel counts from the thread's creation, which may be long before an attachment, an exec or
 * its first traced call. */
static uint32_t count_waited_ms(Thread *thread, FtThreadPhase phase, uint64_t cpu_ns) {
    enum { WORTH_ASKING_NS = 20 * NS_PER_MS };
    if (phase == FT_THREAD_STARTED) {
        bool is_old = late_lease || cpu_ns >= WORTH_ASKING_NS;
        thread->earlier_wait_ms = is_old ? read_waited_ms(thread) : 0;
        return 0;
    }
    if (clock_ns(CLOCK_MONOTONIC) - thread->start_ns < WORTH_ASKING_NS)
        return 0;
    uint32_t waited_ms = read_waited_ms(thread);
    return waited_ms > thread->earlier_wait_ms ? waited_ms - thread->earlier_wait_ms : 0;
}

bool thread_is_runnable(const Thread *thread) {
    char fields[48]; /* "tid (name) state" */
    const char *name_end =
        read_task_file(thread, "stat", fields, sizeof fields) ? strrchr(fields, ')') : NULL;
    return name_end && strncmp(name_end, ") R", 3) == 0;
}

static struct {
    uint64_t start_cpu_ns;
    uint64_t threads_cpu_ns;
    uint32_t thread_count;
} process;

void thread_records_begin(void) {
    process = (typeof(process)){.start_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID)};
}

static uint64_t count_cpu_time(Thread *thread, FtThreadPhase phase) {
    uint64_t cpu_ns =
        thread == own_thread() ? clock_ns(CLOCK_THREAD_CPUTIME_ID) : cpu_use_ns(thread->tid);
    if (late_lease && phase == FT_THREAD_STARTED)
        thread->earlier_cpu_ns = cpu_ns - 1; /* 0 would mean that it is unknown */
    cpu_ns -= cpu_ns ? thread->earlier_cpu_ns : 0;
    lock_acquire();
    if (phase == FT_THREAD_STARTED)
        process.thread_count++;
    else if (cpu_ns > thread->described_cpu_ns)
        process.threads_cpu_ns += cpu_ns - thread->described_cpu_ns;
    if (cpu_ns > thread->described_cpu_ns)
        thread->described_cpu_ns = cpu_ns;
    lock_release();
    return cpu_ns;
}

void thread_records_sum_up(uint64_t process_cpu_ns) {
    uint64_t used_ns = process_cpu_ns - process.start_cpu_ns;
    FtCpuRecord record = {used_ns, process.threads_cpu_ns, process.thread_count, 0};
    if (process_cpu_ns > process.start_cpu_ns)
        RECORD(FT_RECORD_CPU, record, NULL);
}

void thread_describe(Thread *thread, FtThreadPhase phase) {
    if (phase == FT_THREAD_STARTED)
        thread->start_ns = clock_ns(CLOCK_MONOTONIC);
    update_name(thread);
    FtThreadRecord record = {
        .thread = thread->index,
        .tid = thread->tid,
        .phase = phase,
        .ticks = clock_ticks(),
        .cpu_ns = count_cpu_time(thread, phase),
    };
    record.waited_ms = count_waited_ms(thread, phase, record.cpu_ns);
    RECORD(FT_RECORD_THREAD, record, thread->name);
}

void thread_describe_dead(const Thread *thread, FtThreadPhase phase) {
    FtThreadRecord record = {.thread = thread->index, .tid = thread->tid, .phase = phase};
    RECORD(FT_RECORD_THREAD, record, thread->name);
}

/* Before its first record, a thread's clocks have no starting point to count from. */
void thread_check_name(Thread *thread) {
    if (thread == own_thread() && thread->start_ns && update_name(thread))
        thread_describe(thread, FT_THREAD_RUNNING);
}
