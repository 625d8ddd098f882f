/* The text of the source files that debug information names. */
#ifndef OUTPUT_SOURCE_FILE_H
#define OUTPUT_SOURCE_FILE_H

#include <glib.h>

#include "symbols/function.h"

/* --source-map, for the `options` of every Writer that shows source. */
extern const GOptionEntry source_file_options[];

typedef struct {
    char *path;   /* where it was found, after --source-map */
    char **lines; /* without line ends and with tabs expanded; not yet safe for a terminal */
    uint32_t line_count;
    bool is_newer; /* than the binary, so that its lines may have moved */
} SourceFile;

/* Reads `file`, which was compiled into `module`. The error says how to go on. */
SourceFile *source_file_read(const char *file, const Module *module, GError **error);
void source_file_free(SourceFile *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceFile, source_file_free)

/* The text of a line, counted from 1; "" if there is no such line or `source` is NULL. */
const char *source_file_line(const SourceFile *source, uint32_t line);

#endif
