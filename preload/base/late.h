/* What differs in a shim that `ftrace-analyze --attach` has loaded into a running process. Between
 * two recordings, all the shim's variables get back the values that they had before the first. */
#ifndef PRELOAD_LATE_H
#define PRELOAD_LATE_H

#include <linux/futex.h>

#include "base/system.h"

/* For a variable that keeps its value from one recording to the next. */
#define LASTING __attribute__((section("ftrace_lasting")))

/* Whether this shim came that way. Anywhere. */
bool late_is_loaded(void);

/* The analyzer's lock (see FtAttachShared), or a zero between recordings; NULL if preloaded. */
extern const volatile uint32_t *volatile late_lease __attribute__((visibility("hidden")));

void late_end_lease(void);

static inline bool late_lease_has_ended(void) {
    const volatile uint32_t *lease = late_lease;
    return lease && !(*lease & FUTEX_TID_MASK);
}

#endif
