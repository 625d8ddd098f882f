/* Reads what `--export profile` wrote. */
#ifndef SOURCES_SAVED_PROFILE_H
#define SOURCES_SAVED_PROFILE_H

#include "profile/profile.h"
#include "symbols/symbols.h"

/* Whether `path` is a regular file that begins as a saved profile does. */
bool saved_profile_detect(const char *path);

/* The result borrows its Functions and Modules from `symbols`. */
Profile *saved_profile_load(const char *path, Symbols *symbols, GError **error);

#endif
