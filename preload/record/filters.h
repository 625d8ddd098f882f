/* The one place that says what the settings' patterns match, for hooks and for the patcher
 * alike. Only inside a section, with the lock held. */
#ifndef PRELOAD_FILTERS_H
#define PRELOAD_FILTERS_H

#include "names/modules.h"

typedef struct {
    bool is_excluded, is_focused, starts_recording, is_timed;
} Matches;

/* These tell the trace of each pattern's first match, so that a report can name the patterns that
 * had none. They may be asked before the process records. */
Matches filters_match_function(Location location);
Matches filters_match_called(Location location, const char *name); /* by that name too */
Matches filters_match_label(const char *name);

/* For a new process: lists the patterns in the trace, unless its parent has. */
void filters_begin(void);

/* Says which patterns have matched since the last time. */
void filters_record_matches(void);

#endif
