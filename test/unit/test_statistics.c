/* The gate's error rates, by simulation: seeded runs of a model program on a noisy machine. */
#include <gsl/gsl_randist.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "compare/estimate.h"
#include "compare/experiment.h"
#include "symbols/symbols.h"

enum { EVERY_FUNCTION = -1 };

/* At the promised risk of 1 in 500, chance gives more than this once in 200 seeds. */
enum { MOST_ALARMS_IN_1000 = 6 };

typedef struct {
    unsigned functions; /* the n-th takes 1/n of the first's time */
    double noise;       /* of each function in each run, as a standard deviation */
    double drift;       /* the same for the machine, from one run to the next */
    double stalls;      /* the chance that a function takes up to five times as long */
    int changed;        /* the function whose time the head multiplies by `factor` */
    double factor;
    unsigned most_pairs;
} Model;

typedef struct {
    Model model;
    gsl_rng *random;
    Symbols *symbols;
    int64_t clock;
} Simulation;

typedef struct {
    unsigned verdicts[VERDICT_REGRESSION + 1];
    unsigned blamed_alone;
    unsigned covered; /* intervals of the changed function that hold the truth */
    unsigned pairs;
} Outcomes;

static const Function *function_at(Simulation *simulation, unsigned index) {
    g_autofree char *name = g_strdup_printf("f%u", index);
    const Module *module = symbols_module_without_file(simulation->symbols, MODULE_UNKNOWN);
    return symbols_named(simulation->symbols, FUNCTION_TRACED, module, name);
}

static bool run_model(void *data, Side side, DigestSet *set, GError **error) {
    (void)error;
    Simulation *simulation = data;
    const Model *model = &simulation->model;
    g_autoptr(Profile) profile = profile_new();
    profile->run.start_realtime_ns = ++simulation->clock;
    double slowness = gsl_ran_lognormal(simulation->random, 0, model->drift);
    for (unsigned i = 0; i < model->functions; i++) {
        double ns = 1e8 / (i + 1) * slowness;
        ns *= gsl_ran_lognormal(simulation->random, 0, model->noise);
        if (gsl_rng_uniform(simulation->random) < model->stalls)
            ns *= gsl_ran_flat(simulation->random, 1, 5);
        if (side == HEAD && (model->changed == (int)i || model->changed == EVERY_FUNCTION))
            ns *= model->factor;
        uint32_t node = profile_add_node(profile, PROFILE_ROOT, function_at(simulation, i));
        node_add_costs(profile_node(profile, node), &(Node){.calls = 1, .self_ns = llround(ns)});
    }
    profile_finish(profile);
    digest_set_add(set, profile);
    return true;
}

static bool may_continue(void *data, unsigned pairs) {
    return pairs < ((Simulation *)data)->model.most_pairs;
}

static void count_outcome(Outcomes *outcomes, Simulation *simulation, const Comparison *result) {
    const Model *model = &simulation->model;
    const Function *changed = function_at(simulation, MAX(model->changed, 0));
    double true_ns = 1e8 / (MAX(model->changed, 0) + 1) * (model->factor - 1);
    unsigned blamed = 0, blamed_rightly = 0;
    for (guint i = 0; i < result->changes->len; i++) {
        const Change *change = &g_array_index(result->changes, Change, i);
        blamed += change->verdict == VERDICT_REGRESSION;
        if (change->function != changed)
            continue;
        blamed_rightly += change->verdict == VERDICT_REGRESSION;
        outcomes->covered += change->change_ns.low <= true_ns && true_ns <= change->change_ns.high;
    }
    outcomes->verdicts[result->verdict]++;
    outcomes->blamed_alone += blamed == 1 && blamed_rightly == 1;
    outcomes->pairs += result->runs[HEAD];
}

static Outcomes simulate(Model model, unsigned trials) {
    g_autoptr(Symbols) symbols = symbols_new(NULL);
    g_autoptr(Budget) budget = budget_new();
    Simulation simulation = {model, gsl_rng_alloc(gsl_rng_mt19937), symbols, 0};
    Outcomes outcomes = {0};
    for (unsigned trial = 0; trial < trials; trial++) {
        g_autoptr(Comparison) result =
            experiment_conduct(&(Experiment){run_model, may_continue, &simulation}, budget, NULL);
        count_outcome(&outcomes, &simulation, result);
    }
    gsl_rng_free(simulation.random);
    print_message("%u trials: %u pass, %u improvement, %u inconclusive, %u regression, "
                  "%u blamed alone; %u covered; %.1f runs a side\n",
                  trials, outcomes.verdicts[0], outcomes.verdicts[1], outcomes.verdicts[2],
                  outcomes.verdicts[3], outcomes.blamed_alone, outcomes.covered,
                  (double)outcomes.pairs / trials);
    return outcomes;
}

#define TEST(name) static void name(G_GNUC_UNUSED void **state)

/* The expected values are those of scipy.stats.ttest_ind(head, base, equal_var=False, trim=0.2). */
TEST(agrees_with_yuens_test) {
    double base[] = {10.1, 9.8, 10.4, 10.0, 31.0, 9.9, 10.2, 9.5, 10.3, 10.6};
    double head[] = {11.0, 11.9, 10.7, 11.4, 12.5, 11.1, 2.0, 11.6, 10.9, 12.2};
    Estimate change = estimate_change((Series[]){{base, 10}, {head, 10}}, false, 0);
    assert_float_equal(change.value / change.error, 4.3180271, 1e-5);
    assert_float_equal(estimate_margin(change, 0.0031871869 / 2), change.value, 1e-5);
}

TEST(unchanged_program_passes_soon) {
    Outcomes outcomes = simulate((Model){6, 0.03, 0.03, 0.02, 0, 1, 200}, 200);
    assert_int_equal(outcomes.verdicts[VERDICT_PASS], 200);
    assert_in_range(outcomes.pairs / 200, 6, 25);
}

/* Noise far above the threshold leaves only the risk budget between it and a false alarm. */
TEST(repeated_looks_keep_false_alarms_rare) {
    Outcomes outcomes = simulate((Model){6, 0.4, 0.3, 0.1, 0, 1, 60}, 1000);
    assert_in_range(outcomes.verdicts[VERDICT_REGRESSION], 0, MOST_ALARMS_IN_1000);
}

TEST(few_runs_keep_false_alarms_rare) {
    for (unsigned pairs = 1; pairs <= 5; pairs++) {
        Outcomes outcomes = simulate((Model){6, 0.12, 0.12, 0, 0, 1, pairs}, 1000);
        assert_in_range(outcomes.verdicts[VERDICT_REGRESSION], 0, MOST_ALARMS_IN_1000);
    }
}

TEST(many_functions_raise_no_alarm_and_hide_none) {
    Outcomes unchanged = simulate((Model){1000, 0.1, 0.05, 0.02, 0, 1, 30}, 10);
    assert_int_equal(unchanged.verdicts[VERDICT_REGRESSION], 0);
    Outcomes slowed = simulate((Model){1000, 0.1, 0.05, 0.02, 4, 1.5, 60}, 10);
    assert_int_equal(slowed.blamed_alone, 10);
}

TEST(slowed_function_is_blamed_alone_despite_drift) {
    Outcomes outcomes = simulate((Model){6, 0.03, 0.1, 0.02, 2, 1.1, 200}, 200);
    assert_in_range(outcomes.blamed_alone, 196, 200);
    assert_in_range(outcomes.pairs / 200, 6, 50);
}

TEST(uniform_slowdown_is_caught) {
    Outcomes outcomes = simulate((Model){6, 0.03, 0.05, 0.02, EVERY_FUNCTION, 1.1, 200}, 100);
    assert_in_range(outcomes.verdicts[VERDICT_REGRESSION], 98, 100);
}

TEST(faster_function_does_not_make_the_rest_look_slower) {
    for (unsigned functions = 2; functions <= 4; functions++) {
        Outcomes outcomes = simulate((Model){functions, 0.03, 0.05, 0, 0, 0.6, 200}, 100);
        assert_int_equal(outcomes.verdicts[VERDICT_IMPROVEMENT], 100);
    }
}

TEST(change_below_the_threshold_is_no_regression) {
    Outcomes outcomes = simulate((Model){6, 0.02, 0.02, 0, 1, 1.03, 200}, 200);
    assert_in_range(outcomes.verdicts[VERDICT_REGRESSION], 0, 2);
    assert_in_range(outcomes.verdicts[VERDICT_PASS], 190, 200);
}

TEST(intervals_hold_the_truth) {
    Outcomes outcomes = simulate((Model){1, 0.1, 0.05, 0.05, 0, 1, 6}, 1000);
    assert_in_range(outcomes.covered, 930, 985);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_yuens_test),
        cmocka_unit_test(unchanged_program_passes_soon),
        cmocka_unit_test(repeated_looks_keep_false_alarms_rare),
        cmocka_unit_test(few_runs_keep_false_alarms_rare),
        cmocka_unit_test(many_functions_raise_no_alarm_and_hide_none),
        cmocka_unit_test(slowed_function_is_blamed_alone_despite_drift),
        cmocka_unit_test(uniform_slowdown_is_caught),
        cmocka_unit_test(faster_function_does_not_make_the_rest_look_slower),
        cmocka_unit_test(change_below_the_threshold_is_no_regression),
        cmocka_unit_test(intervals_hold_the_truth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
