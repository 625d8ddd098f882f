#include "calls/idleness.h"

#include "trace/clock.h"

/* The most that an idle thread runs, of its time; and that it is awake, which a busy machine
 * stretches. */
static const double RUNNING_SHARE = 0.25, AWAKE_SHARE = 0.75;

/* The most that it works, of the busiest one's work; and that all idle ones do, of all the work. */
static const double SHARE_OF_BUSIEST = 0.2, SHARE_OF_WORK = 0.1;

/* Of all the threads' time. Less is not worth setting aside. */
static const double NOTABLE_SHARE = 0.1;

int64_t thread_most_cpu_ns(const ThreadInfo *thread) {
    return thread->cpu_ns < 0 ? MAX_NS : MIN(thread->cpu_ns + thread->unclocked_ns, MAX_NS);
}

static double work_ns(const Activity *activity) {
    return (double)MIN(activity->cpu_ns, activity->time_ns);
}

static int compare_work(const void *left, const void *right) {
    return (work_ns(left) > work_ns(right)) - (work_ns(left) < work_ns(right));
}

static bool mostly_slept(const Activity *activity) {
    double time_ns = (double)activity->time_ns;
    return work_ns(activity) < time_ns * RUNNING_SHARE &&
           work_ns(activity) + (double)activity->waited_ns < time_ns * AWAKE_SHARE;
}

void find_idle_threads(GArray *activities, int64_t least_work_ns) {
    g_array_sort(activities, compare_work);
    const Activity *each = (const Activity *)activities->data;
    double all_work_ns = 0, all_time_ns = 0, idle_work_ns = 0, idle_time_ns = 0;
    for (guint i = 0; i < activities->len; i++) {
        all_work_ns += work_ns(&each[i]);
        all_time_ns += (double)each[i].time_ns;
    }
    for (guint i = 0; i < activities->len; i++) {
        double own_ns = work_ns(&each[i]);
        *each[i].is_idle = mostly_slept(&each[i]) &&
                           own_ns < work_ns(&each[activities->len - 1]) * SHARE_OF_BUSIEST &&
                           idle_work_ns + own_ns <= all_work_ns * SHARE_OF_WORK;
        idle_work_ns += *each[i].is_idle ? own_ns : 0;
        idle_time_ns += *each[i].is_idle ? (double)each[i].time_ns : 0;
    }
    if (all_work_ns < (double)least_work_ns || idle_time_ns < all_time_ns * NOTABLE_SHARE)
        for (guint i = 0; i < activities->len; i++)
            *each[i].is_idle = false;
}
