/* From the labels that run-time compilers give their code to the names that people know. */
#ifndef SYMBOLS_GENERATED_NAMES_H
#define SYMBOLS_GENERATED_NAMES_H

#include <glib.h>

/* A label of no known form is its own symbol and name. */
typedef struct {
    char *symbol; /* a label that is the same for every compilation of one function */
    char *name;
    char *unit; /* what tells it from its namesakes: its place or its parameters; or "" */
    char *file; /* or "" */
    unsigned line;
} GeneratedName;

GeneratedName generated_name_parse(const char *label);
void generated_name_clear(GeneratedName *name);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GeneratedName, generated_name_clear)

#endif
