/* Ends a program that runs for too long, with all that it started and nothing else.
 *
 * A process group would not do: it takes the program away from the terminal's signals, and daemons
 * and `timeout` leave it. Instead we adopt the program's orphans, so whoever waits for it must
 * collect those too. */
#ifndef CLI_WATCHDOG_H
#define CLI_WATCHDOG_H

#include <glib.h>
#include <stdbool.h>

typedef struct Watchdog Watchdog;

/* Call this before the program starts. There can be only one at a time. */
Watchdog *watchdog_new(unsigned seconds);

/* Starts the clock. When it runs out, `pid` is killed. */
void watchdog_watch(const Watchdog *watchdog, GPid pid);

/* Call this once the program has ended. Frees `watchdog`, and returns whether the time had run
 * out; if so, the program's descendants have been killed too. */
bool watchdog_finish(Watchdog *watchdog);

#endif
