/* A thread's time, as its sampler hands it to the sink: each tick once, in order.
 *
 * Waiting goes to the top frame at once. In summary mode, running time is held until a sample says
 * whose it is. What the source has missed shows against the thread's CPU clock. On the thread
 * itself and inside a section, unless a function says otherwise. */
#ifndef PRELOAD_LEDGER_H
#define PRELOAD_LEDGER_H

#include "base/clock.h"
#include "record/thread.h"

/* Where the next sample is not coming, no more than so many of the kernel's ticks wait for it. */
enum { MOST_TICKS_HELD = 4 };

static inline uint64_t least_of(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

/* What has passed so far was the tracer's. */
void ledger_open(Thread *thread);

/* Moves on to `until`, and returns the ticks that this leaves for the caller to hand out. */
uint64_t ledger_advance(Thread *thread, FtClockSync until);

/* The thread has been in `state` until then. Returns for how many ticks. */
uint64_t ledger_pass(Thread *thread, FtState state, FtClockSync until);

/* Gives the top frame, in `state`, the ticks in `*held`, and returns them. */
uint64_t ledger_credit(Thread *thread, uint64_t *held, FtState state);

/* Gives so much of the held time in the kernel to the frame last found there, if there is one. */
void ledger_credit_last_in_kernel(Ledger *ledger, uint64_t ticks);

/* The ticks off the CPU since the last check that have not been passed as waiting. `cpu_ns` is the
 * thread's CPU clock, read just after `now`. Another thread may ask too. */
uint64_t ledger_missed(const Ledger *ledger, FtClockSync now, uint64_t cpu_ns);

/* Starts anew from these readings, and returns the state that anything missed was most likely spent
 * in. */
FtState ledger_check(Ledger *ledger, FtClockSync now, uint64_t cpu_ns);

/* No sample will come for what is still held. */
void ledger_close(Thread *thread);

#endif
