/* Gets the shim, the patcher and what that needs into the target. */
#ifndef ATTACH_LOADING_H
#define ATTACH_LOADING_H

#include "attach/session.h"

enum { MOST_LIBRARIES = 4 };

/* Each comes after those that it needs. */
typedef struct {
    char *paths[MOST_LIBRARIES];
    int copies[MOST_LIBRARIES]; /* memory files, for a process that cannot reach the paths */
    size_t count;
} Libraries;

bool libraries_find(Libraries *libraries, const char *shim, GError **error);

/* `their_copies` are the target's descriptors for the copies. Gives the shim's entry point, or 0.
 */
uint64_t libraries_load(const Libraries *libraries, Session *session, const int *their_copies,
                        GError **error);

#endif
