#include "sampling/ledger.h"

#include "kernel/cpu_use.h"
#include "record/sink.h"
#include "record/tree.h"

void ledger_open(Thread *thread) {
    Ledger *ledger = &thread->sampler.ledger;
    FtClockSync now = clock_sync();
    ledger_check(ledger, now, clock_ns(CLOCK_THREAD_CPUTIME_ID));
    ledger->settled = now.ticks;
    if (sink->times_by_sampling)
        ledger->unsampled = tree_take_time(thread, now);
    ledger_credit(thread, &ledger->unsampled, FT_STATE_TRACER);
}

uint64_t ledger_advance(Thread *thread, FtClockSync until) {
    Ledger *ledger = &thread->sampler.ledger;
    uint64_t since = ledger->settled;
    if (until.ticks <= since)
        return 0;
    ledger->settled = until.ticks;
    return sink->times_by_sampling ? tree_take_time(thread, until) : until.ticks - since;
}

uint64_t ledger_pass(Thread *thread, FtState state, FtClockSync until) {
    Ledger *ledger = &thread->sampler.ledger;
    uint64_t ticks = ledger_advance(thread, until);
    if (state == FT_STATE_RUNNING) {
        ledger->unsampled += sink->times_by_sampling ? ticks : 0;
    } else if (ticks) {
        ledger->waited += ticks;
        sink->add_time(thread, state, until.ticks - ticks, until.ticks);
    }
    return ticks;
}

uint64_t ledger_credit(Thread *thread, uint64_t *held, FtState state) {
    uint64_t ticks = *held, until = thread->sampler.ledger.settled;
    *held = 0;
    if (ticks)
        sink->add_time(thread, state, until - ticks, until);
    return ticks;
}

void ledger_credit_last_in_kernel(Ledger *ledger, uint64_t ticks) {
    if (!ledger->last_in_kernel)
        return;
    ledger->last_in_kernel->ticks += ticks;
    ledger->in_kernel -= ticks;
}

uint64_t ledger_missed(const Ledger *ledger, FtClockSync now, uint64_t cpu_ns) {
    if (cpu_ns < ledger->cpu_ns || !cpu_ns || now.ticks < ledger->checked)
        return 0;
    uint64_t known = clock_ticks_in(clock_rate(now), cpu_ns - ledger->cpu_ns) + ledger->waited;
    uint64_t elapsed = now.ticks - ledger->checked;
    return elapsed > known ? elapsed - known : 0;
}

FtState ledger_check(Ledger *ledger, FtClockSync now, uint64_t cpu_ns) {
    long waits = cpu_use_waits();
    bool has_blocked = !waits || waits > ledger->waits;
    ledger->waits = waits;
    ledger->checked = now.ticks;
    ledger->cpu_ns = cpu_ns;
    ledger->waited = 0;
    return has_blocked ? FT_STATE_BLOCKED : FT_STATE_PREEMPTED;
}

void ledger_close(Thread *thread) {
    Ledger *ledger = &thread->sampler.ledger;
    ledger_pass(thread, FT_STATE_RUNNING, clock_sync());
    ledger_credit(thread, &ledger->unsampled, FT_STATE_RUNNING);
    ledger_credit_last_in_kernel(ledger, ledger->in_kernel);
    ledger_credit(thread, &ledger->in_kernel, FT_STATE_RUNNING);
    ledger_credit(thread, &ledger->blocked, FT_STATE_BLOCKED);
    ledger_credit(thread, &ledger->preempted, FT_STATE_PREEMPTED);
}
