/* Counts an event of the processor or the kernel in the next program that we start. */
#ifndef CLI_COUNTER_H
#define CLI_COUNTER_H

typedef enum { COUNTER_INSTRUCTIONS, COUNTER_PAGE_FAULTS, COUNTER_NONE } CounterEvent;

/* Their names, ending in NULL. */
extern const char *const counter_events[];

/* Counts in user space, from the program's exec, with all its threads and descendants. Returns a
 * descriptor, or -1 with a phrase in `refusal`. */
int counter_open(CounterEvent event, const char **refusal);

/* Once the program has ended: closes the counter and returns its count, or sets `refusal`. */
double counter_finish(int counter, const char **refusal);

#endif
