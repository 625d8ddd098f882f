/* Chooses how --compare records a program, from one run of each side. */
#ifndef CLI_METHOD_H
#define CLI_METHOD_H

#include "cli/runner.h"
#include "compare/digest.h"
#include "symbols/symbols.h"

typedef struct {
    bool may_choose;    /* the user has not chosen the mode */
    bool may_leave_out; /* the busiest patched functions need not be traced */
    bool has_budget;    /* the runner has our FTRACE_OVERHEAD, for the first two runs */
    bool samples;       /* they are sampled instead */
} Method;

/* Sets the runner up for those runs. */
Method method_begin(Runner *runner, bool needs_every_call);

/* After those: whether to make them again, because they stopped counting some calls
 * and there is time to count them all. */
bool method_wants_census(Method *method, Runner *runner, DigestSet *const warm_ups[SIDES]);

/* Sets the runner up for all later runs. */
bool method_choose(Method *method, Runner *runner, DigestSet *const warm_ups[SIDES],
                   GError **error);

/* Drops the warnings that come only from our choice to sample: those on the list of functions, and
 * on code without names, which counts towards its callers. The census has its own. */
void method_mend_warnings(Symbols *symbols, DigestSet *set);

#endif
