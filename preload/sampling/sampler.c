#include "sampling/sampler.h"

#include <sys/resource.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/settings.h"
#include "kernel/cpu_timer.h"
#include "kernel/perf_ring.h"
#include "kernel/tick.h"
#include "record/log.h"
#include "record/pause.h"
#include "record/sink.h"
#include "record/upcalls.h"
#include "sampling/sample.h"
#include "stack/site_cache.h"
#include "store/records.h"

enum {
    SUMMARY_PERIOD_NS = 250000,
    MOST_FUTILE_COLLECTIONS = 2,
    DRAIN_PERIOD_NS = 4000000, /* of CPU time, for code that calls no hook */
};

static bool fell_in_pause(const Thread *thread, uint64_t ticks) {
    return ticks >= thread->pause_start && ticks < thread->pause_end;
}

/* ---- The perf ring ---- */

typedef struct {
    Thread *thread;
    FtClockSync now;
    ClockRate rate;
} Drain;

static void pass_time(Thread *thread, FtClockSync until) {
    Sampler *sampler = &thread->sampler;
    sink->pass_time(thread, sampler->state, sampler->state_since, until);
    sampler->state_since = until.ticks;
}

static void use_perf_record(const PerfRecord *record, void *data) {
    const Drain *drain = data;
    Thread *thread = drain->thread;
    if (record->kind == PERF_LOST) {
        if (!sink->times_by_sampling || settings.sample_hz)
            RECORD_NOTE_ONCE("the kernel dropped some samples or context switches, so sampled and "
                             "blocked times may be too low");
        return;
    }
    uint64_t ago_ns = record->ns < drain->now.ns ? drain->now.ns - record->ns : 0;
    FtClockSync when = {drain->now.ticks - clock_ticks_in(drain->rate, ago_ns), record->ns};
    pass_time(thread, when);
    thread->sampler.state = record->state;
    if (record->kind != PERF_SAMPLED)
        return;

    bool in_tracer = sample_is_in_shim(record->pc) || fell_in_pause(thread, when.ticks);
    uintptr_t slot = sample_return_slot(thread, record->sp);
    Sample sample = {
        .pc = in_tracer ? 0 : record->pc,
        .last_return = slot ? perf_ring_stack_word(thread->sampler.ring, record, slot) : 0,
        .ticks = when.ticks,
        .weight = sink->credit_time(thread, in_tracer),
    };
    sample_record(thread, &sample);
}

static void drain_ring(Thread *thread) {
    Drain drain = {.thread = thread, .now = clock_sync()};
    drain.rate = clock_rate(drain.now);
    thread->seen = perf_ring_drain(thread->sampler.ring, use_perf_record, &drain);
    /* The thread is running now. If the ring overflowed, its last record says otherwise. */
    if (thread->sampler.state != FT_STATE_RUNNING && *thread->watch == thread->seen)
        pass_time(thread, drain.now);
    if (*thread->watch == thread->seen)
        thread->sampler.state = FT_STATE_RUNNING;
}

/* ---- Context switches without perf ---- */

static void read_cpu_use(CpuUse *use) {
    struct rusage usage = {0};
    SYSTEM_CALL(getrusage, RUSAGE_THREAD, &usage);
    *use = (CpuUse){clock_ns(CLOCK_THREAD_CPUTIME_ID), clock_ns(CLOCK_MONOTONIC), usage.ru_nvcsw};
}

/* What the thread has missed of the CPU since the last tick, it most likely missed just now. */
static void infer_switch(Thread *thread) {
    enum { NOISE_NS = 20000 };
    FtClockSync now = clock_sync();
    CpuUse before = thread->sampler.cpu_use, *after = &thread->sampler.cpu_use;
    read_cpu_use(after);
    int64_t missed_ns =
        (int64_t)((after->wall_ns - before.wall_ns) - (after->cpu_ns - before.cpu_ns));
    if (missed_ns > NOISE_NS)
        sink->pass_time(thread,
                        after->waits == before.waits ? FT_STATE_PREEMPTED : FT_STATE_BLOCKED,
                        now.ticks - clock_ticks_in(clock_rate(now), (uint64_t)missed_ns), now);
}

static void credit_time_until_now(Thread *thread, bool in_tracer) {
    sink->pass_time(thread, FT_STATE_RUNNING, 0, clock_sync());
    sink->credit_time(thread, in_tracer);
}

void sampler_collect(Thread *thread, bool in_tracer) {
    uint32_t word = *thread->watch;
    if (word == thread->seen || thread->vfork.pending)
        return;
    thread->seen = word;
    if (thread->sampler.purpose == WATCH_FOR_TIMES) {
        credit_time_until_now(thread, in_tracer);
        return;
    }
    uint64_t since = pause_begin();
    log_settle(thread);
    if (thread->sampler.purpose == WATCH_PERF_RING)
        drain_ring(thread);
    else
        infer_switch(thread);
    if (!sink->times_by_sampling) /* where noting a pause means collecting */
        pause_note(thread, since);
    section_end();

    /* Under strace, every system call of ours is a context switch, which would call for another. */
    thread->sampler.futile_collections =
        thread_has_sample_pending(thread) ? thread->sampler.futile_collections + 1 : 0;
    if (thread->sampler.futile_collections > MOST_FUTILE_COLLECTIONS)
        thread->seen = *thread->watch;
}

/* ---- The CPU timer ---- */

static void sample_by_timer(Thread *thread, uintptr_t pc, uintptr_t sp) {
    FtClockSync now = clock_sync();
    uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID),
             weight_ns = cpu_ns - thread->sampler.cpu_ns;
    thread->sampler.cpu_ns = cpu_ns;
    bool in_tracer = sample_is_in_shim(pc); /* also if the signal had to wait for a pause */
    uintptr_t slot = sample_return_slot(thread, sp);
    Sample sample = {
        .pc = in_tracer ? 0 : pc,
        .last_return = slot && system_is_readable(slot) ? *(const uintptr_t *)slot : 0,
        .ticks = now.ticks,
        .weight = clock_ticks_in(clock_rate(now), weight_ns),
    };
    if (!site_cache_is_paused())
        sink->add_weight(thread, now.ticks, weight_ns);
    sample_record(thread, &sample);
}

static void on_timer(uintptr_t pc, uintptr_t sp) {
    Thread *thread = upcalls.thread_if_recording(sp); /* which drains a ring */
    if (!thread || thread->sampler.ring || !thread->sampler.timer.period_ns)
        return;
    uint64_t since = pause_begin();
    sample_by_timer(thread, pc, sp);
    pause_end(thread, since);
}

void sampler_update_timer(Thread *thread) {
    Sampler *sampler = &thread->sampler;
    if (!sampler->timer.period_ns)
        return;
    bool has_room = signal_stack_update(&thread->signal_stack);
    if (!has_room)
        RECORD_NOTE_ONCE("a thread's alternate signal stack was too small for the sampling timer, "
                         "so the thread may lack samples");
    if (has_room == sampler->timer_runs)
        return;
    sampler->timer_runs = has_room;
    sampler->cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    cpu_timer_restart(sampler->timer, has_room ? sampler->timer.period_ns : 0);
}

/* The handler blocks the timer's signal. The jump may leave it blocked for good, or let it through
 * while still on the handler's stack. */
void sampler_before_jump(Thread *thread, uintptr_t sp, uintptr_t target) {
    enum { LONGEST_JUMP_NS = 10000000 };
    if (!signal_stack_holds(&thread->signal_stack, sp) ||
        signal_stack_holds(&thread->signal_stack, target) || thread->vfork.pending)
        return;
    section_begin();
    if (thread->sampler.timer_runs)
        cpu_timer_restart(thread->sampler.timer, LONGEST_JUMP_NS);
    cpu_timer_unblock();
    section_end();
}

/* ---- Starting and stopping ---- */

static void describe(FtSource source, FtPurpose purpose, uint64_t period_ns) {
    static struct { uint32_t generation, source; } last[FT_PURPOSE_SWITCHES + 1];
    lock_acquire();
    if (last[purpose].generation != own_thread()->generation || last[purpose].source != source) {
        FtSamplingRecord record = {source, purpose, period_ns};
        RECORD(FT_RECORD_SAMPLING, record, NULL);
    }
    last[purpose].generation = own_thread()->generation;
    last[purpose].source = source;
    lock_release();
}

static FtSource open_ring(Thread *thread, uint64_t period_ns) {
    PerfRequest request = {period_ns, .in_kernel = true, .with_stack = settings.sample_hz != 0};
    if (settings.sample_by_timer)
        return 0;
    thread->sampler.ring = perf_ring_open(request);
    /* Blind to the kernel, it would give a system call's time to whatever runs next: for summary
     * times, ticks are coarser but true. */
    request.in_kernel = thread->sampler.ring != NULL;
    if (!request.in_kernel && (settings.sample_hz || !sink->times_by_sampling))
        thread->sampler.ring = perf_ring_open(request);
    if (!thread->sampler.ring)
        return 0;
    thread->sampler.purpose = WATCH_PERF_RING;
    thread->watch = perf_ring_word(thread->sampler.ring);
    return request.in_kernel ? FT_SOURCE_PERF : FT_SOURCE_PERF_USER;
}

static bool watch_ticks(Thread *thread) {
    const volatile uint32_t *word = tick_word();
    if (word) {
        thread->watch = word;
        thread->seen = *word;
    }
    return word != NULL;
}

void sampler_start(Thread *thread) {
    if (!settings.sample_hz && !sink->times_by_sampling && !settings.switches)
        return;
    uint64_t period_ns = settings.sample_hz        ? NS_PER_SECOND / settings.sample_hz
                         : sink->times_by_sampling ? SUMMARY_PERIOD_NS
                                                   : 0;
    FtSource perf = open_ring(thread, period_ns);
    if (settings.sample_hz) {
        thread->sampler.timer = cpu_timer_create(perf ? DRAIN_PERIOD_NS : period_ns, on_timer);
        sampler_update_timer(thread);
        describe(perf ? perf : FT_SOURCE_CPU_TIMER, FT_PURPOSE_ADDRESSES, period_ns);
    }
    if (!sink->times_by_sampling) {
        if (perf && !settings.sample_hz) {
            describe(perf, FT_PURPOSE_SWITCHES, 0);
        } else if (!perf && settings.switches && watch_ticks(thread)) {
            thread->sampler.purpose = WATCH_FOR_SWITCHES;
            read_cpu_use(&thread->sampler.cpu_use);
            describe(FT_SOURCE_TICK, FT_PURPOSE_SWITCHES, tick_period_ns());
        }
        return;
    }
    if (!perf)
        thread->sampler.purpose = WATCH_FOR_TIMES;
    if (perf) {
        describe(perf, FT_PURPOSE_SUMMARY_TIMES, period_ns);
    } else if (watch_ticks(thread)) {
        describe(FT_SOURCE_TICK, FT_PURPOSE_SUMMARY_TIMES, tick_period_ns());
    } else {
        thread->watch = (const volatile uint32_t *)&thread->cursor + 1; /* the depth */
        describe(FT_SOURCE_EVERY_CALL, FT_PURPOSE_SUMMARY_TIMES, 0);
    }
    credit_time_until_now(thread, true);
}

void sampler_stop(Thread *thread) {
    Sampler *sampler = &thread->sampler;
    if (sampler->timer.period_ns)
        cpu_timer_delete(sampler->timer);
    sampler_collect(thread, false);
    credit_time_until_now(thread, false);
    PerfRing *ring = sampler->ring;
    thread->watch = &thread->seen;
    *sampler = (Sampler){0};
    if (ring)
        perf_ring_close(ring);
}

void sampler_disown(Thread *thread) {
    /* After a fork in a signal handler, an interrupted hook may still read the ring's
     * first page. */
    if (thread->sampler.ring)
        system_fill_gap(thread->sampler.ring, LARGEST_PAGE);
    thread->watch = &thread->seen;
    thread->sampler = (Sampler){0};
}
