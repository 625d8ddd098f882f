/* A child process that does the attaching and the detaching. It has a session of its own, so it
 * outlives an analyzer that is killed, and then detaches in good order. */
#ifndef ATTACH_KEEPER_H
#define ATTACH_KEEPER_H

#include <glib.h>

#include "attach/request.h"

typedef struct {
    pid_t pid;
    int channel; /* readable once recording has ended */
} Keeper;

/* Returns once recording has begun. Both add strings to `warnings`. */
bool keeper_start(Keeper *keeper, const AttachRequest *request, GPtrArray *warnings,
                  GError **error);

/* Ends the recording if that is still to do, and waits until the process has been restored. */
void keeper_finish(Keeper *keeper, GPtrArray *warnings);

#endif
