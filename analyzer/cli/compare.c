/* --compare: runs two commands in turn until it is clear whether the second is slower. */
#include <fcntl.h>
#include <glib/gstdio.h>
#include <math.h>
#include <unistd.h>

#include "base/error.h"
#include "base/units.h"
#include "cli/console.h"
#include "cli/gate.h"
#include "cli/launch.h"
#include "cli/shim_options.h"
#include "compare/experiment.h"
#include "output/option_values.h"

enum { DEFAULT_SECONDS = 60, QUOTED_OUTPUT_BYTES = 1500 };

/* A run counts as hung once it has outlasted all of these: a multiple of --max-time, a multiple of
 * the longest run so far, and a time that even a quick program may need on a stalled machine. */
enum { HUNG_MAX_TIMES = 2, HUNG_LONGEST_RUNS = 10, HUNG_LEAST_SECONDS = 10 };

/* About what it costs to time one call and to read it back. */
#define TRACED_CALL_NS 50.0
/* Summary mode needs this many samples in a run to be about as steady as timing each call. */
#define ENOUGH_SAMPLES 200

static unsigned most_runs = G_MAXUINT;
static int64_t most_ns = DEFAULT_SECONDS * INT64_C(1000000000);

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
    G_OPTION_ENTRY_NULL,
};

typedef struct {
    const Invocation *invocation;
    Symbols *symbols;
    char *folder;
    char *trace_path;
    char *log_path;
    char **environment;
    GTimer *timer;
    double pair_began; /* seconds on the timer, like the next */
    double last_told;
    double longest_run; /* in seconds */
} Bench;

static const Bench *bench_with_files;

static void remove_files(void) {
    const Bench *bench = g_steal_pointer(&bench_with_files);
    if (bench) {
        g_remove(bench->trace_path);
        g_remove(bench->log_path);
        g_rmdir(bench->folder);
    }
}

static void bench_clear(Bench *bench) {
    console_progress(1);
    remove_files();
    g_free(bench->folder);
    g_free(bench->trace_path);
    g_free(bench->log_path);
    g_strfreev(bench->environment);
    g_timer_destroy(bench->timer);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bench, bench_clear)

static bool bench_prepare(Bench *bench, GError **error) {
    bench->folder = g_dir_make_tmp("ftrace-compare-XXXXXX", error);
    if (!bench->folder)
        return false;
    bench->trace_path = g_build_filename(bench->folder, "trace.bin", NULL);
    bench->log_path = g_build_filename(bench->folder, "output", NULL);
    bench_with_files = bench;
    at_quick_exit(remove_files);
    bench->environment = launch_environment(bench->trace_path, error);
    if (bench->environment)
        bench->environment = g_environ_setenv(bench->environment, "FTRACE_SWITCHES", "1", FALSE);
    return bench->environment != NULL;
}

/* ---- One run ---- */

static double most_seconds(void) {
    return (double)most_ns / 1e9;
}

static unsigned seconds_until_hung(const Bench *bench) {
    double seconds = MAX(HUNG_MAX_TIMES * most_seconds(), HUNG_LONGEST_RUNS * bench->longest_run);
    return (unsigned)CLAMP(ceil(seconds), HUNG_LEAST_SECONDS, G_MAXINT);
}

/* The end of what the command printed, introduced for a message. */
static char *quote_output(int log) {
    char text[QUOTED_OUTPUT_BYTES + 1] = "";
    off_t start = MAX(0, lseek(log, 0, SEEK_END) - QUOTED_OUTPUT_BYTES);
    if (pread(log, text, QUOTED_OUTPUT_BYTES, start) <= 0)
        return g_strdup("");
    return g_strdup_printf(" Its output%s:\n%s", start ? " ends" : "", g_strchomp(text));
}

static bool check_run(const Bench *bench, Side side, int wait_status, int log, GError **error) {
    const char *command = bench->invocation->operands[side];
    if (launch_was_interrupted())
        return fail(error, "interrupted before a verdict");
    if (wait_status == 0 && g_file_test(bench->trace_path, G_FILE_TEST_EXISTS))
        return true;
    g_autofree char *output = quote_output(log);
    if (wait_status == 0)
        return fail(error,
                    "the %s command '%s' recorded nothing. %s`ftrace-analyze --check PROGRAM` "
                    "explains why a program is not traced.%s",
                    side_name(side), command,
                    shim_options_value("FTRACE_PATCH")
                        ? "With the same --patch, "
                        : "For a program without hooks, add --patch. ",
                    output);
    g_autofree char *ending = launch_describe_status(wait_status);
    return fail(error, "the %s command '%s' %s.%s", side_name(side), command, ending, output);
}

static bool fail_as_hung(const Bench *bench, Side side, int log, GError **error) {
    g_autofree char *output = quote_output(log);
    return fail(error,
                "the %s command '%s' had not ended after %u s, so it was killed with all that it "
                "started.\nIf it is only slow, raise --max-time. If it hangs, `ftrace-analyze "
                "--run --top --stacks -- PROGRAM` shows where.%s",
                side_name(side), bench->invocation->operands[side], seconds_until_hung(bench),
                output);
}

static bool run_command(Bench *bench, Side side, int log, GError **error) {
    char *argv[] = {"/bin/sh", "-c", bench->invocation->operands[side], NULL};
    Streams streams = {.no_input = true, .output = log, .errors = log};
    Watchdog *watchdog = watchdog_new(seconds_until_hung(bench));
    g_autoptr(GTimer) timer = g_timer_new();
    int wait_status = 0;
    bool started = launch_run(argv, bench->environment, streams, watchdog, &wait_status, error);
    if (watchdog_finish(watchdog))
        return fail_as_hung(bench, side, log, error);
    bench->longest_run = fmax(bench->longest_run, g_timer_elapsed(timer, NULL));
    return started && check_run(bench, side, wait_status, log, error);
}

static bool record(Bench *bench, Side side, GError **error) {
    g_remove(bench->trace_path);
    int log = open(bench->log_path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (log < 0)
        return fail(error, "cannot create %s: %s", bench->log_path, g_strerror(errno));
    bool recorded = run_command(bench, side, log, error);
    close(log);
    return recorded;
}

static bool run_side(void *data, Side side, DigestSet *set, GError **error) {
    Bench *bench = data;
    if (!record(bench, side, error))
        return false;
    const char *paths[] = {bench->trace_path, NULL};
    if (!gate_add_run(bench->invocation, bench->symbols, paths, NULL, set, error)) {
        g_prefix_error(error, "in a run of the %s command: ", side_name(side));
        return false;
    }
    return digest_set_at(set, set->runs->len - 1)->functions->len > 0 ||
           fail(error,
                "the %s command '%s' left no calls to compare: it was paused throughout, or "
                "filters left out every call (does a pattern of --record-focus match nothing?).",
                side_name(side), bench->invocation->operands[side]);
}

/* ---- The experiment ---- */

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

/* Timing each call is the steadier way, unless calls are so dense that it would mostly measure the
 * tracer, and the run is long enough to sample. */
static bool suits_summary(const Digest *run) {
    double running_ns = (double)(run->total_ns - run->preempted_ns + run->hooks_ns);
    return (double)run->calls * TRACED_CALL_NS > running_ns &&
           running_ns > ENOUGH_SAMPLES * (double)run->info.time_period_ns;
}

/* Fills the caches and, unless the user has chosen a mode, finds the one that suits the program. */
static bool warm_up(Bench *bench, DigestSet *const sets[SIDES], GError **error) {
    bool is_chosen = g_environ_getenv(bench->environment, "FTRACE_MODE") != NULL;
    bench->environment = g_environ_setenv(bench->environment, "FTRACE_MODE", "summary", FALSE);
    if (!run_side(bench, BASE, sets[BASE], error) || !run_side(bench, HEAD, sets[HEAD], error))
        return false;
    bool keeps_mode = is_chosen || suits_summary(digest_set_at(sets[BASE], 0)) ||
                      suits_summary(digest_set_at(sets[HEAD], 0));
    if (!keeps_mode)
        bench->environment = g_environ_setenv(bench->environment, "FTRACE_MODE", "trace", TRUE);
    return true;
}

static Comparison *conduct(Bench *bench, const Budget *budget, GError **error) {
    g_autoptr(DigestSet) base = digest_set_new(), head = digest_set_new();
    DigestSet *const warm_ups[SIDES] = {base, head};
    if (!warm_up(bench, warm_ups, error) ||
        !gate_check_hidden(bench->invocation, bench->symbols, error))
        return NULL;
    symbols_name_for_comparison(bench->symbols, base->tree->modules, head->tree->modules);
    bench->pair_began = g_timer_elapsed(bench->timer, NULL);
    if (2 * bench->pair_began <= most_seconds())
        return experiment_conduct(&(Experiment){run_side, may_continue, bench}, budget, error);

    Comparison *comparison = compare_runs(warm_ups, budget, FALSE_ALARM_RISK);
    g_ptr_array_add(comparison->warnings,
                    g_strdup("There was time only for the warm-up runs. Raise --max-time."));
    return comparison;
}

static int run_compare(const Invocation *invocation, GError **error) {
    g_autoptr(Budget) budget =
        gate_prepare(invocation, "--compare 'BASE COMMAND' 'HEAD COMMAND', each in quotes", error);
    if (!budget)
        return EXIT_ERROR;
    g_autoptr(Symbols) symbols = symbols_new((const char *const *)invocation->symbol_directories);
    symbols_name_for_comparison(symbols, NULL, NULL);
    g_auto(Bench) bench = {.invocation = invocation, .symbols = symbols, .timer = g_timer_new()};
    g_autoptr(Comparison) comparison =
        bench_prepare(&bench, error) ? conduct(&bench, budget, error) : NULL;
    console_progress(1);
    return comparison ? gate_conclude(invocation, comparison, error) : EXIT_ERROR;
}

const Command compare_command = {
    .name = "compare",
    .operands = "'COMMAND' 'COMMAND'",
    .summary = "Run two commands in turn, then compare",
    .flags = COMMAND_RECORDS | COMMAND_TAKES_EXPORT | COMMAND_TAKES_VERDICT_FORMATS,
    .options = {gate_options, compare_options},
    .run = run_compare,
};
