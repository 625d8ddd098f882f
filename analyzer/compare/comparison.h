/* What a comparison of two builds found. Plain data; docs/statistics.md explains the method. */
#ifndef COMPARE_COMPARISON_H
#define COMPARE_COMPARISON_H

#include "profile/profile.h"

typedef enum { BASE, HEAD, SIDES } Side;

/* In rising order of concern: the verdict on the whole is the greatest of its parts'. */
typedef enum {
    VERDICT_PASS,
    VERDICT_IMPROVEMENT,
    VERDICT_INCONCLUSIVE,
    VERDICT_REGRESSION,
} Verdict;

/* An estimate and its 95% interval, whose ends are infinite where the noise is unknown. */
typedef struct {
    double estimate;
    double low;
    double high;
} Interval;

typedef enum { IN_BOTH, ADDED, REMOVED } Presence;

/* One function's own time and calls, or those of the whole program. */
typedef struct {
    const Function *function; /* NULL for the whole program */
    Presence presence;
    Verdict verdict;
    bool explained;     /* the verdict has a reason other than the figures */
    const char *reason; /* a phrase that gives it, or "" */
    int64_t ns[SIDES];  /* in a typical run */
    /* What is judged: `ns` with the time of its library helpers, and of the added and removed
     * functions that it answers for. */
    int64_t charged_ns[SIDES];
    uint64_t calls[SIDES];
    bool is_helper;         /* a library's function, whose callers answer for its time */
    bool is_minor;          /* inconclusive, but too small to hold up the verdict on the whole */
    bool may_be_layout;     /* a regression in code that seems only to have moved */
    bool calls_vary;        /* between the runs of one side */
    bool calls_are_partial; /* lower bounds */
    bool counted_once;      /* in the warm-up, so whether they vary is unknown */
    bool mostly_hooks;  /* too brief to time well: `charged_ns` is less certain than `change_ns` */
    Interval change_ns; /* less the machine's drift, and less time that only moved */
    double limit_ns;    /* the growth that is tolerated */
    unsigned runs_needed; /* a side, to settle an inconclusive verdict; 0 if unknown */
    uint32_t grown_node;  /* of a regression: the node of profiles[HEAD] that grew most, or 0 */
} Change;

/* What a counter of the processor or the kernel read in untraced runs. */
typedef struct {
    const char *event;   /* NULL if none was asked for */
    const char *refusal; /* why it could not be read, or NULL */
    unsigned runs;       /* a side */
    double least[SIDES];
    double most[SIDES];
} Counted;

/* Borrows Functions from the Symbols that the runs were read with. */
typedef struct {
    Verdict verdict;
    unsigned runs[SIDES];
    bool paired;         /* the runs alternated, so each was compared with its neighbour */
    const char *refusal; /* why the recordings cannot be judged, or NULL; also a warning */
    Counted counted;
    bool samples_busiest;     /* their calls were counted in the warm-up */
    bool without_preemption;  /* time spent waiting for a CPU has been taken out */
    unsigned runs_needed;     /* as in Change */
    double threshold;         /* as a fraction */
    double machine_allowance; /* the share of time by which the machine itself may have changed */
    Change total;
    GArray *changes; /* a Change for each function, by falling concern, then by size */
    /* A typical run of each side. A function that both have is the same Function in both, and its
     * self time is its Change's `ns`. They have no processes, threads or addresses. */
    Profile *profiles[SIDES];
    GPtrArray *warnings; /* owned text */
    GStringChunk *text;  /* holds the reasons */
} Comparison;

Comparison *comparison_new(void);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

/* Row 0 is the whole program, and rows 1 to `changes->len` are the functions. */
const Change *comparison_row(const Comparison *comparison, guint row);

/* Whether an inconclusive change is more likely than not to become a regression. */
bool change_is_probable_growth(const Change *change);

/* How many changes are `is_minor`, and the growth that is ruled out in each of them. */
unsigned comparison_minor_doubts(const Comparison *comparison, double *ruled_out_ns);

/* "pass", "improvement", "inconclusive" or "regression". */
const char *verdict_name(Verdict verdict);

const char *side_name(Side side);

#endif
