/* Calls functions of the target's on one of its threads, with signals blocked and on a stack of its
 * own. If this process dies, the thread finishes its call, tidies up and goes back by itself. */
#ifndef ATTACH_SESSION_H
#define ATTACH_SESSION_H

#include "attach/tracee.h"

typedef struct Session Session;

struct Session {
    Tracee tracee;
    uint64_t stub;
    uint64_t scratch, scratch_end;
    bool is_broken; /* the thread has gone, or does not answer: every further step fails */

    /* For FT_ATTACH_PAUSE, with its three further arguments. */
    void (*on_pause)(Session *session, const uint64_t *arguments);
    void *data;
};

/* Copies the code that runs a session to where no module has any, and gives its address, or 0. */
uint64_t session_place_stub(const Target *target);

/* For a `tracee` that is stopped. If this fails the thread has been released, and may suit later.
 */
bool session_begin(Session *session);

/* Releases the thread too. */
void session_end(Session *session);

/* UINT64_MAX if the session is broken. */
uint64_t session_call(Session *session, uint64_t function, uint64_t a, uint64_t b, uint64_t c,
                      uint64_t d);

/* The address of a copy that lasts as long as the session. */
uint64_t session_copy(Session *session, const void *data, size_t size);

/* Before any call that may change errno. */
void session_keep_errno(Session *session);

/* Once in a session: gives the target up to 8 descriptors until its end, and replaces each number
 * with the target's. Fails with errno set. */
bool session_pass(Session *session, int *descriptors, size_t count);

#endif
