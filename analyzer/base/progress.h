/* How long work tells the user that it is getting on. */
#ifndef BASE_PROGRESS_H
#define BASE_PROGRESS_H

/* Called on the calling thread during long work, and with 1 at its end. */
typedef void (*ProgressFunc)(double fraction);

#endif
