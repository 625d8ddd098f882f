#include "base/patterns.h"

#include <string.h>

#include "base/arena.h"
#include "base/cxx_forms.h"
#include "base/demangle.h"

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

static const char *end_of_pattern(const char *at) {
    while (*at && !strchr(",#\r\n", *at)) {
        const char *next = strchr("<({", *at) ? cxx_past_list(at) : cxx_past_word(at);
        at = next && next > at ? next : at + 1;
    }
    return at;
}

bool patterns_split(char *list, Patterns *patterns) {
    return patterns_split_by(list, end_of_pattern, patterns);
}

bool patterns_split_by(char *list, const char *(*end_of_item)(const char *), Patterns *patterns) {
    Patterns split = {.globs = list};
    char *out = list;
    const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (strncmp(list, byte_order_mark, strlen(byte_order_mark)) == 0)
        list += strlen(byte_order_mark);
    while (*(list += strspn(list, ", \t\r\n"))) {
        char *end = list + (end_of_item(list) - list);
        size_t length = text_trimmed_length(list, (size_t)(end - list));
        if (*end == '#')
            end += strcspn(end, "\r\n");
        end += *end != '\0';
        if (length > 0) {
            memmove(out, list, length);
            out[length] = '\0';
            out += length + 1;
            split.count++;
        }
        list = end;
    }
    if (!(split.states = arena_allocate(split.count + 1)))
        return false;
    *patterns = split;
    return true;
}

/* The names of one function, each worked out when a pattern first needs it. */
typedef struct {
    const char *symbol;
    size_t length, stem_length;
    bool is_demangled;
    Demangled demangled;
    Text outline;
} Names;

static bool matches_text(const char *glob, const char *text) {
    return glob_matches(glob, text, strlen(text)) || strcmp(glob, text) == 0; /* operator[] */
}

static void find_names(Names *names) {
    static char outline[4096];
    names->is_demangled = true;
    names->demangled = demangle(names->symbol, false);
    names->outline = TEXT_IN(outline);
    if (names->demangled.is_cxx)
        cxx_add_outline(&names->outline, names->demangled.name);
}

static bool matches_with_return_type(const char *glob, Names *names) {
    const char *whole = demangle(names->symbol, true).name;
    names->is_demangled = false; /* that has taken the place of the other */
    return whole && matches_text(glob, whole);
}

static bool matches_demangled(const char *glob, Names *names) {
    if (glob[0] == '_' && (glob[1] == 'Z' || glob[1] == 'R'))
        return false;
    if (!names->is_demangled)
        find_names(names);
    const char *name = names->demangled.name;
    if (!names->demangled.is_cxx)
        return name && matches_text(glob, name);
    if (matches_text(glob, names->outline.chars))
        return true;
    /* Parameters and template arguments count only for a pattern that speaks of them. */
    return strpbrk(glob, "<( ") &&
           (matches_text(glob, name) || cxx_is_form_of(glob, name) ||
            (strchr(glob, ' ') && strchr(glob, '<') && matches_with_return_type(glob, names)));
}

static bool matches_function(const char *glob, void *data) {
    Names *names = data;
    return glob_matches(glob, names->symbol, names->stem_length) ||
           (names->stem_length < names->length &&
            glob_matches(glob, names->symbol, names->length)) ||
           (names->symbol[0] == '_' && matches_demangled(glob, names));
}

/* No symbol or name has a single colon there. */
static bool matches_module(const char *glob, void *path) {
    const char prefix[] = "module:";
    if (strncmp(glob, prefix, strlen(prefix)) != 0 || glob[strlen(prefix)] == ':')
        return false;
    glob += strlen(prefix);
    glob += strspn(glob, TEXT_BLANKS);
    return matches_text(glob, strchr(glob, '/') ? path : text_file_name(path));
}

void patterns_note_match(const Patterns *patterns, size_t index) {
    if (index < patterns->count && patterns->states[index] == PATTERN_UNMATCHED)
        patterns->states[index] = patterns->states[patterns->count] = PATTERN_NEWLY_MATCHED;
}

static bool match_all(const Patterns *patterns, bool (*matches)(const char *glob, void *subject),
                      void *subject) {
    bool any = false;
    const char *glob = patterns->globs;
    for (size_t i = 0; i < patterns->count; i++, glob += strlen(glob) + 1) {
        bool is_unmatched = patterns->states[i] == PATTERN_UNMATCHED;
        if ((any && !is_unmatched) || !matches(glob, subject))
            continue;
        any = true;
        patterns_note_match(patterns, i);
    }
    return any;
}

bool patterns_match_symbol(const Patterns *patterns, const char *symbol) {
    Names names = {
        .symbol = symbol, .length = strlen(symbol), .stem_length = strcspn(symbol, ".@")};
    return match_all(patterns, matches_function, &names);
}

bool patterns_match_module(const Patterns *patterns, const char *path) {
    return match_all(patterns, matches_module, (void *)path);
}
