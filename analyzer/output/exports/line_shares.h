/* Spreads measured self time over source lines, in the proportions that the samples give. A viewer
 * then shows the same time for a function as every other report. */
#ifndef EXPORTS_LINE_SHARES_H
#define EXPORTS_LINE_SHARES_H

#include "profile/line_costs.h"

typedef struct LineShares LineShares;

LineShares *line_shares_new(const Profile *profile, Symbols *symbols);
void line_shares_free(LineShares *shares);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LineShares, line_shares_free)

typedef struct {
    const char *file;
    uint32_t line;
    int64_t ns;
} LineShare;

/* At least one LineShare; they add up to `self_ns`. Time without a known line goes to the
 * function's first. The array belongs to `shares`, and the next call reuses it. */
const GArray *line_shares_split(LineShares *shares, const Function *function, int64_t self_ns);

#endif
