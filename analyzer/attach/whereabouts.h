/* Finds out, by unwinding a stopped thread with libdw, what it is in the middle of. */
#ifndef ATTACH_WHEREABOUTS_H
#define ATTACH_WHEREABOUTS_H

#include "attach/tracee.h"

typedef struct Unwinder Unwinder;

/* For the mappings that the target has now; free it before they are read again. */
Unwinder *unwinder_new(const Target *target);
void unwinder_free(Unwinder *unwinder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Unwinder, unwinder_free)

typedef struct {
    bool is_in_shim; /* or in the patcher, perhaps below a signal handler */
    bool is_in_handler;
    bool may_load; /* it holds no lock that dlopen() needs, and is changing nothing that it reads */
} Whereabouts;

Whereabouts whereabouts_of(Unwinder *unwinder, const Tracee *tracee);

#endif
