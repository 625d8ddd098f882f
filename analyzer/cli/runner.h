/* Runs the two commands of --compare, one at a time, and says what went wrong with them. */
#ifndef CLI_RUNNER_H
#define CLI_RUNNER_H

#include "compare/comparison.h"

/* There can be only one at a time. */
typedef struct {
    char **commands;
    double most_seconds; /* of the whole comparison */
    char *folder;        /* it goes, with these three, however the analyzer ends */
    char *trace_path;
    char *log_path;
    char *list_path; /* for a list of functions */
    char **environment;
    double longest_run; /* in seconds */
} Runner;

/* The first two fields must be set, and the others zero. */
bool runner_prepare(Runner *runner, GError **error);
void runner_clear(Runner *runner);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Runner, runner_clear)

/* Leaves the run's trace at `trace_path`. */
bool runner_record(Runner *runner, Side side, GError **error);

/* Runs a command as it would run without ftrace. */
bool runner_run_untraced(Runner *runner, Side side, GError **error);

#endif
