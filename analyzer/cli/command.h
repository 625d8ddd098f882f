/* A job other than reporting on traces, such as --diff. Each is defined in its own file, and listed
 * in commands.c. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "calls/selection.h"
#include "cli/destination.h"
#include "output/report.h"

#define DEFAULT_TRACE "trace.bin"

enum { EXIT_FINE = 0, EXIT_FINDING = 1, EXIT_ERROR = 2, EXIT_INCONCLUSIVE = 3 };

/* The part of the command line that means the same to every command. Lists end with NULL. */
typedef struct {
    char **operands; /* the words that are no options; never NULL */
    char *value;     /* of the command's own option, if it takes one */
    char **program;  /* with --run, the command to record; otherwise NULL */
    char **symbol_directories;
    const Writer *export; /* --export, or NULL */
    Selection selection;
    OutputRequest output;
} Invocation;

typedef enum {
    COMMAND_TAKES_RUN = 1 << 0,             /* may be combined with --run */
    COMMAND_RECORDS = 1 << 1,               /* takes --mode, --sample and the like without --run */
    COMMAND_TAKES_EXPORT = 1 << 2,          /* reads Invocation.export */
    COMMAND_TAKES_VERDICT_FORMATS = 1 << 3, /* --format markdown and junit */
} CommandFlags;

enum { COMMAND_OPTION_LISTS = 2 };

typedef struct {
    const char *name;     /* chosen by --NAME */
    const char *value;    /* for --help, if --NAME takes one: "FILE" */
    const char *operands; /* for --help: "BASE HEAD" */
    const char *summary;
    CommandFlags flags;
    /* Its own options, which store into its own file's variables and are refused without it. Two
     * commands may name the same list. No two lists may hold the same option name. */
    const GOptionEntry *options[COMMAND_OPTION_LISTS];
    /* Returns the exit status. If it sets `error`, that is printed, and 0 becomes EXIT_ERROR. */
    int (*run)(const Invocation *invocation, GError **error);
} Command;

/* Ends with NULL. */
extern const Command *const all_commands[];

#endif
