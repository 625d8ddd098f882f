/* Finds threads that are in a fit state for a call, and keeps trying while there is none. */
#ifndef ATTACH_BORROWING_H
#define ATTACH_BORROWING_H

#include "attach/session.h"
#include "attach/whereabouts.h"

typedef enum {
    BORROW_LOADER, /* one thread that may call dlopen() */
    BORROW_ONE,    /* one that is outside the shim */
    BORROW_EACH,   /* every thread, once it is outside the shim */
    BORROW_OTHERS, /* every thread but those that are found inside it */
} Borrowing;

/* Returns false to be called again later. */
typedef bool Errand(Session *session, Whereabouts place, void *data);

/* A process that has ended counts as done for all but BORROW_LOADER. */
bool borrow_threads(Target *target, uint64_t stub, Borrowing kind, Errand *errand, void *data,
                    GError **error);

#endif
