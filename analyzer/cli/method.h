/* Chooses how --compare records a program, from one run of each side. */
#ifndef CLI_METHOD_H
#define CLI_METHOD_H

#include "cli/runner.h"
#include "compare/digest.h"
#include "symbols/symbols.h"

/* Sets the runner up for those runs. False if the user has chosen the mode. */
bool method_begin(Runner *runner);

/* Sets it up for all later ones. If `may_leave_out`, the busiest functions of patched builds may be
 * sampled instead of traced, which sets `samples`. */
bool method_choose(Runner *runner, DigestSet *const warm_ups[SIDES], bool may_leave_out,
                   bool *samples, GError **error);

/* Drops the warnings that come only from our choice to sample: those on the list of functions, and
 * on code without names, which counts towards its callers. The census has its own. */
void method_mend_warnings(const Runner *runner, Symbols *symbols, DigestSet *set);

#endif
