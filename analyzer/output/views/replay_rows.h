/* The calls of a run as rows in the order of their start, each with its duration, in bounded
 * memory.
 *
 * A duration is known only when its call ends. A survey therefore notes the few calls that
 * hold very many others. A reading can pass those on at once, and holds back only the small. */
#ifndef OUTPUT_VIEWS_REPLAY_ROWS_H
#define OUTPUT_VIEWS_REPLAY_ROWS_H

#include "output/views/replay_survey.h"

typedef struct {
    Call call; /* of a folded run: its first start and last end, with the sums of its times */
    const ThreadInfo *thread;
    uint64_t repeats; /* how many times in a row, within each call of its caller */
    bool is_mark;
} ReplayRow;

typedef struct {
    unsigned depth;      /* 0 for any */
    int64_t min_time_ns; /* of a single call */
    bool fold;           /* neighbours with the same function and the same rows below become one */
} ReplayLimits;

/* Returns false to end the reading. */
typedef bool (*ReplayFunc)(const ReplayRow *row, void *data);

bool replay_read(const ReplaySurvey *survey, const ReplayLimits *limits, ReplayFunc function,
                 void *data, GError **error);

#endif
