/* The call graph of a profile: what passed between each caller and each callee. */
#ifndef PROFILE_EDGES_H
#define PROFILE_EDGES_H

#include "profile/profile.h"

typedef struct {
    const Function *caller; /* NULL for a root */
    const Function *callee;
    uint64_t calls;
    int64_t self_ns;  /* the callee's, when called from here */
    int64_t total_ns; /* of the callee's outermost frames, so its edges add up to its total */
    /* While such a call was on the stack, once or more. It differs from `total_ns` only in a
     * recursion, where that gives nothing to a call however much passes through it. */
    int64_t open_ns;
} Edge;

/* Every caller and callee pair, as Edges by falling `open_ns`. */
GArray *profile_edges(const Profile *profile);

/* For each node, whether its edge is also among its ancestors, so that it adds nothing to
 * `open_ns`. For g_free(). */
bool *profile_repeated_edges(const Profile *profile);

#endif
