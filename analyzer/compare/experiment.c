#include "compare/experiment.h"

#include "compare/judge.h"

/* Half of the risk is kept for the look at the end. Earlier looks share the other half in terms
 * that add up to 1 however many there are: 1/5, 2/15, 2/21 and so on. */
static double risk_of_look(unsigned look) {
    return FALSE_ALARM_RISK / 2 * 4 / ((look + 4) * (look + 5));
}

static bool is_probable_change(const Change *change) {
    if (change->verdict == VERDICT_INCONCLUSIVE)
        return change_is_probable_growth(change);
    return change->verdict == VERDICT_PASS && change->presence == IN_BOTH && !change->explained &&
           change->change_ns.high < -change->limit_ns;
}

/* A verdict is not yet clear while a change that would be worth naming is still in doubt. */
static bool is_clear(const Comparison *comparison) {
    if (!comparison->comparable)
        return true;
    if (comparison->verdict == VERDICT_INCONCLUSIVE || is_probable_change(&comparison->total))
        return false;
    bool has_blame = false, has_doubt = false;
    for (guint i = 0; i < comparison->changes->len; i++) {
        const Change *change = &g_array_index(comparison->changes, Change, i);
        if (is_probable_change(change))
            return false;
        has_blame |= change->verdict == VERDICT_REGRESSION;
        has_doubt |= change->verdict == VERDICT_INCONCLUSIVE;
    }
    return has_blame || !has_doubt;
}

Comparison *experiment_conduct(const Experiment *experiment, const Budget *budget, GError **error) {
    g_autoptr(DigestSet) base = digest_set_new(), head = digest_set_new();
    DigestSet *const sets[SIDES] = {base, head};
    unsigned looks = 0, next_look = ENOUGH_RUNS;
    for (unsigned pairs = 1;; pairs++) {
        /* Each side goes first in turn, in case that place is the faster one. */
        Side first = pairs % 2 ? BASE : HEAD, second = pairs % 2 ? HEAD : BASE;
        if (!experiment->run(experiment->data, first, sets[first], error) ||
            !experiment->run(experiment->data, second, sets[second], error))
            return NULL;
        if (!experiment->may_continue(experiment->data, pairs))
            return compare_runs(sets, budget, FALSE_ALARM_RISK / (looks ? 2 : 1));
        if (pairs < next_look)
            continue;
        g_autoptr(Comparison) comparison = compare_runs(sets, budget, risk_of_look(looks++));
        if (is_clear(comparison))
            return g_steal_pointer(&comparison);
        next_look += next_look / 2;
    }
}
