#include "compare/layout.h"

void layout_explain(const Judge *judge, Match *match) {
    Change *change = &match->change;
    int64_t own_ns = change->ns[HEAD] - change->ns[BASE];
    bool grew_in_own_code = 2 * own_ns > change->charged_ns[HEAD] - change->charged_ns[BASE];
    /* A worse place hardly ever doubles a function's time. */
    change->may_be_layout = match->has_only_moved && change->verdict == VERDICT_REGRESSION &&
                            !change->explained && grew_in_own_code && own_ns < change->ns[BASE] &&
                            (change->calls_vary || change->calls[HEAD] <= change->calls[BASE]);
    if (change->may_be_layout)
        judge_explain(judge, change,
                      "its code moved but kept its size, so this may be only alignment (build both "
                      "with -falign-functions=64 to tell)");
}
