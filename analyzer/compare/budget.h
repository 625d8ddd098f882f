/* What the user tolerates: the command line's limits and those of a budget file. */
#ifndef COMPARE_BUDGET_H
#define COMPARE_BUDGET_H

#include <glib.h>
#include <stdbool.h>

#include "symbols/function.h"

/* Shares are fractions. An infinite value is no limit. */
typedef struct {
    double threshold;      /* growth of the self time */
    double floor;          /* growth that is negligible, as a share of the whole program's time */
    double calls_increase; /* growth of the call count */
    double self_ns;
    double total_ns;
    double calls;
    bool ignore;
} Limits;

typedef struct Budget Budget;

Budget *budget_new(void);
void budget_free(Budget *budget);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Budget, budget_free)

/* Sets what a `key` of the file's [defaults] sets, and wins over the file if called after it. */
bool budget_set_default(Budget *budget, const char *key, const char *value, GError **error);

/* Errors name the file and the line. */
bool budget_load(Budget *budget, const char *path, GError **error);

Limits budget_defaults(const Budget *budget);

/* Its patterns, each with the outer scopes that it lacks among these Functions. */
GPtrArray *budget_patterns(const Budget *budget, const GPtrArray *functions);

/* The limits of a function; or, with two NULLs, of the whole program. */
Limits budget_limits(const Budget *budget, const GPtrArray *patterns, const Function *function);

/* Whether any limit is on calls or on total time, which only tracing can measure. */
bool budget_needs_every_call(const Budget *budget);

/* Adds a warning for each pattern that matches none of the Functions. */
void budget_warn_unmatched(const Budget *budget, const GPtrArray *functions, GPtrArray *warnings);

#endif
