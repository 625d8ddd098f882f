/* The merged call tree of a run and the sums that follow from it: what views are
 * made from. */
#ifndef PROFILE_PROFILE_H
#define PROFILE_PROFILE_H

#include <glib.h>

#include "calls/patching.h"
#include "calls/run_info.h"

/* Times are never negative, and `total_ns` is `self_ns` plus the children's `total_ns`. */
typedef struct {
    const Function *function; /* NULL in the root */
    uint32_t parent;
    uint32_t first_child;  /* the costliest, or 0 */
    uint32_t next_sibling; /* in falling order of total time, or 0 */
    uint32_t depth;        /* 0 in the root */
    bool recursive;        /* the same function is among its ancestors */
    uint64_t calls;
    int64_t self_ns;
    int64_t total_ns;
    int64_t blocked_ns;   /* the part of the self time spent blocked */
    int64_t preempted_ns; /* the part spent waiting for a CPU */
    int64_t hooks_ns;     /* the cost of the hooks that has been taken out of the self time */
} Node;

/* Node 0 stands above every real root; its `total_ns` is 100%. */
enum { PROFILE_ROOT = 0 };

typedef struct {
    const Function *function;
    uint64_t calls;
    int64_t self_ns;
    int64_t total_ns; /* of its outermost frames */
    int64_t blocked_ns;
    int64_t preempted_ns;
    int64_t hooks_ns;
} FunctionCost;

/* The samples at one instruction. */
typedef struct {
    const Module *module;
    uint64_t offset; /* inside the call instruction, for a call */
    bool call;       /* time in what the instruction called, not in the instruction itself */
    const Function *function; /* whose self time it is; for a call, whose code holds it */
    uint64_t samples;
    int64_t ns;
} AddressCost;

typedef struct {
    const Function *label;
    uint64_t count;
} MarkCount;

/* A Profile borrows Functions, Modules and strings from its source, which must outlive it. */
typedef struct Profile {
    RunInfo run;
    GArray *nodes;        /* Node; a parent comes before its children */
    GArray *functions;    /* FunctionCost of each function in the tree, by falling self time */
    GArray *addresses;    /* AddressCost */
    GArray *marks;        /* MarkCount */
    GPtrArray *processes; /* the selected ProcessInfos */
    GPtrArray *threads;   /* the selected ThreadInfos */
    GPtrArray *modules;   /* Module */
    PatchedModules patched;
    struct Profile *idle;       /* the nodes, functions and threads that were set aside, or NULL */
    GPtrArray *warnings;        /* owned text */
    GPtrArray *storage;         /* blocks that are freed with the profile, by g_free() */
    struct ProfileIndex *index; /* private: finds a node's children */
} Profile;

/* An empty profile, to fill with profile_add_node() and complete with profile_finish(). */
Profile *profile_new(void);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* The index of `parent`'s child for `function`, which is added if it is missing. */
uint32_t profile_add_node(Profile *profile, uint32_t parent, const Function *function);

/* The same, but PROFILE_ROOT if it is missing. */
uint32_t profile_find_node(const Profile *profile, uint32_t parent, const Function *function);

/* Adds the calls and self times of one node to another's. */
void node_add_costs(Node *sum, const Node *part);

/* Adds the calls and self times of `other`'s nodes. Call profile_finish() after the last. */
void profile_add(Profile *profile, const Profile *other);

/* Derives totals, sibling order, recursion and `functions` from the nodes' calls and self times. */
void profile_finish(Profile *profile);

static inline Node *profile_node(const Profile *profile, uint32_t index) {
    return &g_array_index(profile->nodes, Node, index);
}

/* The node after `index` in depth-first order, or the root after the last. */
uint32_t profile_next_node(const Profile *profile, uint32_t index);

/* The Functions in the tree, by falling self time. */
GPtrArray *profile_function_list(const Profile *profile);

/* Those of them that match `pattern`. If none does, fails and suggests near names. */
GPtrArray *profile_find_functions(const Profile *profile, const char *pattern, GError **error);

/* A sentence that names up to `most` functions whose counts are lower bounds, for g_free(); or NULL
 * if there is none. */
char *profile_describe_partial_calls(const Profile *profile, guint most);

/* Whether a self time is too short for this recording to measure: per call it is lost in the cost
 * of the hooks or, in summary mode, it rests on a handful of samples. */
bool profile_time_is_uncertain(const Profile *profile, int64_t self_ns, uint64_t calls);

#endif
