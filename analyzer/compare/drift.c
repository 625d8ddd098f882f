#include "compare/drift.h"

/* With three witnesses, the median does not follow a change in one of them. */
enum { FEWEST_WITNESSES = 3 };

#define LEAST_WITNESS_SHARE 0.01
#define WIDEST_AGREEMENT 1.3

typedef struct {
    const Match *match;
    double usual_ns;
} Witness;

struct Drift {
    GArray *witnesses;
    bool witnesses_agree;   /* on how much slower the head ran */
    Series slowness[SIDES]; /* of each run, by all of them; 1 is usual */
};

/* A function that mostly waits does not keep pace with the processor. */
static GArray *choose_witnesses(const Matching *matching, double work_ns) {
    GArray *witnesses = g_array_new(false, false, sizeof(Witness));
    for (guint i = 0; i < matching->matches->len; i++) {
        const Match *match = matching->matches->pdata[i];
        if (match->presence != IN_BOTH || match->is_helper || match->limits.ignore)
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

static Series slowness_of(const GArray *witnesses, Side side, const Match *left_out) {
    unsigned runs = g_array_index(witnesses, Witness, 0).match->judged_ns[side].count;
    Series slowness = {g_new(double, runs), runs};
    g_autofree double *ratios = g_new(double, witnesses->len);
    for (unsigned run = 0; run < runs; run++) {
        unsigned count = 0;
        for (guint i = 0; i < witnesses->len; i++) {
            const Witness *witness = &g_array_index(witnesses, Witness, i);
            if (witness->match != left_out)
                ratios[count++] = witness->match->judged_ns[side].values[run] / witness->usual_ns;
        }
        double median = series_median((Series){ratios, count});
        slowness.values[run] = median > 0 ? median : 1;
    }
    return slowness;
}

/* A machine slows them all alike. Where each has changed in its own way, that is the code. */
static bool do_agree(const GArray *witnesses) {
    g_autofree double *ratios = g_new(double, witnesses->len);
    for (guint i = 0; i < witnesses->len; i++) {
        const Match *match = g_array_index(witnesses, Witness, i).match;
        ratios[i] = series_median(match->judged_ns[HEAD]) / series_median(match->judged_ns[BASE]);
    }
    double median = series_median((Series){ratios, witnesses->len});
    guint agreeing = 0;
    for (guint i = 0; i < witnesses->len; i++)
        agreeing += ratios[i] < median * WIDEST_AGREEMENT && median < ratios[i] * WIDEST_AGREEMENT;
    return 2 * agreeing > witnesses->len;
}

Drift *drift_measure(const Matching *matching, double work_ns) {
    g_autoptr(GArray) witnesses = choose_witnesses(matching, work_ns);
    if (witnesses->len < FEWEST_WITNESSES)
        return NULL;
    Drift *drift = g_new(Drift, 1);
    for (Side side = BASE; side < SIDES; side++)
        drift->slowness[side] = slowness_of(witnesses, side, NULL);
    drift->witnesses_agree = do_agree(witnesses);
    drift->witnesses = g_steal_pointer(&witnesses);
    return drift;
}

void drift_free(Drift *drift) {
    g_array_unref(drift->witnesses);
    g_free(drift->slowness[BASE].values);
    g_free(drift->slowness[HEAD].values);
    g_free(drift);
}

/* A function that took part in its own correction would hide some of its change. */
static bool must_stand_aside(const Drift *drift, const Match *match) {
    for (guint i = 0; i < drift->witnesses->len; i++)
        if (g_array_index(drift->witnesses, Witness, i).match == match)
            return drift->witnesses->len > FEWEST_WITNESSES;
    return false;
}

void drift_remove(const Drift *drift, const Match *match, Series steady[SIDES]) {
    bool stands_aside = must_stand_aside(drift, match);
    for (Side side = BASE; side < SIDES; side++)
        steady[side] = stands_aside ? slowness_of(drift->witnesses, side, match)
                                    : series_copy(drift->slowness[side]);
    /* At the base's usual speed, so that a change is a share of the time that the table shows. */
    double usual = series_typical(steady[BASE]);
    for (Side side = BASE; side < SIDES; side++) {
        double *values = steady[side].values;
        usual = drift->witnesses_agree ? usual : series_typical(steady[side]);
        for (unsigned run = 0; run < steady[side].count; run++)
            values[run] = match->judged_ns[side].values[run] * usual / values[run];
    }
}
