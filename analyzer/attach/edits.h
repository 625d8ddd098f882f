/* Writes the patcher's edits into the target, or takes them out, with every thread stopped. */
#ifndef ATTACH_EDITS_H
#define ATTACH_EDITS_H

#include "attach/session.h"
#include "ftrace_attach.h"

typedef struct {
    bool undoes;
    FtEditsOutcome outcome;
    TraceeOutcome stop;
    size_t
        functions_left; /* unpatched, since a signal handler will return into their first bytes */
} Editing;

/* A Session's `on_pause`, whose `data` is an Editing. */
void edits_carry_out(Session *session, const uint64_t *arguments);

#endif
