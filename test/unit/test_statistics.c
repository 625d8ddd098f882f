/* The gate's error rates, by simulation: seeded runs of a model program on a noisy machine. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "compare/counted.h"
#include "compare/estimate.h"
#include "compare/experiment.h"
#include "compare/ranks.h"
#include "symbols/symbols.h"

enum { EVERY_FUNCTION = -1 };

typedef enum {
    NORMAL,       /* in the logarithm */
    TWO_VALUED,   /* each function tosses a coin in each run */
    LOPSIDED,     /* the same, with the higher value in one run of five */
    HEAVY_TAILED, /* Pareto's distribution, without a mean */
    DRIFTING, /* each function wanders on from its last run, and the first of a pair is slower */
} Shape;

typedef struct {
    unsigned functions; /* the n-th takes 1/n of the first's time */
    double noise;       /* of each function in each run, as a standard deviation */
    double drift;       /* the same for the machine, from one run to the next */
    double stalls;      /* the chance that a function takes up to five times as long */
    int changed;        /* the function whose time the head multiplies by `factor` */
    double factor;
    unsigned most_pairs;
    Shape shape;
} Model;

typedef struct {
    Model model;
    GRand *random;
    GPtrArray *functions;
    double *levels; /* where each function has drifted to */
    int64_t clock;
} Simulation;

typedef struct {
    unsigned verdicts[VERDICT_REGRESSION + 1];
    unsigned blamed_alone;
    unsigned covered; /* intervals of the changed function that hold the truth */
    unsigned pairs;
} Outcomes;

static const Function *function_at(const Simulation *simulation, unsigned index) {
    return simulation->functions->pdata[index];
}

static double lognormal(GRand *random, double deviation) {
    double radius = sqrt(-2 * log(1 - g_rand_double(random))); /* Box and Muller */
    return exp(deviation * radius * cos(2 * G_PI * g_rand_double(random)));
}

static double noise_factor(Simulation *simulation, unsigned function) {
    const double JITTER = 0.002;
    GRand *random = simulation->random;
    double size = simulation->model.noise;
    switch (simulation->model.shape) {
    case TWO_VALUED:
        return (1 + size * g_rand_boolean(random)) * lognormal(random, JITTER);
    case LOPSIDED:
        return (1 + size * (g_rand_int_range(random, 0, 5) == 0)) * lognormal(random, JITTER);
    case HEAVY_TAILED:
        return 1 + MIN(size / (1 - g_rand_double(random)), 1e6);
    case DRIFTING:
        simulation->levels[function] *= lognormal(random, size);
        return simulation->levels[function] * (1 + size * (double)(simulation->clock % 2));
    default:
        return lognormal(random, size);
    }
}

static bool run_model(void *data, Side side, DigestSet *set, GError **error) {
    (void)error;
    Simulation *simulation = data;
    const Model *model = &simulation->model;
    g_autoptr(Profile) profile = profile_new();
    profile->run.start_realtime_ns = ++simulation->clock;
    double slowness = lognormal(simulation->random, model->drift);
    for (unsigned i = 0; i < model->functions; i++) {
        double ns = 1e8 / (i + 1) * slowness;
        ns *= noise_factor(simulation, i);
        if (g_rand_double(simulation->random) < model->stalls)
            ns *= g_rand_double_range(simulation->random, 1, 5);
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
    g_autoptr(GRand) random = g_rand_new_with_seed(model.most_pairs + 1000 * model.shape);
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    const Module *module = symbols_module_without_file(symbols, MODULE_UNKNOWN);
    for (unsigned i = 0; i < model.functions; i++) {
        g_autofree char *name = g_strdup_printf("f%u", i);
        g_ptr_array_add(functions, (void *)symbols_named(symbols, FUNCTION_TRACED, module, name));
    }
    g_autofree double *levels = g_new(double, model.functions);
    Simulation simulation = {model, random, functions, levels, 0};
    Experiment experiment = {run_model, may_continue, &simulation, .coin = random};
    Outcomes outcomes = {0};
    for (unsigned trial = 0; trial < trials; trial++) {
        for (unsigned i = 0; i < model.functions; i++)
            levels[i] = 1;
        g_autoptr(Comparison) result = experiment_conduct(&experiment, budget, NULL);
        count_outcome(&outcomes, &simulation, result);
    }
    print_message("%u trials: %u pass, %u improvement, %u inconclusive, %u regression, "
                  "%u blamed alone; %u covered; %.1f runs a side\n",
                  trials, outcomes.verdicts[0], outcomes.verdicts[1], outcomes.verdicts[2],
                  outcomes.verdicts[3], outcomes.blamed_alone, outcomes.covered,
                  (double)outcomes.pairs / trials);
    return outcomes;
}

#define TEST(name) static void name(G_GNUC_UNUSED void **state)

/* How often all 2^n sign patterns give each sum of ranks, and all subsets each count of inversions.
 */
TEST(cutoffs_agree_with_enumeration) {
    enum { RUNS = 16, HEAD_RUNS = 7, MOST = RUNS * (RUNS + 1) / 2 };
    double signed_ways[MOST + 1] = {0}, sum_ways[MOST + 1] = {0}, subsets = 0;
    for (unsigned pattern = 0; pattern < 1U << RUNS; pattern++) {
        unsigned sum = 0, members = 0;
        for (unsigned rank = 1; rank <= RUNS; rank++) {
            members += pattern >> (rank - 1) & 1;
            sum += (pattern >> (rank - 1) & 1) * rank;
        }
        signed_ways[sum]++;
        subsets += members == HEAD_RUNS;
        if (members == HEAD_RUNS)
            sum_ways[sum - HEAD_RUNS * (HEAD_RUNS + 1) / 2]++;
    }
    const double risks[] = {0.1, 0.025, 1e-3, 1e-4, 2e-5, 1e-5};
    for (size_t i = 0; i < G_N_ELEMENTS(risks); i++) {
        unsigned signed_cutoff = 0, sum_cutoff = 0;
        for (double ways = 0; (ways += signed_ways[signed_cutoff]) <= risks[i] * (1 << RUNS);)
            signed_cutoff++;
        for (double ways = 0; (ways += sum_ways[sum_cutoff]) <= risks[i] * subsets;)
            sum_cutoff++;
        assert_int_equal(signed_rank_cutoff(RUNS, risks[i]), signed_cutoff);
        assert_int_equal(rank_sum_cutoff(RUNS - HEAD_RUNS, HEAD_RUNS, risks[i]), sum_cutoff);
    }
}

/* 70 pairs and 50 runs a side are the most that are exact. Beyond, caution may cost a little. */
TEST(approximate_cutoffs_carry_on_from_the_exact_ones) {
    double exact = (double)signed_rank_cutoff(70, 1e-5),
           next = (double)signed_rank_cutoff(71, 1e-5);
    assert_true(0.95 * exact < next && next < 1.04 * exact);
    exact = (double)rank_sum_cutoff(50, 50, 1e-5), next = (double)rank_sum_cutoff(50, 51, 1e-5);
    assert_true(0.97 * exact < next && next < 1.03 * exact);
}

static int compare_values(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Of 10 pairs' 55 means, the 9th from each end bound 95%: the tables' critical value is 8.
 * The second highest pair bounds the top too, as 11 of 1,024 patterns have at most one sign. */
TEST(estimates_agree_with_sorting_every_mean) {
    enum { RUNS = 10, MEANS = 55 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 1; trial < 200; trial++) {
        double base[RUNS] = {0}, head[RUNS], means[MEANS], *mean = means;
        for (unsigned i = 0; i < RUNS; i++) {
            head[i] = g_rand_int_range(random, -trial, trial); /* at first with many ties */
            for (unsigned j = 0; j <= i; j++)
                *mean++ = (head[i] + head[j]) / 2;
        }
        qsort(means, MEANS, sizeof *means, compare_values);
        qsort(head, RUNS, sizeof *head, compare_values);
        Estimate change = estimate_change((Series[]){{base, RUNS}, {head, RUNS}}, true, 0.001);
        assert_true(change.likely.estimate == means[27] && change.surely_above == means[0]);
        assert_true(change.likely.low == means[8] &&
                    change.likely.high == MAX(means[27], MIN(means[46], head[8])));
    }
}

TEST(unchanged_program_passes_soon) {
    Outcomes outcomes = simulate((Model){6, 0.03, 0.03, 0.02, 0, 1, 200, NORMAL}, 200);
    assert_int_equal(outcomes.verdicts[VERDICT_PASS], 200);
    assert_in_range(outcomes.pairs / 200, 6, 25);
}

/* At that risk, so few alarms would come less than once in 20 times. */
static void assert_risk_is_below(double risk, unsigned alarms, unsigned trials) {
    double chance = 0, term = exp(-risk * trials);
    for (unsigned count = 0; count <= alarms; term *= risk * trials / ++count)
        chance += term;
    assert_true(chance < 0.05);
}

/* Noise far above the threshold leaves only the test between it and a false alarm. The runs end
 * before and after the point where pairs take over from all-against-all. test/bench/gate multiplies
 * the trials, until they are enough to prove the risk for each shape by itself. */
TEST(false_alarms_are_rarer_than_1_in_1000) {
    const struct {
        const char *name;
        Shape shape;
        double noise, drift;
    } noises[] = {{"two-valued", TWO_VALUED, 0.5, 0},
                  {"lopsided", LOPSIDED, 2, 0},
                  {"heavy-tailed", HEAVY_TAILED, 0.3, 0.1},
                  {"drifting", DRIFTING, 0.1, 0.05}};
    const unsigned most_pairs[] = {7, 9, 13, 20, 60};
    const char *factor = g_getenv("FTRACE_TEST_TRIALS_FACTOR");
    unsigned each = 800 * (factor ? (unsigned)g_ascii_strtoull(factor, NULL, 10) : 1);
    unsigned lengths = G_N_ELEMENTS(most_pairs) - !factor, all_alarms = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(noises); i++) {
        Model model = {4, noises[i].noise, noises[i].drift, 0, 0, 1, 0, noises[i].shape};
        unsigned alarms = 0;
        for (unsigned length = 0; length < lengths; length++) {
            model.most_pairs = most_pairs[length];
            alarms += simulate(model, each).verdicts[VERDICT_REGRESSION];
        }
        print_message("false alarms, %s: %u in %u\n", noises[i].name, alarms, lengths * each);
        assert_in_range(alarms, 0, lengths * each / 1000);
        if (factor)
            assert_risk_is_below(0.001, alarms, lengths * each);
        all_alarms += alarms;
    }
    assert_risk_is_below(0.001, all_alarms, G_N_ELEMENTS(noises) * lengths * each);
}

TEST(few_runs_raise_no_alarm_however_large_the_change) {
    for (unsigned pairs = 1; pairs <= 6; pairs++) {
        Outcomes outcomes = simulate((Model){2, 0.01, 0, 0, 0, 10, pairs, NORMAL}, 10);
        assert_int_equal(outcomes.verdicts[VERDICT_INCONCLUSIVE], 10);
    }
    assert_int_equal(simulate((Model){2, 0.01, 0, 0, 0, 10, 8, NORMAL}, 10).blamed_alone, 10);
}

static Verdict verdict_on_counts(double base, double head, double swing, unsigned runs) {
    Counted counted = {0};
    for (unsigned run = 0; run < runs; run++)
        counted_add(&counted, (double[]){base, head + swing * (run % 2)});
    return counted_verdict(&counted, 0.05);
}

TEST(counter_needs_a_steady_growth_beyond_the_threshold) {
    assert_int_equal(verdict_on_counts(1000, 1100, 5, 7), VERDICT_REGRESSION);
    assert_int_equal(verdict_on_counts(1000, 1100, 5, 6), VERDICT_INCONCLUSIVE);
    assert_int_equal(verdict_on_counts(1000, 1100, 50, 7), VERDICT_PASS);
    assert_int_equal(verdict_on_counts(1000, 1040, 0, 7), VERDICT_PASS);
}

TEST(many_functions_raise_no_alarm_and_hide_none) {
    Outcomes unchanged = simulate((Model){1000, 0.1, 0.05, 0.02, 0, 1, 30, NORMAL}, 10);
    assert_int_equal(unchanged.verdicts[VERDICT_REGRESSION], 0);
    Outcomes slowed = simulate((Model){1000, 0.1, 0.05, 0.02, 4, 1.5, 60, NORMAL}, 10);
    assert_int_equal(slowed.blamed_alone, 10);
}

TEST(slowed_function_is_blamed_alone_despite_drift) {
    Outcomes outcomes = simulate((Model){6, 0.03, 0.1, 0.02, 2, 1.1, 200, NORMAL}, 200);
    assert_in_range(outcomes.blamed_alone, 196, 200);
    assert_in_range(outcomes.pairs / 200, 6, 50);
}

TEST(uniform_slowdown_is_caught) {
    Outcomes outcomes =
        simulate((Model){6, 0.03, 0.05, 0.02, EVERY_FUNCTION, 1.1, 200, NORMAL}, 100);
    assert_in_range(outcomes.verdicts[VERDICT_REGRESSION], 98, 100);
}

TEST(faster_function_does_not_make_the_rest_look_slower) {
    for (unsigned functions = 2; functions <= 4; functions++) {
        Outcomes outcomes = simulate((Model){functions, 0.03, 0.05, 0, 0, 0.6, 200, NORMAL}, 100);
        assert_int_equal(outcomes.verdicts[VERDICT_IMPROVEMENT], 100);
    }
}

TEST(change_below_the_threshold_is_no_regression) {
    Outcomes outcomes = simulate((Model){6, 0.02, 0.02, 0, 1, 1.03, 200, NORMAL}, 200);
    assert_in_range(outcomes.verdicts[VERDICT_REGRESSION], 0, 2);
    assert_in_range(outcomes.verdicts[VERDICT_PASS], 190, 200);
}

TEST(intervals_hold_the_truth) {
    Outcomes outcomes = simulate((Model){1, 0.1, 0.05, 0.05, 0, 1, 6, NORMAL}, 1000);
    assert_in_range(outcomes.covered, 930, 985);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cutoffs_agree_with_enumeration),
        cmocka_unit_test(approximate_cutoffs_carry_on_from_the_exact_ones),
        cmocka_unit_test(estimates_agree_with_sorting_every_mean),
        cmocka_unit_test(unchanged_program_passes_soon),
        cmocka_unit_test(false_alarms_are_rarer_than_1_in_1000),
        cmocka_unit_test(few_runs_raise_no_alarm_however_large_the_change),
        cmocka_unit_test(counter_needs_a_steady_growth_beyond_the_threshold),
        cmocka_unit_test(many_functions_raise_no_alarm_and_hide_none),
        cmocka_unit_test(slowed_function_is_blamed_alone_despite_drift),
        cmocka_unit_test(uniform_slowdown_is_caught),
        cmocka_unit_test(faster_function_does_not_make_the_rest_look_slower),
        cmocka_unit_test(change_below_the_threshold_is_no_regression),
        cmocka_unit_test(intervals_hold_the_truth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
