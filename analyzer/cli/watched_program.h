/* The program of --run --top: it runs beside us, where plain --run waits for it. */
#ifndef CLI_WATCHED_PROGRAM_H
#define CLI_WATCHED_PROGRAM_H

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *name;
    GPid pid; /* 0 once it has ended */
    int wait_status;
    char *output_path; /* holds what it writes to the terminal, or NULL */
    GHashTable *old_traces;
} WatchedProgram;

/* With `keep_off_terminal`, those of its standard streams that are the terminal are not: it reads
 * nothing, and writes to a file, which can never block it. */
WatchedProgram *watched_program_start(char **argv, bool keep_off_terminal, GError **error);

/* Prints the output that was held back. */
void watched_program_free(WatchedProgram *program);

/* The trace that it has made since the last call, as a list that may be empty. */
char **watched_program_new_traces(WatchedProgram *program);

bool watched_program_is_running(WatchedProgram *program);

/* Sends `signal_number`, unless that is 0, and waits for its end. */
void watched_program_stop(WatchedProgram *program, int signal_number);

#endif
