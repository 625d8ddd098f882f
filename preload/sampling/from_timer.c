#include "sampling/from_timer.h"

#include "base/clock.h"
#include "record/pause.h"
#include "record/sink.h"
#include "record/upcalls.h"
#include "sampling/sample.h"
#include "stack/site_cache.h"
#include "store/records.h"

enum { DRAIN_PERIOD_NS = 4000000 }; /* of CPU time, for code that calls no hook */

static void note_unsampled_thread(void) {
    RECORD_NOTE_ONCE("some threads have fewer samples or none: the system allowed no sampling "
                     "timer for them, or so many were alive that one more would have used up "
                     "limits that the program needs");
}

static uintptr_t read_live_stack(const Moment *moment, uintptr_t address) {
    (void)moment;
    return address % sizeof address == 0 && system_is_readable(address)
               ? *(const uintptr_t *)address
               : 0;
}

static void sample_by_timer(Thread *thread, uintptr_t pc, uintptr_t sp, uintptr_t fp) {
    FtClockSync now = clock_sync();
    uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID),
             weight_ns = cpu_ns - thread->sampler.cpu_ns;
    thread->sampler.cpu_ns = cpu_ns;
    bool in_tracer = sample_is_in_shim(pc); /* also if the signal had to wait for a pause */
    Sample sample = {
        .moment = {in_tracer ? 0 : pc, sp, fp, read_live_stack, NULL},
        .ticks = now.ticks,
        .weight = clock_ticks_in(clock_rate(now), weight_ns),
    };
    if (!site_cache_is_paused())
        sink->add_weight(thread, now.ticks, weight_ns);
    sample_record(thread, &sample);
}

static void on_timer(uintptr_t pc, uintptr_t sp, uintptr_t fp) {
    Thread *thread = upcalls.thread_if_recording(sp); /* which drains a ring */
    if (!thread || thread->sampler.purpose == WATCH_PERF_RING || !thread->sampler.timer.period_ns)
        return;
    uint64_t since = pause_begin();
    sample_by_timer(thread, pc, sp, fp);
    pause_end(thread, since);
}

void from_timer_update(Thread *thread) {
    Sampler *sampler = &thread->sampler;
    if (!sampler->timer.period_ns)
        return;
    bool has_room = signal_stack_update(&thread->signal_stack);
    if (!has_room && !thread->signal_stack.size)
        note_unsampled_thread();
    else if (!has_room)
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
void from_timer_before_jump(Thread *thread, uintptr_t sp, uintptr_t target) {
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

void from_timer_start(Thread *thread, uint64_t period_ns) {
    Sampler *sampler = &thread->sampler;
    sampler->timer = cpu_timer_create(sampler->ring ? DRAIN_PERIOD_NS : period_ns, on_timer);
    if (!sampler->timer.period_ns)
        note_unsampled_thread();
    from_timer_update(thread);
}

void from_timer_stop(Thread *thread) {
    enum { LONGEST_SILENCE_NS = 50000000 };
    const Sampler *sampler = &thread->sampler;
    if (!sampler->timer.period_ns)
        return;
    cpu_timer_delete(sampler->timer);
    if (sampler->purpose != WATCH_PERF_RING && sampler->timer_runs &&
        clock_ns(CLOCK_THREAD_CPUTIME_ID) - sampler->cpu_ns >
            sampler->timer.period_ns + LONGEST_SILENCE_NS)
        RECORD_NOTE_ONCE("the program blocked or took over the sampling timer's signal, so a "
                         "thread lacks samples");
}
