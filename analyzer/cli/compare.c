/* --compare: runs two commands in turn until it is clear whether the second is slower. */
#include <unistd.h>

#include "base/error.h"
#include "base/units.h"
#include "cli/console.h"
#include "cli/counter.h"
#include "cli/gate.h"
#include "cli/method.h"
#include "compare/counted.h"
#include "compare/experiment.h"
#include "output/option_values.h"
#include "sources/merge.h"

enum { DEFAULT_SECONDS = 60 };

static unsigned most_runs = G_MAXUINT;
static int64_t most_ns = DEFAULT_SECONDS * INT64_C(1000000000);
static int chosen_event = -1;

static OPTION_CALLBACK(set_counter) {
    return option_choice(option, value, counter_events, &chosen_event, error);
}

static OPTION_CALLBACK(set_runs) {
    return option_number(option, value, &most_runs, error);
}

static OPTION_CALLBACK(set_time) {
    bool is_bare = *value && g_ascii_isdigit(value[strlen(value) - 1]);
    g_autofree char *with_unit = g_strconcat(value, is_bare ? "s" : "", NULL);
    return option_duration(option, with_unit, &most_ns, error);
}

static const GOptionEntry compare_options[] = {
    VALUE_OPTION("runs", "N", set_runs, "--compare: run each at most N times"),
    VALUE_OPTION("max-time", "TIME", set_time, "--compare: time to spend (default 60s)"),
    VALUE_OPTION("counter", "EVENT", set_counter, "--compare: also count instructions, or this"),
    G_OPTION_ENTRY_NULL,
};

typedef struct {
    const Invocation *invocation;
    Runner runner;
    Symbols *symbols;
    /* The warm-up runs have their own: to those, code that they traced is traced for good. */
    Symbols *warm_up_symbols;
    DigestSet *warm_ups[SIDES];
    const DigestSet *sets[SIDES]; /* that are being filled */
    GTimer *timer;
    double pair_began; /* seconds on the timer, like the next */
    double last_told;
} Bench;

static void bench_clear(Bench *bench) {
    console_progress(1);
    runner_clear(&bench->runner);
    for (Side side = BASE; side < SIDES; side++)
        digest_set_free(bench->warm_ups[side]);
    symbols_free(bench->symbols);
    symbols_free(bench->warm_up_symbols);
    g_timer_destroy(bench->timer);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bench, bench_clear)

static double most_seconds(void) {
    return (double)most_ns / 1e9;
}

static bool run_side(void *data, Side side, DigestSet *set, GError **error) {
    Bench *bench = data;
    if (!runner_record(&bench->runner, side, error))
        return false;
    const char *paths[] = {bench->runner.trace_path, NULL};
    Symbols *symbols = set == bench->warm_ups[side] ? bench->warm_up_symbols : bench->symbols;
    if (!gate_add_run(bench->invocation, symbols, paths, NULL, set, error)) {
        g_prefix_error(error, "in a run of the %s command: ", side_name(side));
        return false;
    }
    if (set->census)
        method_mend_warnings(symbols, set);
    bench->sets[side] = set;
    if (set->runs->len == 1 && bench->sets[!side])
        symbols_name_for_comparison(symbols, bench->sets[BASE]->tree->modules,
                                    bench->sets[HEAD]->tree->modules);
    return digest_set_at(set, set->runs->len - 1)->functions->len > 0 ||
           fail(error,
                "the %s command '%s' left no calls to compare: it was paused throughout, or "
                "filters left out every call (does a pattern of --record-focus match nothing?).",
                side_name(side), bench->invocation->operands[side]);
}

static void show_progress(Bench *bench, unsigned pairs, double seconds) {
    enum { SECONDS_BETWEEN_LINES = 10 };
    g_autofree char *label = g_strdup_printf("%u run%s a side", pairs, pairs == 1 ? "" : "s");
    if (isatty(STDERR_FILENO)) {
        console_progress_labelled(label, MAX(seconds / most_seconds(), (double)pairs / most_runs));
    } else if (seconds - bench->last_told >= SECONDS_BETWEEN_LINES) {
        console_message("%s after %.0f s; no verdict yet", label, seconds);
        bench->last_told = seconds;
    }
}

static bool may_continue(void *data, unsigned pairs) {
    Bench *bench = data;
    double seconds = g_timer_elapsed(bench->timer, NULL);
    double pair_seconds = seconds - bench->pair_began;
    bench->pair_began = seconds;
    if (pairs >= most_runs || seconds + pair_seconds > most_seconds())
        return false;
    show_progress(bench, pairs, seconds);
    return true;
}

static Symbols *new_symbols(const Invocation *invocation) {
    Symbols *symbols = symbols_new((const char *const *)invocation->symbol_directories);
    symbols_name_for_comparison(symbols, NULL, NULL);
    return symbols;
}

/* Fills the caches, and shows what the program is like. */
static bool warm_up(Bench *bench, GError **error) {
    for (Side side = BASE; side < SIDES; side++) {
        digest_set_free(bench->warm_ups[side]);
        bench->warm_ups[side] = digest_set_new();
    }
    symbols_free(bench->warm_up_symbols);
    bench->warm_up_symbols = new_symbols(bench->invocation);
    for (Side side = BASE; side < SIDES; side++) {
        if (!run_side(bench, side, bench->warm_ups[side], error))
            return false;
    }
    bench->sets[BASE] = bench->sets[HEAD] = NULL;
    return gate_check_hidden(bench->invocation, bench->warm_up_symbols, error);
}

static bool count_pair(Bench *bench, CounterEvent event, Counted *counted, GError **error) {
    double readings[SIDES] = {0};
    for (Side side = BASE; side < SIDES && !counted->refusal; side++) {
        int counter = counter_open(event, &counted->refusal);
        if (counter < 0)
            return true;
        bool has_run = runner_run_untraced(&bench->runner, side, error);
        readings[side] = counter_finish(counter, &counted->refusal);
        if (!has_run)
            return false;
    }
    if (!counted->refusal)
        counted_add(counted, readings);
    return true;
}

/* In runs of their own, since the tracer's instructions would swamp the program's. One pair is
 * enough unless it shows a growth. */
static bool count_events(Bench *bench, const Budget *budget, Counted *counted, GError **error) {
    CounterEvent event = chosen_event < 0 ? COUNTER_INSTRUCTIONS : (CounterEvent)chosen_event;
    if (event == COUNTER_NONE)
        return true;
    counted->event = counter_events[event];
    if (chosen_event < 0 &&
        digest_set_at(bench->warm_ups[HEAD], 0)->info.traced_by != TRACED_BY_PATCHES) {
        counted->refusal = "the hooks would add to them";
        return true;
    }
    double threshold = budget_limits(budget, NULL, NULL).threshold;
    do {
        if (!count_pair(bench, event, counted, error))
            return false;
    } while (counted_verdict(counted, threshold) == VERDICT_INCONCLUSIVE &&
             counted->runs < most_runs && 2 * g_timer_elapsed(bench->timer, NULL) < most_seconds());
    return true;
}

static Comparison *conduct(Bench *bench, const Budget *budget, GError **error) {
    Method method = method_begin(&bench->runner, budget_needs_every_call(budget) ||
                                                     bench->invocation->selection.focus);
    if (!warm_up(bench, error))
        return NULL;
    double warm_up_seconds = g_timer_elapsed(bench->timer, NULL);
    if ((method_wants_census(&method, &bench->runner, bench->warm_ups) && !warm_up(bench, error)) ||
        !method_choose(&method, &bench->runner, bench->warm_ups, error))
        return NULL;
    if (2 * warm_up_seconds > most_seconds()) {
        Comparison *comparison =
            compare_runs(bench->warm_ups, budget, (Look){FALSE_ALARM_RISK, .is_last = true});
        warnings_add(comparison->warnings,
                     "There was time only for the warm-up runs. Raise --max-time.");
        return comparison;
    }
    Counted counted = {0};
    if (!count_events(bench, budget, &counted, error))
        return NULL;
    g_autoptr(GRand) coin = g_rand_new();
    Experiment experiment = {run_side, may_continue, bench, coin, .counted = &counted};
    for (Side side = BASE; method.samples && side < SIDES; side++)
        experiment.census[side] = bench->warm_ups[side];
    bench->pair_began = g_timer_elapsed(bench->timer, NULL);
    return experiment_conduct(&experiment, budget, error);
}

static int run_compare(const Invocation *invocation, GError **error) {
    g_autoptr(Budget) budget =
        gate_prepare(invocation, "--compare 'BASE COMMAND' 'HEAD COMMAND', each in quotes", error);
    if (!budget)
        return EXIT_ERROR;
    g_auto(Bench) bench = {.invocation = invocation,
                           .runner = {invocation->operands, most_seconds()},
                           .symbols = new_symbols(invocation),
                           .timer = g_timer_new()};
    g_autoptr(Comparison) comparison =
        runner_prepare(&bench.runner, error) ? conduct(&bench, budget, error) : NULL;
    console_progress(1);
    return comparison ? gate_conclude(invocation, comparison, error)
                      : gate_give_up(invocation, *error);
}

const Command compare_command = {
    .name = "compare",
    .operands = "'COMMAND' 'COMMAND'",
    .summary = "Run two commands in turn, then compare",
    .flags = COMMAND_RECORDS | COMMAND_TAKES_EXPORT | COMMAND_TAKES_VERDICT_FORMATS,
    .options = {gate_options, compare_options},
    .run = run_compare,
};
