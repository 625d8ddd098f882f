/* Where a trace goes when later runs want its path. Only a finished trace is ever deleted. Only
 * inside a section, with the lock held. */
#ifndef PRELOAD_PLACES_H
#define PRELOAD_PLACES_H

#include "base/system.h"
#include "ftrace_format.h"

typedef enum {
    PLACE_CURRENT,
    PLACE_OLD,       /* PATH.old: the previous trace */
    PLACE_OLDER,     /* PATH.older: the same, where PATH.old is someone else's file */
    PLACE_DISPLACED, /* PATH.RUN: it was in the way while its run went on */
    PLACE_COUNT
} Place;

/* Opens a trace of this version for writing, or gives -errno. `run` names PLACE_DISPLACED. */
int places_open(const char *path, Place place, uint64_t run, FtFileHeader *header);

/* Moves whatever is at `path` away. Returns 0 or -errno. */
int places_clear(const char *path);

/* 0 if a file at `path` may be overwritten, or else -EEXIST or -EBUSY. */
int places_may_overwrite(const char *path);

#endif
