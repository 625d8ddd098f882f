#include "base/patterns.h"

#include <string.h>

#include "base/text.h"

/* Returns what follows the glob's first element if that matches `letter`, or NULL. */
static const char *match_element(const char *glob, char letter) {
    if (*glob == '[') {
        bool negated = glob[1] == '!' || glob[1] == '^';
        const char *member = glob + 1 + negated;
        const char *end = *member ? strchr(member + 1, ']') : NULL;
        bool found = false;
        for (; end && member < end; member++) {
            char low = *member;
            if (member[1] == '-' && member + 2 < end)
                member += 2;
            found |= low <= letter && letter <= *member;
        }
        if (end)
            return found != negated ? end + 1 : NULL;
    }
    return *glob == '?' || *glob == letter ? glob + 1 : NULL;
}

bool glob_matches(const char *glob, const char *name, size_t length) {
    const char *after_star = NULL;
    size_t star_end = 0;
    for (size_t at = 0; at < length;) {
        if (*glob == '*') {
            after_star = ++glob;
            star_end = at;
        } else if ((glob = match_element(glob, name[at]))) {
            at++;
        } else if (after_star) {
            glob = after_star;
            at = ++star_end;
        } else {
            return false;
        }
    }
    return glob[strspn(glob, "*")] == '\0';
}

Patterns patterns_split(char *list) {
    Patterns patterns = {.globs = list};
    char *out = list;
    const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (strncmp(list, byte_order_mark, strlen(byte_order_mark)) == 0)
        list += strlen(byte_order_mark);
    while (*(list += strspn(list, ", \t\r\n"))) {
        char *end = list + strcspn(list, ",#\r\n");
        size_t length = text_trimmed_length(list, (size_t)(end - list));
        if (*end == '#')
            end += strcspn(end, "\r\n");
        end += *end != '\0';
        if (length > 0) {
            memmove(out, list, length);
            out[length] = '\0';
            out += length + 1;
            patterns.count++;
        }
        list = end;
    }
    return patterns;
}

bool patterns_match_symbol(const Patterns *patterns, const char *symbol) {
    size_t whole = strlen(symbol), stem = strcspn(symbol, ".@");
    const char *glob = patterns->globs;
    for (size_t i = 0; i < patterns->count; i++, glob += strlen(glob) + 1)
        if (glob_matches(glob, symbol, stem) || (stem < whole && glob_matches(glob, symbol, whole)))
            return true;
    return false;
}
