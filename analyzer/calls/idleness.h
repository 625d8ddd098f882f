/* Which threads slept while others did the work. It goes by their CPU clocks, which every trace
 * has. Reports, pictures, the page and the live screen all decide here. */
#ifndef CALLS_IDLENESS_H
#define CALLS_IDLENESS_H

#include "calls/run_info.h"

/* What a thread did in some stretch of time. */
typedef struct {
    int64_t time_ns;
    int64_t cpu_ns;    /* the most that it may have used */
    int64_t waited_ns; /* for a CPU, which is no sleep */
    bool *is_idle;     /* where the verdict goes */
} Activity;

/* The most CPU time that a thread may have used in all its life. */
int64_t thread_most_cpu_ns(const ThreadInfo *thread);

/* Reorders the Activities. None is idle if all together used under `least_work_ns`: the sleep is
 * then what there is to see. */
void find_idle_threads(GArray *activities, int64_t least_work_ns);

#endif
