/* Chooses the functions that are called most and do least, so that recording can leave them out
 * without hiding where the time goes. */
#ifndef OUTPUT_VIEWS_EXCLUSIONS_H
#define OUTPUT_VIEWS_EXCLUSIONS_H

#include "output/report.h"

enum { FEWEST_EXCLUDED_CALLS = 1000 }; /* fewer cost nothing worth saving */

typedef enum {
    ROLE_MINOR,     /* it does not matter whether it stays */
    ROLE_STRUCTURE, /* its calls are long, and give the tree its shape */
    ROLE_HOT,       /* holds a notable share of the time, or would once its callees are left out */
    ROLE_EXCLUDED,
} Role;

typedef struct {
    const FunctionCost *cost;
    Role role;
    int64_t own_ns;  /* its self time, less what is known to be waiting */
    int64_t held_ns; /* the same, with that of the excluded functions that it calls */
} Choice;

typedef struct {
    GArray *choices;     /* a Choice for each function */
    GPtrArray *excluded; /* some of the Choices, by falling calls */
    GPtrArray *kept;     /* those that are small but hot, by falling time */
    uint64_t excluded_calls;
    uint64_t all_calls;
    int64_t excluded_ns;
    int64_t running_ns; /* what the shares are of: threads that wait must not make all look small */
} Exclusions;

Exclusions exclusions_choose(const Report *report);
void exclusions_clear(Exclusions *exclusions);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Exclusions, exclusions_clear)

/* What FTRACE_EXCLUDE knows the function by. */
char *exclusion_pattern(const Function *function);

#endif
