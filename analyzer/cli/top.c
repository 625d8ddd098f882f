/* --top: follows a trace while it is written, on a screen or as snapshots. */
#include <signal.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/check.h"
#include "cli/console.h"
#include "cli/launch.h"
#include "cli/live_trace.h"
#include "cli/watched_program.h"
#include "output/option_values.h"
#include "output/top/browser.h"
#include "output/top/snapshot.h"

enum { NS_PER_US = 1000, US_PER_MS = 1000, SHORTEST_INTERVAL_NS = 10000000, GLANCE_US = 50000 };

static unsigned count_option;
static int64_t interval_ns = 1000000000;
static gboolean since_start_option, stacks_option;

static OPTION_CALLBACK(set_count) {
    return option_number(option, value, &count_option, error);
}

static OPTION_CALLBACK(set_interval) {
    return option_duration(option, value, &interval_ns, error) &&
           (interval_ns >= SHORTEST_INTERVAL_NS || fail(error, "--interval must be at least 10ms"));
}

static const GOptionEntry options[] = {
    VALUE_OPTION("count", "N", set_count, "--top: print N snapshots, with no screen"),
    VALUE_OPTION("interval", "TIME", set_interval, "--top: between refreshes (default 1s)"),
    {"since-start", 0, 0, G_OPTION_ARG_NONE, &since_start_option,
     "--top: sum the whole run, not each interval", NULL},
    {"stacks", 0, 0, G_OPTION_ARG_NONE, &stacks_option, "--top: show each thread's stack", NULL},
    G_OPTION_ENTRY_NULL,
};

/* ---- Being told to stop ---- */

static volatile sig_atomic_t stop_requested, program_was_signalled;

static void request_stop(int signal_number, siginfo_t *info, G_GNUC_UNUSED void *context) {
    stop_requested = true;
    /* What is typed on the terminal reaches the whole process group. */
    program_was_signalled = info->si_code == SI_KERNEL && signal_number != SIGHUP;
}

static void catch_stop_signals(void) {
    static const int signals[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};
    const struct sigaction handler = {.sa_sigaction = request_stop, .sa_flags = SA_SIGINFO};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        if (signal(signals[i], SIG_IGN) != SIG_IGN)
            sigaction(signals[i], &handler, NULL);
}

/* ---- Following ---- */

typedef struct {
    Page page;
    Monitor *monitor;
    WatchedProgram *program; /* with --run */
    char *ending;            /* how that ended, once it has */
    bool was_live;
    int64_t next_reading_us;
} Watch;

static void describe_state(Watch *watch, bool program_runs) {
    bool live = program_runs || watch->monitor->running;
    /* When a program ends, its whole run is of more use than its last moments. */
    watch->page.since_start |= !live && (watch->page.live || !watch->was_live);
    watch->page.live = live;
    watch->was_live |= live;
    if (watch->page.live) {
        watch->page.state = "running";
    } else if (watch->program) {
        g_free(watch->ending);
        watch->page.state = watch->ending = launch_describe_status(watch->program->wait_status);
    } else {
        watch->page.state = watch->was_live ? "ended" : "finished";
    }
}

static void schedule_reading(Watch *watch) {
    watch->next_reading_us = g_get_monotonic_time() + interval_ns / NS_PER_US;
}

static bool take_reading(Watch *watch, GError **error) {
    /* Asked first, so that the reading after its end has all that it wrote. */
    bool program_runs = watch->program && watched_program_is_running(watch->program);
    if (!monitor_is_open(watch->monitor)) {
        g_auto(GStrv) paths = watched_program_new_traces(watch->program);
        if (*paths && !monitor_open(watch->monitor, (const char *const *)paths, NULL, error))
            return false;
    }
    schedule_reading(watch);
    if (monitor_is_open(watch->monitor) && !monitor_read(watch->monitor, error))
        return false;
    describe_state(watch, program_runs);
    return true;
}

/* Short enough to notice the end of a program that we started. 0 when the reading is due. */
static int64_t time_to_wait_us(Watch *watch) {
    if (watch->program && watch->program->pid && !watched_program_is_running(watch->program))
        watch->next_reading_us = 0;
    return CLAMP(watch->next_reading_us - g_get_monotonic_time(), 0, GLANCE_US);
}

static bool has_nothing_to_show(const Watch *watch) {
    return !watch->page.live && !monitor_is_open(watch->monitor);
}

/* ---- Snapshots ---- */

/* The last one, when the program has ended, covers its whole run. */
static bool print_snapshots(Watch *watch, GError **error) {
    FILE *stream = watch->page.output->stream;
    for (unsigned number = 1; !count_option || number <= count_option;) {
        for (int64_t wait_us;
             watch->page.live && !stop_requested && (wait_us = time_to_wait_us(watch));)
            usleep(wait_us);
        if (stop_requested)
            break;
        if (watch->page.live && !take_reading(watch, error))
            return false;
        if (monitor_is_open(watch->monitor) || count_option) {
            monitor_publish(watch->monitor);
            if (!has_nothing_to_show(watch))
                snapshot_write(&watch->page, number++, stacks_option);
        }
        if (!watch->page.live || fflush(stream) != 0)
            break;
    }
    return true;
}

static bool write_snapshots(Watch *watch, const OutputRequest *wanted, GError **error) {
    OutputRequest request = *wanted;
    request.no_pager = true;
    Output output;
    g_autoptr(Destination) destination = destination_open(&request, false, &output, error);
    if (!destination)
        return false;
    catch_stop_signals();
    watch->page.output = &output;
    return print_snapshots(watch, error) && destination_commit(destination, error);
}

/* ---- The screen ---- */

/* A script may pause between two of its programs, so a trace that was live is still looked at. */
static bool keeps_reading(const Watch *watch) {
    return watch->program ? watch->page.live : watch->was_live;
}

/* Returns the key that was pressed before the next reading was due, if any. */
static Input wait_for_input(Watch *watch, Screen *screen) {
    unsigned width = screen_width(), height = screen_height();
    for (;;) {
        int64_t wait_us = keeps_reading(watch) ? time_to_wait_us(watch) : GLANCE_US;
        Input input = screen_input(screen, (int)((wait_us + US_PER_MS - 1) / US_PER_MS));
        if (input || !wait_us || stop_requested || width != screen_width() ||
            height != screen_height())
            return input;
    }
}

static bool browse(Watch *watch, Screen *screen, GError **error) {
    g_autoptr(Browser) browser = browser_new(&watch->page);
    bool has_news = false;
    while (!stop_requested && !has_nothing_to_show(watch)) {
        if (has_news && !browser_is_paused(browser)) {
            monitor_publish(watch->monitor);
            has_news = false;
        }
        browser_draw(browser, watch->program && watch->program->pid ? "end it and quit" : "quit");
        Input input = wait_for_input(watch, screen);
        if (!browser_press(browser, input))
            break;
        if (input || !keeps_reading(watch) || time_to_wait_us(watch) > 0)
            continue;
        if (!take_reading(watch, error))
            return false;
        has_news = true;
    }
    return true;
}

static bool show_screen(Watch *watch, const OutputRequest *request, GError **error) {
    Page *page = &watch->page;
    page->output = &(Output){.full_names = request->full_names, .pruning = request->pruning};
    page->program_output = watch->program ? watch->program->output_path : NULL;
    page->kind = stacks_option ? PAGE_STACKS : watch->page.live ? PAGE_FUNCTIONS : PAGE_TREE;
    console_allow_progress(false);
    catch_stop_signals();
    Screen *screen = screen_open(destination_wants_colour(request->colour, STDOUT_FILENO));
    bool fine = browse(watch, screen, error);
    screen_close(screen);
    return fine;
}

/* ---- The command ---- */

static bool check_invocation(const Invocation *invocation, GError **error) {
    if (selection_has_window(&invocation->selection))
        return fail(error, "--from and --to do not go with --top. Use them with --flat or --tree.");
    if (stacks_option && invocation->output.format == FORMAT_CSV)
        return fail(error, "--stacks needs --format text or json");
    return true;
}

/* What a trace holds already is no part of the first interval. */
static bool attach(Watch *watch, const Invocation *invocation, GError **error) {
    g_autofree char *found = live_trace_pid() ? live_trace_of_pid(invocation, error) : NULL;
    if (live_trace_pid() && !found)
        return false;
    const char *const one_path[] = {found ? found : DEFAULT_TRACE, NULL};
    const char *const *paths =
        *invocation->operands ? (const char *const *)invocation->operands : one_path;
    if (!monitor_open(watch->monitor, paths, console_progress, error) ||
        !take_reading(watch, error))
        return false;
    monitor_publish(watch->monitor);
    return true;
}

static bool launch(Watch *watch, char **argv, bool on_screen, GError **error) {
    watch->program = watched_program_start(argv, on_screen, error);
    schedule_reading(watch);
    describe_state(watch, true);
    return watch->program != NULL;
}

/* Returns the program's exit status; 0 if it ended only because we were leaving. */
static int finish_program(Watch *watch) {
    WatchedProgram *program = watch->program;
    const char *name = program->name;
    bool cut_short = watched_program_is_running(program) && !program_was_signalled;
    if (cut_short)
        console_message("%s was still running, and is sent SIGTERM", name);
    watched_program_stop(program, cut_short ? SIGTERM : 0);
    int status = cut_short ? EXIT_FINE : launch_exit_status(program->wait_status);
    g_autofree char *ending = launch_describe_status(program->wait_status);
    watched_program_free(program);
    if (status != EXIT_FINE)
        console_message("%s %s", name, ending);
    return status;
}

static int follow(Watch *watch, const Invocation *invocation, GError **error) {
    const OutputRequest *request = &invocation->output;
    bool on_screen =
        !count_option && !request->path && request->format == FORMAT_TEXT && screen_is_possible();
    if (invocation->program ? !launch(watch, invocation->program, on_screen, error)
                            : !attach(watch, invocation, error))
        return EXIT_ERROR;
    bool fine =
        on_screen ? show_screen(watch, request, error) : write_snapshots(watch, request, error);
    int status = watch->program ? finish_program(watch) : EXIT_FINE;
    if (fine && has_nothing_to_show(watch)) {
        check_explain_empty_run(invocation);
        return status != EXIT_FINE ? status : EXIT_FINDING;
    }
    console_warnings(watch->monitor->warnings);
    return status;
}

static int run_top(const Invocation *invocation, GError **error) {
    if (!check_invocation(invocation, error))
        return EXIT_ERROR;
    g_autofree char *pid = g_strdup_printf("%u", live_trace_pid());
    char *only_pid[] = {pid, NULL};
    Selection selection = invocation->selection;
    if (live_trace_pid() && !selection.processes)
        selection.processes = only_pid;

    g_autoptr(Symbols) symbols = symbols_new((const char *const *)invocation->symbol_directories);
    g_autoptr(Monitor) monitor = monitor_new(&selection, symbols);
    Watch watch = {.page = {.monitor = monitor,
                            .since_start = since_start_option,
                            .with_idle = invocation->output.pruning.with_idle ||
                                         invocation->output.format != FORMAT_TEXT,
                            .search = ""},
                   .monitor = monitor};
    int status = follow(&watch, invocation, error);
    g_free(watch.ending);
    return status;
}

const Command top_command = {
    .name = "top",
    .operands = "[TRACE | --pid PID | --run -- PROGRAM]",
    .summary = "Watch a running program, or browse a finished trace",
    .flags = COMMAND_TAKES_RUN,
    .options = {options, live_trace_options},
    .run = run_top,
};
