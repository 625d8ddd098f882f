/* How long work tells the user that it is getting on. */
#ifndef TRACE_PROGRESS_H
#define TRACE_PROGRESS_H

/* Called on the calling thread during long work, and with 1 at its end. */
typedef void (*ProgressFunc)(double fraction);

#endif
