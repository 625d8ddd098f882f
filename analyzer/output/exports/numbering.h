/* Numbers for texts, for the formats that write a text once and then refer to it. */
#ifndef EXPORTS_NUMBERING_H
#define EXPORTS_NUMBERING_H

#include <glib.h>
#include <stdbool.h>

static inline GHashTable *numbering_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* Sets `number`, which counts from 1, and returns whether the text is new. */
static inline bool numbering_add(GHashTable *numbering, const char *text, unsigned *number) {
    *number = GPOINTER_TO_UINT(g_hash_table_lookup(numbering, text));
    if (*number)
        return false;
    *number = g_hash_table_size(numbering) + 1;
    return g_hash_table_insert(numbering, g_strdup(text), GUINT_TO_POINTER(*number));
}

#endif
