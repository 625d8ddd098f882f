#include "stack/slow_call.h"

#include <limits.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/settings.h"
#include "record/pause.h"
#include "store/records.h"
#include "store/snapshot.h"

enum { MOST_SNAPSHOTS = 10 };

static uint64_t last_copied_at;
static unsigned count;

static void keep_snapshot(void) {
    static char path[PATH_MAX];
    Text text = TEXT_IN(path);
    TEXT_ADD(&text, file_path(), ".slow-");
    text_add_number(&text, (uint64_t)SYSTEM_CALL(getpid), 10);
    TEXT_ADD(&text, "-");
    text_add_number(&text, ++count, 10);
    int result = snapshot_write(path);
    if (result < 0)
        COMPLAIN("a call was slow, but ", path, " cannot be written: ", strerrordesc_np(-result));
    if (count == MOST_SNAPSHOTS)
        RECORD_NOTE_ONCE("FTRACE_SNAPSHOT_IF kept its ten snapshots, and none of later slow calls");
}

void slow_call_check(Thread *thread, uint64_t entered_at) {
    FtClockSync now = clock_sync();
    if (count == MOST_SNAPSHOTS ||
        now.ticks - entered_at <= clock_ticks_in(clock_rate(now), settings.slow_ns))
        return;
    uint64_t since = pause_begin();
    lock_acquire();
    /* A call that was open during the last copy may be slow only because of that. */
    if (count < MOST_SNAPSHOTS && entered_at > last_copied_at) {
        keep_snapshot();
        last_copied_at = clock_ticks();
    }
    lock_release();
    pause_end(thread, since);
}
