#include "stack/tally.h"

#include "base/clock.h"
#include "record/sink.h"

enum { SMALLEST_BATCH = 128, BATCH_BITS = 8 };

void tally_record(Thread *thread, FtEntry entry) {
    uint32_t calls = thread->tally_start - (uint32_t)thread->tally_countdown;
    /* Batches vary in size, or they would fall in step with the program's loops. */
    uint32_t batch = SMALLEST_BATCH + (uint32_t)(table_hash(clock_ticks(), 0) >> (64 - BATCH_BITS));
    thread->tally_countdown = (int32_t)batch;
    thread->tally_start = batch;
    if (!sink->add_left_out(thread, entry, calls))
        thread->tally_start += calls;
}
