#include "compare/drift.h"

/* With three witnesses, the median does not follow a change in one of them. */
enum { FEWEST_WITNESSES = 3 };

#define LEAST_WITNESS_SHARE 0.01

typedef struct {
    const Match *match;
    double usual_ns;
} Witness;

/* A function that mostly waits does not keep pace with the processor. */
static GArray *choose_witnesses(const Matching *matching, double work_ns) {
    GArray *witnesses = g_array_new(false, false, sizeof(Witness));
    for (guint i = 0; i < matching->matches->len; i++) {
        const Match *match = matching->matches->pdata[i];
        if (match->presence != IN_BOTH || match->limits.ignore)
            continue;
        double base_ns = series_median(match->judged_ns[BASE]);
        double head_ns = series_median(match->judged_ns[HEAD]);
        Witness witness = {match, (base_ns + head_ns) / 2};
        bool waits = match->blocked_ns[BASE] + match->blocked_ns[HEAD] > witness.usual_ns;
        if (MIN(base_ns, head_ns) > LEAST_WITNESS_SHARE * work_ns && !waits)
            g_array_append_val(witnesses, witness);
    }
    return witnesses;
}

static double slowness_of(const GArray *witnesses, Side side, unsigned run) {
    g_autofree double *ratios = g_new(double, witnesses->len);
    for (guint i = 0; i < witnesses->len; i++) {
        const Witness *witness = &g_array_index(witnesses, Witness, i);
        ratios[i] = witness->match->judged_ns[side].values[run] / witness->usual_ns;
    }
    double median = series_median((Series){ratios, witnesses->len});
    return median > 0 ? median : 1;
}

Drift *drift_measure(const Matching *matching, double work_ns) {
    g_autoptr(GArray) witnesses = choose_witnesses(matching, work_ns);
    if (witnesses->len < FEWEST_WITNESSES)
        return NULL;
    Drift *drift = g_new(Drift, 1);
    for (Side side = BASE; side < SIDES; side++) {
        unsigned count = matching->total->self_ns[side].count;
        drift->slowness[side] = (Series){g_new(double, count), count};
        for (unsigned run = 0; run < count; run++)
            drift->slowness[side].values[run] = slowness_of(witnesses, side, run);
    }
    return drift;
}

void drift_free(Drift *drift) {
    g_free(drift->slowness[BASE].values);
    g_free(drift->slowness[HEAD].values);
    g_free(drift);
}

Series drift_remove(const Drift *drift, Side side, Series times) {
    /* At the base's usual speed, so that a change is a share of the time that the table shows. */
    double usual = series_typical(drift->slowness[BASE]);
    Series steady = {g_new(double, times.count), times.count};
    for (unsigned run = 0; run < times.count; run++)
        steady.values[run] = times.values[run] * usual / drift->slowness[side].values[run];
    return steady;
}
