/* Which nodes of a tree to show, in what order, and behind what branch lines. Nothing here
 * recurses, so depth is no limit. */
#ifndef OUTPUT_VIEWS_OUTLINE_H
#define OUTPUT_VIEWS_OUTLINE_H

#include "output/output.h"
#include "profile/profile.h"

typedef struct {
    size_t rows;         /* at most this many nodes, the costliest first; SIZE_MAX for all */
    unsigned depth;      /* 0 for any */
    int64_t min_time_ns; /* of a node's total */
    double discount;     /* in the choice of `rows`, each level counts this much of the one above */
} OutlineLimits;

typedef struct {
    uint32_t node;      /* for a remainder, their parent */
    bool remainder;     /* stands for hidden siblings that together are worth a row */
    uint32_t hidden;    /* the node's children that are not shown */
    int64_t hidden_ns;  /* their total */
    const char *branch; /* what text puts before the name; lasts until the next row */
} OutlineRow;

typedef struct Outline Outline;

/* `output` decides on branch lines and remainders, which only text has. */
Outline *outline_new(const Profile *tree, const OutlineLimits *limits, const Output *output);
void outline_free(Outline *outline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outline, outline_free)

/* Parents come before their children, and costlier siblings first. False after the last row. */
bool outline_next(Outline *outline, OutlineRow *row);

/* How many nodes are hidden, and the largest total among them. */
size_t outline_hidden(const Outline *outline, int64_t *largest_ns);

/* Whether chains of only children were drawn without indenting, to save width. */
bool outline_is_compact(const Outline *outline);

#endif
