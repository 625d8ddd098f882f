/* What a replay learns on all cores, before it reads any call in order. */
#ifndef OUTPUT_VIEWS_REPLAY_SURVEY_H
#define OUTPUT_VIEWS_REPLAY_SURVEY_H

#include "output/report.h"

typedef struct {
    Call call;
    const ThreadInfo *thread;
} ThreadCall;

/* Both lists are of ThreadCalls, in the order in which a walk enters them. */
typedef struct {
    const Report *report;
    Histogram *durations;
    GArray *large_calls;   /* those that hold very many others */
    GArray *longest_calls; /* some thousands, among them all that reach `least_ns` */
    int64_t least_ns;
} ReplaySurvey;

ReplaySurvey *replay_survey_new(const Report *report, GError **error);
void replay_survey_free(ReplaySurvey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReplaySurvey, replay_survey_free)

/* A duration that about `count` of the calls reach. */
int64_t replay_survey_duration_of_longest(const ReplaySurvey *survey, size_t count);

/* Shows the calls that reach `min_time_ns`, which is at least `least_ns`, without reading the
 * trace. The observer must have every callback for threads and calls, and `done`. */
void replay_survey_walk(const ReplaySurvey *survey, int64_t min_time_ns,
                        const TimelineObserver *observer, void *data);

#endif
