/* The CPU clock says how much of the time was running and how much waiting. Each tick is a sample
 * of the top frame, and says which of the two that frame is owed. */
#include "sampling/from_ticks.h"

#include "kernel/cpu_use.h"
#include "kernel/tick.h"
#include "record/sink.h"
#include "sampling/ledger.h"

bool from_ticks_start(Thread *thread) {
    const volatile uint32_t *word = tick_word();
    if (!word)
        return false;
    thread->watch = word;
    thread->seen = *word;
    thread->sampler.purpose = WATCH_TICKS;
    thread->sampler.ticked_ns = cpu_use_ticked_ns();
    thread->sampler.coarse_ns = clock_ns(CLOCK_MONOTONIC_COARSE);
    return true;
}

static void hold_time(Thread *thread, FtClockSync now) {
    enum { NOISE_NS = 20000 };
    Ledger *ledger = &thread->sampler.ledger;
    uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t ticks = ledger_advance(thread, now);
    uint64_t missed = least_of(ledger_missed(ledger, now, cpu_ns), ticks);
    FtState state = ledger_check(ledger, now, cpu_ns);
    if (missed < clock_ticks_in(clock_rate(now), NOISE_NS))
        missed = 0;
    *(state == FT_STATE_BLOCKED ? &ledger->blocked : &ledger->preempted) += missed;
    ledger->unsampled += sink->times_by_sampling ? ticks - missed : 0;
}

void from_ticks_collect(Thread *thread, bool in_tracer) {
    Sampler *sampler = &thread->sampler;
    Ledger *ledger = &sampler->ledger;
    uint64_t coarse_ns = clock_ns(CLOCK_MONOTONIC_COARSE);
    FtClockSync now = clock_sync();
    uint64_t ticked_ns = cpu_use_ticked_ns(), half_ns = tick_period_ns() / 2;
    hold_time(thread, now);

    uint64_t ran_ns = ticked_ns - sampler->ticked_ns, passed_ns = coarse_ns - sampler->coarse_ns;
    sampler->ticked_ns = ticked_ns;
    sampler->coarse_ns = coarse_ns;
    uint64_t most = clock_ticks_in(clock_rate(now), MOST_TICKS_HELD * tick_period_ns());
    bool is_tracers = in_tracer && sink->times_by_sampling;
    if (!ticked_ns || ran_ns > half_ns || ledger->unsampled > most)
        ledger_credit(thread, &ledger->unsampled, is_tracers ? FT_STATE_TRACER : FT_STATE_RUNNING);
    if (passed_ns > ran_ns + half_ns || ledger->blocked + ledger->preempted > most) {
        ledger_credit(thread, &ledger->blocked, is_tracers ? FT_STATE_TRACER : FT_STATE_BLOCKED);
        ledger_credit(thread, &ledger->preempted, FT_STATE_PREEMPTED);
    }
}
