/* C++ exceptions. gcc runs exit hooks as it unwinds; clang does not, and a patched function has
 * none to run, so their frames are closed here.
 *
 * Real frames are told by their stack pointer. Inlined ones share their host's, but the host's
 * exception table knows them: it also covers the calls to their enter hooks. Anywhere. */
#ifndef PRELOAD_LANDING_H
#define PRELOAD_LANDING_H

#include "record/thread.h"

/* Where unwinding is about to stop, for a destructor or a handler. */
typedef struct {
    const void *exception;
    uintptr_t sp, fp;
    uintptr_t function;
    const uint8_t *table; /* the function's exception table */
    uintptr_t thrown_at;  /* the return address in it that the exception came out of */
    uintptr_t pad;
    intptr_t selector; /* above 0 for a handler */
} Landing;

/* `sp` is the unwinder's own. */
void landing_begin(Thread *thread, uintptr_t sp, const Landing *landing);

/* The destructors have run, and the handler begins. */
void landing_catch(Thread *thread, const void *exception);

#endif
