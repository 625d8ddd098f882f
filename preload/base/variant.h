/* The recorder's fast path is compiled several times, each for what some settings need. */
#ifndef PRELOAD_VARIANT_H
#define PRELOAD_VARIANT_H

#include "base/system.h"

typedef enum {
    VARIANT_NONE = 0,      /* every call takes the slow path */
    VARIANT_PLAIN,         /* an event for every call, timed by the cycle counter */
    VARIANT_SAMPLED,       /* the same, with samples to collect */
    VARIANT_FILTERED,      /* the same, and some calls are left out */
    VARIANT_GENERAL,       /* events, with any clock and any filter */
    VARIANT_TREE,          /* counts in a tree, and no clock */
    VARIANT_WATCHFUL_TREE, /* the same, with a budget, a schedule, or a blind ring's words to watch
                            */
} Variant;

ALWAYS_INLINE bool variant_is_tree(Variant variant) {
    return variant == VARIANT_TREE || variant == VARIANT_WATCHFUL_TREE;
}

/* Whether it keeps to a budget and a schedule. */
ALWAYS_INLINE bool variant_is_watchful(Variant variant) {
    return variant == VARIANT_GENERAL || variant == VARIANT_WATCHFUL_TREE;
}

ALWAYS_INLINE bool variant_logs_every_call(Variant variant) {
    return variant == VARIANT_PLAIN || variant == VARIANT_SAMPLED;
}

#endif
