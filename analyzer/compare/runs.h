/* The repeated runs of one build, reduced to what a comparison needs. */
#ifndef COMPARE_RUNS_H
#define COMPARE_RUNS_H

#include "compare/comparison.h"

typedef struct {
    RunInfo info;
    const char *host;
    GArray *functions; /* FunctionCost */
    unsigned threads;  /* that did any of the selected work */
    int64_t total_ns;
    int64_t preempted_ns;
    int64_t hooks_ns;
    uint64_t calls;
    int64_t cpu_ns;     /* of those threads, or -1 if unknown */
    bool knows_waiting; /* its blocked and pre-empted times were recorded */
} Run;

/* Borrows Functions, which must all come from one Symbols, and nothing else. */
typedef struct {
    GArray *runs;  /* Run, in the order in which they were made */
    Profile *tree; /* the sum of their trees, unfinished, with their distinct warnings */
} RunSet;

RunSet *run_set_new(void);
void run_set_free(RunSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunSet, run_set_free)

/* Returns the place that the run has taken among the others. */
unsigned run_set_add(RunSet *set, const Profile *profile);

static inline const Run *run_set_at(const RunSet *set, unsigned index) {
    return &g_array_index(set->runs, Run, index);
}

/* Whether the sides took turns, so that their i-th runs were made next to each other. */
bool run_sets_alternate(RunSet *const sets[SIDES]);

#endif
