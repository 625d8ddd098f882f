#include "life/sending.h"

#include "base/fork_wiped.h"
#include "base/lock.h"
#include "life/process.h"
#include "life/threads.h"
#include "store/records.h"

/* A vfork child's calls stay with its parent. */
static bool is_recording(void) {
    return fork_wiped.stage == STAGE_RECORDING && section_depth() == 0 &&
           SYSTEM_CALL(getpid) == process_pid;
}

static void send_all(bool is_last) {
    section_begin();
    lock_acquire();
    threads_settle();
    threads_send();
    if (is_last) {
        records_note_holding(false);
        section_activate(NULL); /* so that its next call is noticed */
    }
    records_flush();
    file_finish();
    lock_release();
    section_end();
}

void sending_catch_up(void) {
    if (is_recording() && !file_is_mapped())
        send_all(false);
}

void sending_before_exec(void) {
    if (!is_recording())
        return;
    if (!file_is_mapped()) {
        send_all(true);
        return;
    }
    section_begin();
    lock_acquire();
    threads_settle();
    lock_release();
    section_end();
}
