/* The libraries that a program or a library loads at start-up. */
#ifndef CHECK_LIBRARIES_H
#define CHECK_LIBRARIES_H

#include "check/file_facts.h"

typedef struct {
    GPtrArray *found;   /* FileFacts, in the order in which symbols are looked up */
    GPtrArray *missing; /* names */
} Libraries;

/* Asks this system's loader, which follows run paths, LD_LIBRARY_PATH and its cache without running
 * any of the file's code. Fails, with empty lists, if no trusted loader can read the file. */
bool libraries_list(Libraries *libraries, const FileFacts *file, GError **error);
void libraries_clear(Libraries *libraries);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Libraries, libraries_clear)

#endif
