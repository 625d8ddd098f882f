/* Where results go, and how the user asked to see them. */
#ifndef OUTPUT_OUTPUT_H
#define OUTPUT_OUTPUT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef enum { FORMAT_TEXT, FORMAT_JSON, FORMAT_CSV, FORMAT_MARKDOWN, FORMAT_JUNIT } Format;

/* How much to show. By default, text fits a screen or two and the rest is complete. */
typedef struct {
    bool all;            /* --all, or one of the two minimums: no default limit applies */
    bool with_idle;      /* --all itself: no thread is set aside */
    unsigned limit;      /* --limit: rows, or 0 */
    unsigned depth;      /* --depth: levels, or 0 */
    double min_percent;  /* --min-percent, or 0 */
    int64_t min_time_ns; /* --min-time, or 0 */
} Pruning;

/* One of the threads or processes for which --per repeats a view. */
typedef struct {
    const char *kind; /* "thread" or "process" */
    const char *label;
    bool first;
    struct Json *json; /* the document, inside this part's object; NULL in other formats */
} Part;

typedef struct {
    FILE *stream; /* the command line checks it for errors, and never leaves half a file */
    Format format;
    bool colour;
    unsigned width; /* of the terminal, or 0 for no limit */
    bool full_names;
    Pruning pruning;
    const Part *part;  /* or NULL */
    bool *owes_legend; /* set when a numbered name is shown; or NULL */
} Output;

static inline bool output_is_for_people(const Output *output) {
    return output->format == FORMAT_TEXT || output->format == FORMAT_MARKDOWN;
}

/* How many rows of a list to write, given the number that suits a person. */
static inline size_t output_row_limit(const Output *output, size_t readable) {
    if (output->pruning.limit)
        return output->pruning.limit;
    return output_is_for_people(output) && !output->pruning.all ? readable : SIZE_MAX;
}

#endif
