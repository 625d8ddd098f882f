/* Runs a program under the shim. */
#ifndef CLI_LAUNCH_H
#define CLI_LAUNCH_H

#include <glib.h>
#include <stdbool.h>

#include "cli/watchdog.h"

/* The libftrace.so that belongs to this executable, in the build tree or under any prefix. */
char *launch_find_shim(GError **error);

/* Our environment, set up to record a new run into the file `trace_path`, with the settings
 * of --mode, --sample and the like. */
char **launch_environment(const char *trace_path, GError **error);

/* What a program gets in place of our stdin, stdout and stderr; -1 leaves it ours. */
typedef struct {
    bool no_input;
    int output;
    int errors;
} Streams;

#define OUR_STREAMS ((Streams){false, -1, -1})

/* Starts `argv`, found through PATH. */
bool launch_start(char **argv, char **environment, Streams streams, GPid *pid, GError **error);

/* Waits for the program, and returns its wait status. Meanwhile Ctrl-C reaches the program but does
 * not end us, and a request to terminate is passed on to it. */
int launch_wait(GPid pid);

/* Both in one, with no moment between them in which a signal could end us and orphan the program.
 * `watchdog` may be NULL. */
bool launch_run(char **argv, char **environment, Streams streams, const Watchdog *watchdog,
                int *wait_status, GError **error);

/* The program of the latest launch_wait(). */
GPid launch_last_pid(void);

/* Whether a signal asked us to stop during any launch_wait(). */
bool launch_was_interrupted(void);

/* A wait status as a shell would pass it on: the exit code, or 128 plus the signal. */
int launch_exit_status(int wait_status);

/* "exited with status 3", "was killed by SIGSEGV (Segmentation fault)". */
char *launch_describe_status(int wait_status);

#endif
