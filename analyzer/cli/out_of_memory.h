/* Ends the analyzer with a message and EXIT_ERROR when an allocation fails, on any thread and in
 * any library. What must be undone first registers itself with at_quick_exit(), and allocates
 * nothing. */
#ifndef CLI_OUT_OF_MEMORY_H
#define CLI_OUT_OF_MEMORY_H

/* Call it before anything else is registered, so that the message comes last. */
void out_of_memory_prepare(void);

#endif
