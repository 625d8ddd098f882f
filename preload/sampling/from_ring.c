/* A hook collects before it changes the stack, so from the first new record until now the same
 * frame has been on top. Whatever the ring leaves untold of that stretch is that frame's. */
#include "sampling/from_ring.h"

#include "base/fork_wiped.h"
#include "base/settings.h"
#include "kernel/cpu_use.h"
#include "kernel/fault_ring.h"
#include "kernel/perf_ring.h"
#include "kernel/tick.h"
#include "record/sink.h"
#include "record/tree.h"
#include "sampling/ledger.h"
#include "sampling/sample.h"
#include "stack/site_cache.h"
#include "store/records.h"

enum {
    CHECK_EVERY_NS = 10000000,
    LEAST_MISSED_NS = 500000, /* the ring and the CPU clock differ a little at each switch */
};

typedef struct {
    Thread *thread;
    bool in_tracer;
    FtClockSync now;
    ClockRate rate;
    bool is_top_frames; /* the time from here on is known to be */
    uint64_t ticks_in[FT_STATE_PREEMPTED + 1];
} Drain;

static bool fell_in_pause(const Thread *thread, uint64_t ticks) {
    return ticks >= thread->pause_start && ticks < thread->pause_end;
}

/* ---- Time in the kernel, for a ring that is blind there ---- */

/* Each sample that was due and did not come stands for a period in the kernel. */
static void set_aside_kernel_time(const Drain *drain) {
    Thread *thread = drain->thread;
    Ledger *ledger = &thread->sampler.ledger;
    uint64_t period = clock_ticks_in(drain->rate, thread->sampler.blind_period_ns);
    if (!period || ledger->unsampled < period + period / 2)
        return;
    uint64_t overdue = (ledger->unsampled - period / 2) / period * period;
    ledger->unsampled -= overdue;
    if (drain->in_tracer && ledger->settled > thread->pause_start) {
        uint64_t paused = least_of(overdue, ledger->settled - thread->pause_start);
        overdue -= ledger_credit(thread, &paused, FT_STATE_TRACER);
    }
    if (drain->is_top_frames)
        ledger_credit(thread, &overdue, FT_STATE_RUNNING);
    ledger->in_kernel += overdue;
}

/* Page faults are often most of it, and far more frequent than ticks. */
static void credit_faults(const Drain *drain, uint64_t faults) {
    enum { LONGEST_USUAL_FAULT_NS = 6000 };
    uint64_t *held = &drain->thread->sampler.ledger.in_kernel;
    uint64_t share = least_of(*held, clock_ticks_in(drain->rate, faults * LONGEST_USUAL_FAULT_NS));
    if (!drain->in_tracer)
        *held -= ledger_credit(drain->thread, &share, FT_STATE_RUNNING);
}

/* The kernel's tick does see where it falls. So the frame in which one finds the thread in the
 * kernel is a fair sample of those that make system calls. It shares what was held `before` this
 * collection with the previous such frame. */
static void credit_tick(const Drain *drain, uint64_t before) {
    Thread *thread = drain->thread;
    Ledger *ledger = &thread->sampler.ledger;
    uint64_t ticked_ns = cpu_use_ticked_in_kernel_ns();
    bool is_in_kernel = ticked_ns > thread->sampler.ticked_ns;
    if (is_in_kernel)
        thread->sampler.ticked_ns = ticked_ns;
    if (is_in_kernel && !drain->in_tracer) {
        ledger_credit_last_in_kernel(ledger, least_of(before, ledger->in_kernel) / 2);
        ledger->last_in_kernel = tree_top(thread);
    } else if (ledger->in_kernel <
               clock_ticks_in(drain->rate, MOST_TICKS_HELD * tick_period_ns())) {
        return;
    }
    ledger_credit(thread, &ledger->in_kernel, FT_STATE_RUNNING);
}

static void credit_kernel_time(const Drain *drain, uint64_t before) {
    Thread *thread = drain->thread;
    Sampler *sampler = &thread->sampler;
    uint32_t tick = *thread->tick, faults = *thread->faults;
    credit_faults(drain, fault_ring_faults_in(faults - sampler->faults_seen));
    if (tick != sampler->tick_seen)
        credit_tick(drain, before);
    sampler->tick_seen = tick;
    sampler->faults_seen = faults;
    thread->kernel_seen = tick + faults;
}

/* ---- Records ---- */

static void pass_time(Drain *drain, FtState state, FtClockSync until) {
    Thread *thread = drain->thread;
    bool is_tracers = state == FT_STATE_BLOCKED && sink->times_by_sampling &&
                      fell_in_pause(thread, thread->sampler.ledger.settled);
    drain->ticks_in[state] += ledger_pass(thread, is_tracers ? FT_STATE_TRACER : state, until);
    set_aside_kernel_time(drain);
    drain->is_top_frames = true;
}

/* A record from the future is by a clock that is not ours, and moves no time. */
static FtClockSync time_of(const Drain *drain, uint64_t ns) {
    FtClockSync now = ns <= drain->now.ns ? drain->now : clock_sync();
    uint64_t ago = ns <= now.ns ? clock_ticks_in(drain->rate, now.ns - ns) : now.ticks;
    return (FtClockSync){now.ticks - least_of(ago, now.ticks), ns};
}

static uintptr_t read_copied_stack(const Moment *moment, uintptr_t address) {
    return perf_ring_stack_word(moment->source, address);
}

static void use_sample(Thread *thread, const PerfRecord *record, uint64_t ticks) {
    bool in_tracer = sample_is_in_shim(record->pc) || fell_in_pause(thread, ticks);
    Sample sample = {
        .moment = {in_tracer ? 0 : record->pc, record->sp, record->fp, read_copied_stack, record},
        .ticks = ticks,
        .weight = ledger_credit(thread, &thread->sampler.ledger.unsampled,
                                in_tracer ? FT_STATE_TRACER : FT_STATE_RUNNING),
    };
    thread->sampler.sample_count++;
    if (thread->sampler.slowed_period_ns && !site_cache_is_paused())
        sink->add_weight(thread, ticks, thread->sampler.slowed_period_ns);
    sample_record(thread, &sample);
}

static void use_record(const PerfRecord *record, void *data) {
    Drain *drain = data;
    Sampler *sampler = &drain->thread->sampler;
    FtClockSync when = time_of(drain, record->ns);
    pass_time(drain, sampler->state, when);
    sampler->state = record->state;
    sampler->ledger.waits += record->state == FT_STATE_BLOCKED && when.ticks;
    if (record->kind == PERF_SAMPLED)
        use_sample(drain->thread, record, when.ticks);
}

/* ---- What the records leave out ---- */

static void pass_missed_time(Drain *drain, FtState state, uint64_t missed) {
    const Ledger *ledger = &drain->thread->sampler.ledger;
    uint64_t blocked = state == FT_STATE_BLOCKED ? missed : 0;
    /* If there was some of each, most likely in the proportion of the part that was recorded. */
    enum { PARTS = 256 };
    uint64_t preempted_before = drain->ticks_in[FT_STATE_PREEMPTED];
    uint64_t waited_before = preempted_before + drain->ticks_in[FT_STATE_BLOCKED];
    if (waited_before > preempted_before)
        blocked -= blocked / PARTS * (preempted_before * PARTS / waited_before);
    FtClockSync until = {ledger->settled + blocked, drain->now.ns};
    ledger_pass(drain->thread, FT_STATE_BLOCKED, until);
    until.ticks += missed - blocked;
    ledger_pass(drain->thread, FT_STATE_PREEMPTED, until);
}

/* The CPU clock tells how much of the time since the last record was spent waiting. Returns whether
 * that was any. */
static bool check_with_cpu_clock(Drain *drain, bool overflowed) {
    Ledger *ledger = &drain->thread->sampler.ledger;
    uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t missed =
        least_of(ledger_missed(ledger, drain->now, cpu_ns), drain->now.ticks - ledger->settled);
    FtState state = ledger_check(ledger, drain->now, cpu_ns);
    if (!overflowed && missed < clock_ticks_in(drain->rate, LEAST_MISSED_NS))
        return false;
    pass_missed_time(drain, state, missed);
    ledger->waited = 0;
    return true;
}

void from_ring_collect(Thread *thread, bool in_tracer) {
    Sampler *sampler = &thread->sampler;
    Ledger *ledger = &sampler->ledger;
    Drain drain = {.thread = thread, .in_tracer = in_tracer, .now = clock_sync()};
    drain.rate = clock_rate(drain.now);
    uint64_t held_in_kernel = ledger->in_kernel;
    bool overflowed = perf_ring_drain(sampler->ring, use_record, &drain, &thread->seen);
    if (overflowed)
        drain.now = clock_sync(); /* records were dropped until a moment ago */
    if (overflowed && settings.sample_hz)
        RECORD_NOTE_ONCE("the kernel dropped some samples, so the times of lines and of sampled "
                         "functions may be too low");
    sampler->state = FT_STATE_RUNNING;

    bool is_due = drain.now.ticks - ledger->checked > clock_ticks_in(drain.rate, CHECK_EVERY_NS);
    bool had_gap = (overflowed || is_due) && ledger->settled <= drain.now.ticks &&
                   check_with_cpu_clock(&drain, overflowed);
    pass_time(&drain, FT_STATE_RUNNING, drain.now);
    if (had_gap)
        ledger_credit(thread, &ledger->unsampled, in_tracer ? FT_STATE_TRACER : FT_STATE_RUNNING);
    if (sampler->blind_period_ns)
        credit_kernel_time(&drain, held_in_kernel);
}

FtSource from_ring_start(Thread *thread, uint64_t period_ns) {
    Sampler *sampler = &thread->sampler;
    PerfRequest request = {period_ns, .in_kernel = true,
                           .stack = settings.overhead_ppm ? PERF_STACK_DEEP
                                    : settings.sample_hz  ? PERF_STACK_TOP
                                                          : PERF_STACK_NONE};
    if (settings.sample_by_timer || !(sampler->ring = perf_ring_open(&request)))
        return 0;
    sampler->purpose = WATCH_PERF_RING;
    sampler->samples_kernel = request.in_kernel;
    thread->watch = perf_ring_word(sampler->ring);
    if (request.in_kernel)
        return FT_SOURCE_PERF;
    if (sink->times_by_sampling && tick_word()) {
        sampler->blind_period_ns = period_ns;
        sampler->ticked_ns = cpu_use_ticked_in_kernel_ns();
        thread->tick = tick_word();
        if ((sampler->fault_ring = fault_ring_open()))
            thread->faults = perf_ring_word(sampler->fault_ring);
        fork_wiped.variant = VARIANT_WATCHFUL_TREE;
    }
    return FT_SOURCE_PERF_USER;
}
