/* gcc leaves out every function whose name or file holds a listed text. So a text is of use only if
 * no function that should stay holds it too. */
#include "output/views/gcc_flags.h"

#include <string.h>

#define STANDARD_HEADERS "/include/c++/"

enum { SHORTEST_NAME = 4, MOST_FUNCTIONS = 1000 };

typedef struct {
    GString *text;
    GHashTable *items;
    size_t longest;
} Flag;

static Flag flag_new(const char *start, size_t longest) {
    return (Flag){g_string_new(start), g_hash_table_new(g_str_hash, g_str_equal), longest};
}

/* False if there is no room for it. */
static bool flag_add(Flag *flag, const char *item) {
    if (g_hash_table_contains(flag->items, item))
        return true;
    if (flag->text->len + strlen(",") + strlen(item) > flag->longest)
        return false;
    g_string_append_c(flag->text, g_hash_table_size(flag->items) ? ',' : '=');
    g_string_append(flag->text, item);
    return g_hash_table_add(flag->items, (void *)item);
}

static void flag_finish(Flag flag, GPtrArray *flags) {
    char *text = g_string_free(flag.text, g_hash_table_size(flag.items) == 0);
    if (text)
        g_ptr_array_add(flags, text);
    g_hash_table_unref(flag.items);
}

/* What the library's own binary defines has no file, though its inlined copies are traced. */
static bool is_standard_library(const Function *function) {
    return *function->file ? strstr(function->file, STANDARD_HEADERS) != NULL
                           : g_str_has_prefix(function->qualified_name, "std::");
}

static GPtrArray *functions_that_stay(const Exclusions *exclusions) {
    GPtrArray *staying = g_ptr_array_new();
    for (guint i = 0; i < exclusions->choices->len; i++) {
        const Choice *choice = &g_array_index(exclusions->choices, Choice, i);
        const Function *function = choice->cost->function;
        if (function->kind == FUNCTION_TRACED &&
            (choice->role == ROLE_HOT ||
             (choice->role == ROLE_STRUCTURE && !is_standard_library(function))))
            g_ptr_array_add(staying, (void *)function);
    }
    return staying;
}

static bool is_safe_in_flag(const char *text) {
    return !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_:/.+~-")];
}

/* Where a function of the library has no known file, any of its headers may hold it. */
static bool spares_files(const GPtrArray *staying, const char *text) {
    for (guint i = 0; i < staying->len; i++) {
        const Function *function = staying->pdata[i];
        if (*function->file ? strstr(function->file, text) != NULL : is_standard_library(function))
            return false;
    }
    return true;
}

/* All of the standard library, or else the function's own header, or NULL. */
static const char *file_for_gcc(const Function *function, const GPtrArray *staying) {
    if (!is_standard_library(function))
        return NULL;
    if (spares_files(staying, STANDARD_HEADERS))
        return STANDARD_HEADERS;
    const char *header = strstr(function->file, "/bits/");
    return header && is_safe_in_flag(header) && spares_files(staying, header) ? header : NULL;
}

/* The arguments of gcc's template are part of the name that it matches, but not of ours. */
static const char *name_for_gcc(const Function *function, const GPtrArray *staying) {
    const char *scope = g_strrstr(function->qualified_name, "::");
    bool in_template = !strstr(function->name, function->qualified_name);
    const char *name = scope && in_template ? scope + strlen("::") : function->qualified_name;
    if (strlen(name) < SHORTEST_NAME || !is_safe_in_flag(name))
        return NULL;
    for (guint i = 0; i < staying->len; i++)
        if (strstr(((const Function *)staying->pdata[i])->qualified_name, name))
            return NULL;
    return name;
}

GPtrArray *gcc_flags(const Exclusions *exclusions, size_t longest, uint64_t *covered) {
    g_autoptr(GPtrArray) staying = functions_that_stay(exclusions);
    Flag files = flag_new("-finstrument-functions-exclude-file-list", longest);
    Flag names = flag_new("-finstrument-functions-exclude-function-list", longest);
    for (guint i = 0; i < MIN(exclusions->excluded->len, MOST_FUNCTIONS); i++) {
        const FunctionCost *cost = ((const Choice *)exclusions->excluded->pdata[i])->cost;
        if (cost->function->is_library_call) /* it has no hooks to remove */
            continue;
        const char *file = file_for_gcc(cost->function, staying);
        const char *item = file ? file : name_for_gcc(cost->function, staying);
        if (item && flag_add(file ? &files : &names, item))
            *covered += cost->calls;
    }
    GPtrArray *flags = g_ptr_array_new_with_free_func(g_free);
    flag_finish(files, flags);
    flag_finish(names, flags);
    return flags;
}
