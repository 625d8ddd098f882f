/* Where results go: stdout, a pager, or a file that appears whole or not at all. */
#ifndef CLI_DESTINATION_H
#define CLI_DESTINATION_H

#include <glib.h>

#include "output/output.h"

typedef enum { COLOUR_AUTO, COLOUR_ALWAYS, COLOUR_NEVER } ColourChoice;

/* What the command line says about the output. */
typedef struct {
    char *path; /* NULL or "-" for stdout */
    Format format;
    ColourChoice colour;
    unsigned width; /* 0: the terminal's */
    bool full_names;
    bool no_pager;
    Pruning pruning;
} OutputRequest;

typedef struct Destination Destination;

/* Fills `output`. A pager starts with the first write. Open it after launching any program.
 * `binary` output is refused on a terminal. Only one may be open at a time. */
Destination *destination_open(const OutputRequest *request, bool binary, Output *output,
                              GError **error);

/* Checks that everything was written, puts the file in place, and waits for the pager. A reader
 * that has left, as `head` does, is no error. */
bool destination_commit(Destination *destination, GError **error);

/* Without a commit, this leaves any earlier file as it was. */
void destination_free(Destination *destination);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Destination, destination_free)

/* Fails if the file could plainly not be written: for asking before long work. */
bool destination_check(const OutputRequest *request, GError **error);

/* Whether text that goes to `descriptor` is to have colours. */
bool destination_wants_colour(ColourChoice choice, int descriptor);

/* Fails if the file `output`, which may be NULL, is one of the NULL-terminated `paths`. */
bool destination_spare_inputs(const char *output, const char *const *paths, GError **error);

#endif
