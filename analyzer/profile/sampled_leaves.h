/* Moves the time of untraced code out of its callers' self time, into leaves. */
#ifndef PROFILE_SAMPLED_LEAVES_H
#define PROFILE_SAMPLED_LEAVES_H

#include "profile/tally.h"

typedef struct {
    uint32_t caller; /* a node of the tally */
    uint32_t sample; /* another, which says where the time went: see sampled_path() */
    int64_t ns;
} SampledLeaf;

/* The uninstrumented function that a node's samples fell in; NULL if they fell in traced code or in
 * the tracer, or if the node holds no samples. */
const Function *sampled_function(const Process *process, const TreeNode *node);

/* Whether the node's samples fell in the hooks, or in the stubs that lead to them. */
bool samples_are_in_tracer(const Process *process, const TreeNode *node);

/* The frame that was on top when a node's samples fell. */
uint32_t sampled_frame(const Tally *tally, uint32_t sample);

/* Sets `path` to the Functions between that frame and the samples, innermost first: dropped ones,
 * and the untraced one that they fell in. */
void sampled_path(const Process *process, const Tally *tally, uint32_t sample, GPtrArray *path);

/* Returns SampledLeafs, in which a pair may repeat. Their time is taken from `running_ns`, which
 * has an entry for each node of the tally. */
GArray *take_sampled_leaves(const Process *process, const Tally *tally, int64_t *running_ns);

#endif
