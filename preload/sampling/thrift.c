#include "sampling/thrift.h"

#include "base/settings.h"
#include "kernel/perf_ring.h"
#include "kernel/tick.h"
#include "record/sink.h"
#include "sampling/from_ticks.h"
#include "sampling/ledger.h"
#include "store/records.h"

/* A thread with a ring pays for every wait: the kernel stops and starts its timer, and we collect.
 */
static bool ring_is_over_budget(Sampler *sampler) {
    enum { WAITS_PER_REVIEW = 512, WAIT_COST_NS = 5000, MILLION = 1000000 };
    long waits = sampler->ledger.waits - sampler->reviewed_waits;
    if (waits < WAITS_PER_REVIEW)
        return false;
    uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID), ran_ns = cpu_ns - sampler->reviewed_cpu_ns;
    sampler->reviewed_waits = sampler->ledger.waits;
    sampler->reviewed_cpu_ns = cpu_ns;
    return (uint64_t)waits * WAIT_COST_NS > ran_ns * settings.overhead_ppm / MILLION / 2;
}

static void give_up_ring(Thread *thread) {
    Sampler *sampler = &thread->sampler;
    if (!sampler->timer_runs || !tick_word() || !perf_ring_retire(sampler->ring))
        return;
    ledger_close(thread);
    thread_watch_nothing(thread);
    sampler->blind_period_ns = 0;
    sampler->cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    sampler->purpose = WATCH_NOTHING; /* a log has no place for waits that are found late */
    FtThreadSourceRecord record = {thread->index, 0};
    if (sink->times_by_sampling && from_ticks_start(thread))
        record.source = FT_SOURCE_TICK;
    ledger_open(thread);
    RECORD(FT_RECORD_THREAD_SOURCE, record, NULL);
    RECORD_NOTE_ONCE(
        "some threads waited so often that perf would have cost more than "
        "FTRACE_OVERHEAD allows; they were sampled at the kernel's tick, so their "
        "times are coarser and, except in summary mode, their waiting is not told apart");
}

/* A short run needs every sample that it can get. A long one has enough at a lower rate, and in a
 * virtual machine a sample may take 50 us. */
static void slow_down(Thread *thread) {
    enum { SLOWER = 4 };
    Sampler *sampler = &thread->sampler;
    uint64_t period_ns = SLOWER * (NS_PER_SECOND / settings.sample_hz);
    PerfRequest request = {period_ns, sampler->samples_kernel, PERF_STACK_DEEP};
    PerfChange change = perf_ring_change(sampler->ring, request);
    sampler->sample_count = 0;
    if (change == PERF_UNCHANGED)
        return;
    thread->seen = 0;
    sampler->slowed_period_ns = period_ns;
    sampler->blind_period_ns *= SLOWER;
    FtSamplingRecord record = {sampler->samples_kernel ? FT_SOURCE_PERF : FT_SOURCE_PERF_USER,
                               FT_PURPOSE_SUMMARY_TIMES, period_ns};
    if (sink->times_by_sampling)
        RECORD(FT_RECORD_SAMPLING, record, NULL);
    if (change == PERF_RETIRED)
        give_up_ring(thread);
}

void thrift_review(Thread *thread) {
    enum { SAMPLES_AT_FIRST_RATE = 256 };
    Sampler *sampler = &thread->sampler;
    if (ring_is_over_budget(sampler))
        give_up_ring(thread);
    else if (settings.budget_chose_rate && !sampler->slowed_period_ns &&
             sampler->sample_count >= SAMPLES_AT_FIRST_RATE)
        slow_down(thread);
}
