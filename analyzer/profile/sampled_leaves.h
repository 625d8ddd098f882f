/* Moves the time of uninstrumented code out of its callers' self time, into leaves. */
#ifndef PROFILE_SAMPLED_LEAVES_H
#define PROFILE_SAMPLED_LEAVES_H

#include "profile/tally.h"

typedef struct {
    uint32_t caller; /* a node of the tally */
    const Function *function;
    int64_t ns;
} SampledLeaf;

/* The uninstrumented function that a node's samples fell in; NULL if they fell in traced code or in
 * the tracer, or if the node holds no samples. */
const Function *sampled_function(const Process *process, const TreeNode *node);

/* Whether the node's samples fell in the hooks, or in the stubs that lead to them. */
bool samples_are_in_tracer(const Process *process, const TreeNode *node);

/* Returns SampledLeafs, in which a pair may repeat. Their time is taken from `running_ns`, which
 * has an entry for each node of the tally. */
GArray *take_sampled_leaves(const Process *process, const Tally *tally, int64_t *running_ns);

#endif
