/* Where the trace cannot be mapped, a process holds its latest calls in plain memory. These write
 * them out before the process ends; with a mapped trace they do nothing. Anywhere. */
#ifndef PRELOAD_SENDING_H
#define PRELOAD_SENDING_H

void sending_catch_up(void);

/* Also says that nothing is missing, unless the thread goes on to make another call. With any
 * trace, it accounts for the time of the calls in progress. */
void sending_before_exec(void);

#endif
