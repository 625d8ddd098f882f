/* What a view or an export is given, and the row that makes it known to the command line. */
#ifndef OUTPUT_REPORT_H
#define OUTPUT_REPORT_H

#include "output/output.h"
#include "sources/sources.h"

typedef struct {
    Output output;
    Profile *profile;   /* a writer may add warnings, which reach stderr after it returns */
    Profiler *profiler; /* for timelines; NULL with a saved profile */
    Sources *sources;   /* for further selections, whatever the files are */
    Symbols *symbols;
    const Selection *selection;
    const char *argument;   /* the FUNCTION of --callers, --slowest and --lines, or NULL */
    const char *value_name; /* what followed it after a colon, or NULL */
} Report;

typedef enum {
    WRITER_NEEDS_ARGUMENT = 1 << 0,
    WRITER_TAKES_ARGUMENT = 1 << 1, /* an optional one */
    WRITER_NEEDS_TRACE = 1 << 2,
    WRITER_NEEDS_LOCATIONS = 1 << 3,  /* Function.file and .line, even in text */
    WRITER_BINARY = 1 << 4,           /* not for a terminal */
    WRITER_SETS_IDLE_ASIDE = 1 << 5,  /* in text or a picture, unless it is about one function */
    WRITER_TAKES_VALUE_NAME = 1 << 6, /* FUNCTION:NAME */
} WriterFlags;

/* A view (--NAME) or an export (--export NAME). Each is defined in its own file, and listed in
 * views/views.c or exports/exports.c. */
typedef struct {
    const char *name;
    const char *summary; /* for --help */
    WriterFlags flags;
    const GOptionEntry *options; /* those that only this writer reads, or NULL */
    bool (*write)(Report *report, GError **error);
} Writer;

/* Both end with NULL. */
extern const Writer *const all_views[];
extern const Writer *const all_exports[];

#endif
