#include "symbols/rust_name.h"

#include <glib.h>

/* The older mangling is that of C++, with a hash as the last scope. */
bool rust_is_symbol(const char *symbol, size_t length) {
    const size_t hash_length = strlen("17h0123456789abcdefE");
    if (!g_str_has_prefix(symbol, "_ZN") || length < hash_length)
        return g_str_has_prefix(symbol, "_R");
    const char *hash = symbol + length - hash_length;
    return g_str_has_prefix(hash, "17h") &&
           hash + 3 + strspn(hash + 3, "0123456789abcdef") == symbol + length - 1 &&
           symbol[length - 1] == 'E';
}

/* The bracket that closes the one at `opening`, or NULL. The > of an arrow is none. */
static const char *closing_bracket(const char *opening) {
    size_t depth = 0;
    for (const char *at = opening; *at; at++) {
        depth += *at == '<';
        if (*at == '>' && at[-1] != '-' && --depth == 0)
            return at;
    }
    return NULL;
}

static bool begins_arguments(const char *name, const char *at) {
    if (g_str_has_prefix(at, "::<"))
        return !g_str_has_prefix(at, "::<impl ");
    return *at == '<' && at > name && (g_ascii_isalnum(at[-1]) || at[-1] == '_');
}

char *rust_name_outline(const char *name) {
    GString *outline = g_string_new(NULL);
    for (const char *at = name; *at; at++) {
        if (!begins_arguments(name, at))
            g_string_append_c(outline, *at);
        else if (!(at = closing_bracket(strchr(at, '<'))))
            break;
    }
    /* Brackets round a type alone say nothing, unlike those of <Type as Trait>. */
    const char *text = outline->str, *end = *text == '<' ? closing_bracket(text) : NULL;
    if (end && g_ascii_isalpha(text[1]) && !memchr(text, ' ', end - text))
        g_string_erase(g_string_erase(outline, end - text, 1), 0, 1);
    return g_string_free(outline, FALSE);
}
