/* Profiles reduced to what a comparison needs: the runs of one build, or the shards of one run. */
#ifndef COMPARE_DIGEST_H
#define COMPARE_DIGEST_H

#include "compare/comparison.h"

/* What a library's function cost below one of the program's own. */
typedef struct {
    const Function *owner;      /* its nearest caller that is CODE_OWN, or NULL */
    const Function *near_owner; /* the same, but an installed header's function will do too */
    FunctionCost cost;          /* without `total_ns` */
} HelperCost;

typedef struct {
    RunInfo info;
    const char *host;
    GArray *functions;   /* FunctionCost */
    GArray *helpers;     /* HelperCost: the same again, by owner, for all that are not CODE_OWN */
    unsigned processes;  /* that made calls */
    unsigned unfinished; /* those of them that have no recorded exit */
    bool first_is_unfinished;
    unsigned threads; /* that did any of the selected work */
    int64_t total_ns;
    int64_t preempted_ns;
    int64_t hooks_ns;
    uint64_t calls;
    int64_t cpu_ns;     /* of those threads, or -1 if unknown */
    bool knows_waiting; /* its blocked and pre-empted times were recorded */
} Digest;

/* Borrows Functions, which must all come from one Symbols, and nothing else. */
typedef struct DigestSet {
    GArray *runs;  /* Digest, in the order in which they were made */
    Profile *tree; /* the sum of their trees, unfinished, with their distinct warnings */
    /* Where the runs only sample their busiest functions: a borrowed run that traced them all, with
     * Symbols of its own. It says who calls whom, and how often. Otherwise NULL. */
    const struct DigestSet *census;
} DigestSet;

DigestSet *digest_set_new(void);
void digest_set_free(DigestSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DigestSet, digest_set_free)

/* Returns the place that the run has taken among the others. */
unsigned digest_set_add(DigestSet *set, const Profile *profile);

static inline const Digest *digest_set_at(const DigestSet *set, unsigned index) {
    return &g_array_index(set->runs, Digest, index);
}

/* The runs that have the whole call tree. */
static inline const DigestSet *digest_set_calls(const DigestSet *set) {
    return set->census ? set->census : set;
}

/* Whether the sides took turns, so that their i-th runs were made next to each other. */
bool digest_sets_alternate(DigestSet *const sets[SIDES]);

#endif
