#include "record/pause.h"

#include "base/clock.h"
#include "base/lock.h"
#include "record/sink.h"

uint64_t pause_begin(void) {
    uint64_t since = clock_ticks();
    section_begin();
    return since;
}

void pause_note(Thread *thread, uint64_t since) {
    if (section_depth() > 1)
        return;
    thread->pause_start = since;
    thread->pause_end = clock_ticks();
    sink->add_pause(thread, since);
}

void pause_end(Thread *thread, uint64_t since) {
    pause_note(thread, since);
    section_end();
}

void pause_add_to_table(Thread *thread, Table *table, TableKey key, uint64_t value) {
    if (table_wants_room(table)) {
        uint64_t since = pause_begin();
        lock_acquire();
        table_make_room(table);
        lock_release();
        pause_end(thread, since);
    }
    table_add(table, key, value);
}
