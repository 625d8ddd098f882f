#include "calls/function_match.h"

#include <fnmatch.h>
#include <string.h>

#include "base/error.h"

enum { MAX_SUGGESTIONS = 3, MAX_COMPARED_LENGTH = 64 };

bool text_matches(const char *text, const char *pattern) {
    return strcmp(text, pattern) == 0 || fnmatch(pattern, text, 0) == 0;
}

static bool names_match(const char *symbol, const char *name, const char *qualified_name,
                        const char *pattern) {
    /* A full name may start with a return type, which std::* must not match. */
    return text_matches(qualified_name, pattern) || text_matches(symbol, pattern) ||
           (strpbrk(pattern, "<([ ") && text_matches(name, pattern));
}

/* The pattern may do without the signs of omitted arguments. */
static bool short_name_matches(const char *name, const char *pattern) {
    if (text_matches(name, pattern))
        return true;
    if (!strstr(name, OMITTED_ARGUMENTS ">"))
        return false;
    g_autoptr(GString) bare = g_string_new(name);
    g_string_replace(bare, OMITTED_ARGUMENTS ">", ">", 0);
    return text_matches(bare->str, pattern);
}

bool function_matches(const Function *function, const char *pattern) {
    if (names_match(function->symbol, function->name, function->qualified_name, pattern))
        return true;
    for (size_t i = 0; i < function->alias_count; i++) {
        const Alias *alias = &function->aliases[i];
        if (names_match(alias->symbol, alias->name, alias->qualified_name, pattern))
            return true;
    }
    if (strcmp(function->short_name, pattern) == 0)
        return true;
    return strpbrk(pattern, "<([ ") && (short_name_matches(function->short_name, pattern) ||
                                        strcmp(function->long_name, pattern) == 0);
}

static bool same_letter(char a, char b) {
    return g_ascii_tolower(a) == g_ascii_tolower(b);
}

/* The fewest edits that make `word` appear somewhere in `name`, whatever the letter case. Swapping
 * two neighbours is one edit. */
static size_t edits_to_contain(const char *name, const char *word) {
    size_t length = MIN(strlen(word), MAX_COMPARED_LENGTH);
    size_t rows[3][MAX_COMPARED_LENGTH + 1] = {0};
    for (size_t i = 0; i <= length; i++)
        rows[0][i] = i;
    size_t fewest = length;
    for (size_t at = 0; name[at]; at++) {
        const size_t *older = rows[(at + 2) % 3], *old = rows[at % 3];
        size_t *edits = rows[(at + 1) % 3];
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = old[i - 1] + !same_letter(name[at], word[i - 1]);
            edits[i] = MIN(old[i], edits[i - 1]) + 1;
            edits[i] = MIN(edits[i], replaced);
            if (at > 0 && i > 1 && same_letter(name[at], word[i - 2]) &&
                same_letter(name[at - 1], word[i - 1]))
                edits[i] = MIN(edits[i], older[i - 2] + 1);
        }
        fewest = MIN(fewest, edits[length]);
    }
    return fewest;
}

typedef struct {
    const char *name;
    size_t edits;
} Suggestion;

static int compare_suggestions(const void *left, const void *right) {
    const Suggestion *a = left, *b = right;
    if (a->edits != b->edits)
        return a->edits < b->edits ? -1 : 1;
    if (strlen(a->name) != strlen(b->name))
        return strlen(a->name) < strlen(b->name) ? -1 : 1;
    return strcmp(a->name, b->name);
}

bool fail_unmatched(GError **error, const char *what, const char *pattern, const GPtrArray *names) {
    g_autoptr(GString) word = g_string_new(pattern);
    g_string_replace(word, "*", "", 0);
    g_autoptr(GArray) near = g_array_new(false, false, sizeof(Suggestion));
    for (guint i = 0; i < names->len; i++) {
        Suggestion suggestion = {names->pdata[i], edits_to_contain(names->pdata[i], word->str)};
        if (names->len <= MAX_SUGGESTIONS || suggestion.edits <= (word->len + 1) / 3)
            g_array_append_val(near, suggestion);
    }
    g_array_sort(near, compare_suggestions);

    g_autoptr(GString) advice = g_string_new(NULL);
    const char *previous = NULL;
    for (guint i = 0, shown = 0; i < near->len && shown < MAX_SUGGESTIONS; i++) {
        const char *name = g_array_index(near, Suggestion, i).name;
        if (g_strcmp0(name, previous) != 0)
            g_string_append_printf(advice, "%s'%s'", shown++ ? " or " : "did you mean ", name);
        previous = name;
    }
    g_string_append(advice,
                    previous ? "?" : "a pattern must match a whole name, and * is any text");
    g_strdelimit(advice->str, "\n", ' '); /* a name must not add a line */
    return fail(error, "no %s matches '%s'; %s", what, pattern, advice->str);
}

char *function_complete_tail(const Function *function, const char *tail) {
    const char *name = function->qualified_name;
    for (const char *end = name; (end = strstr(end, "::"));) {
        end += strlen("::");
        g_autofree char *whole = g_strdup_printf("%.*s%s", (int)(end - name), name, tail);
        if (function_matches(function, whole))
            return g_steal_pointer(&whole);
    }
    return NULL;
}

static int compare_texts(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* The patterns that it may stand for, sorted: itself alone, if it matches as it is. */
static GPtrArray *list_completions(const GPtrArray *functions, const char *pattern) {
    GPtrArray *completions = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < functions->len && !completions->len; i++)
        if (function_matches(functions->pdata[i], pattern))
            g_ptr_array_add(completions, g_strdup(pattern));
    if (completions->len)
        return completions;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < functions->len; i++) {
        g_autofree char *whole = function_complete_tail(functions->pdata[i], pattern);
        if (whole && !g_hash_table_contains(seen, whole)) {
            g_hash_table_add(seen, whole);
            g_ptr_array_add(completions, g_steal_pointer(&whole));
        }
    }
    g_ptr_array_sort(completions, compare_texts);
    return completions;
}

char *function_pattern_complete(const GPtrArray *functions, const char *pattern) {
    g_autoptr(GPtrArray) completions = list_completions(functions, pattern);
    return g_strdup(completions->len == 1 ? completions->pdata[0] : pattern);
}

static void fail_ambiguous(GError **error, const char *pattern, const GPtrArray *completions) {
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < MIN(completions->len, MAX_SUGGESTIONS); i++)
        g_string_append_printf(list, "%s'%s'", i ? " or " : "", (char *)completions->pdata[i]);
    if (completions->len > MAX_SUGGESTIONS)
        g_string_append_printf(list, " or %u more", completions->len - MAX_SUGGESTIONS);
    g_strdelimit(list->str, "\n", ' ');
    fail(error, "'%s' may mean %s. Give more of the name, or '*::%s' for all.", pattern, list->str,
         pattern);
}

bool function_pattern_is_ambiguous(const GPtrArray *functions, const char *pattern) {
    g_autoptr(GPtrArray) completions = list_completions(functions, pattern);
    return completions->len > 1;
}

GPtrArray *functions_matching(const GPtrArray *functions, const char *pattern, GError **error) {
    g_autoptr(GPtrArray) completions = list_completions(functions, pattern);
    if (completions->len > 1) {
        fail_ambiguous(error, pattern, completions);
        return NULL;
    }
    if (completions->len) {
        GPtrArray *found = g_ptr_array_new();
        for (guint i = 0; i < functions->len; i++)
            if (function_matches(functions->pdata[i], completions->pdata[0]))
                g_ptr_array_add(found, functions->pdata[i]);
        return found;
    }

    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < functions->len; i++) {
        const Function *function = functions->pdata[i];
        g_ptr_array_add(names, (void *)function->qualified_name);
    }
    fail_unmatched(error, "function", pattern, names);
    return NULL;
}
