/* Shares a survey out among the cores. */
#ifndef CALLS_SURVEY_THREADS_H
#define CALLS_SURVEY_THREADS_H

#include "base/progress.h"
#include "calls/frame_filter.h"
#include "calls/survey.h"

/* Returns a table from each Function that had such calls to the Histogram of their total times.
 * The figures do not depend on the number of cores. `progress` may be NULL. */
GHashTable *survey_threads(const Survey *survey, void *data, const GPtrArray *threads,
                           const Selection *selection, const FrameFilter *filter,
                           ProgressFunc progress);

#endif
