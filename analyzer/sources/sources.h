/* The files that a report is made from: traces, saved profiles or both, merged into one run. */
#ifndef SOURCES_SOURCES_H
#define SOURCES_SOURCES_H

#include "profile/profiler.h"

typedef struct Sources Sources;

/* Like profiler_open(), but any of the `paths` may be a saved profile. */
Sources *sources_open(const char *const *paths, Symbols *symbols, ProgressFunc progress,
                      GError **error);
void sources_free(Sources *sources);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sources, sources_free)

/* NULL if any source is a saved profile, which has no timeline. */
Profiler *sources_profiler(const Sources *sources);

/* Like profiler_profile(). The result borrows from `sources`. */
Profile *sources_profile(Sources *sources, const Selection *selection, GError **error);

/* Calls `visit` with the profile of each shard: of each file or, given one trace, of each of its
 * processes. Both arguments last only for the call. */
typedef void (*ShardFunc)(const char *label, const Profile *profile, void *data);
bool sources_visit_shards(Sources *sources, const Selection *selection, ShardFunc visit, void *data,
                          GError **error);

/* As they were given, ending with NULL. */
const char *const *sources_paths(const Sources *sources);

#endif
