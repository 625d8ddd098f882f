/* Which functions of a module FTRACE_ARGS names. Only inside a section, with the lock held. */
#ifndef PRELOAD_CHOICE_H
#define PRELOAD_CHOICE_H

#include "patch/interface.h"

/* Makes them targets, and returns whether there are any. `path` is the module's real one. With
 * `is_patched`, all of it is to be traced. */
bool choice_take_module(const struct link_map *map, const char *path, bool is_patched);

/* The patcher is done with that module. Warns of the targets that it has left alone. */
void choice_note_outcome(const PatchReport *report);

#endif
