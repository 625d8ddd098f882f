#include "compare/experiment.h"

#include "compare/counted.h"
#include "compare/reading.h"

enum { FEWEST_BETWEEN_LOOKS = 4 };

/* Once there is a regression, the search for all of its causes may make the runs this many times
 * as many. */
enum { PATIENCE = 2 };

/* The first look has too few runs for any alarm. The others take 1/10, 1/15, 1/21 and so on, which
 * add up to a half however many there are. The look at the end has all that is left. */
static double share_of_look(unsigned look) {
    return look ? 2.0 / ((look + 3) * (look + 4)) : 0;
}

static bool is_probable_change(const Change *change) {
    if (change->verdict == VERDICT_INCONCLUSIVE)
        return change_is_probable_growth(change);
    return change->verdict == VERDICT_PASS && change->presence == IN_BOTH && !change->explained &&
           change->change_ns.high < -change->limit_ns;
}

/* A verdict is not yet clear while a change that would be worth naming is still in doubt. */
static bool is_clear(const Comparison *comparison) {
    if (comparison->refusal && comparison->verdict != VERDICT_PASS)
        return true;
    if (comparison->verdict == VERDICT_INCONCLUSIVE || is_probable_change(&comparison->total))
        return false;
    bool has_blame = false, has_doubt = false;
    for (guint i = 0; i < comparison->changes->len; i++) {
        const Change *change = &g_array_index(comparison->changes, Change, i);
        if (is_probable_change(change))
            return false;
        has_blame |= change->verdict == VERDICT_REGRESSION;
        has_doubt |= change->verdict == VERDICT_INCONCLUSIVE && !change->is_minor;
    }
    return has_blame || !has_doubt;
}

Comparison *experiment_conduct(const Experiment *experiment, const Budget *budget, GError **error) {
    g_autoptr(DigestSet) base = digest_set_new(), head = digest_set_new();
    DigestSet *const sets[SIDES] = {base, head};
    base->census = experiment->census[BASE];
    head->census = experiment->census[HEAD];
    double risk = FALSE_ALARM_RISK - (experiment->counted ? counted_risk(experiment->counted) : 0);
    double spent = 0;
    unsigned looks = 0, first_alarm = 0, next_look = ENOUGH_RUNS;
    for (unsigned pairs = 1;; pairs++) {
        /* The toss is what makes a pair's difference as likely up as down, whatever the machine
         * does meanwhile. */
        Side first = g_rand_boolean(experiment->coin) ? BASE : HEAD;
        Side second = first == BASE ? HEAD : BASE;
        if (!experiment->run(experiment->data, first, sets[first], error) ||
            !experiment->run(experiment->data, second, sets[second], error))
            return NULL;
        Look look = {.is_last = !experiment->may_continue(experiment->data, pairs),
                     .counted = experiment->counted};
        if (look.is_last) {
            look.risk = risk - spent;
            return compare_runs(sets, budget, look);
        }
        if (pairs < next_look)
            continue;
        look.risk = risk * share_of_look(looks++);
        spent += look.risk;
        g_autoptr(Comparison) comparison = compare_runs(sets, budget, look);
        if (comparison->verdict != VERDICT_REGRESSION)
            first_alarm = 0;
        else if (!first_alarm)
            first_alarm = pairs;
        if (is_clear(comparison) || (first_alarm && pairs >= PATIENCE * first_alarm))
            return g_steal_pointer(&comparison);
        next_look += MAX(FEWEST_BETWEEN_LOOKS, next_look / 4);
    }
}
