/* What the command line asks for. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "cli/command.h"

typedef enum { PER_NOTHING, PER_THREAD, PER_PROCESS } Per;

typedef struct {
    Invocation invocation;
    bool version;
    bool run;
    bool locks;             /* --locks, which is a view as well as an option for recording */
    unsigned attach;        /* a pid, or 0 */
    const Command *command; /* NULL for a report on traces, which the rest describes */
    const Writer *view;     /* NULL with an export or a command */
    char *function;         /* the view's argument, or NULL */
    char *value_name;       /* what followed the function and a colon, or NULL */
    Per per;
} Arguments;

void arguments_clear(Arguments *arguments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

#endif
