/* The shim in a process that was running before it came. include/ftrace_attach.h is the contract
 * with the analyzer. */
#ifndef PRELOAD_ATTACH_H
#define PRELOAD_ATTACH_H

/* The lease has ended. Ends the recording if no other thread has, and the calling thread's part in
 * it. Anywhere outside a section. */
void attach_notice_end(void);

#endif
