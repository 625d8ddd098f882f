#include "symbols/marks.h"

#include <stdlib.h>

#include "symbols/function.h"
#include "symbols/names.h"

enum { LONGEST_SHOWN_ALIAS = 40 };

typedef struct {
    Function *function;
    GString *text;
    char *mark; /* the one under trial, or NULL */
} Twin;

/* Functions that look alike so far: a part of an array. */
typedef struct {
    Twin *first;
    size_t count;
    GHashTable *shared_modules;
} Twins;

/* What may tell one of them from the others, or NULL. The caller frees it. */
typedef char *Marker(const Function *function, const Twins *twins);

/* ---- Markers ---- */

/* The destructor that `delete` calls has the name of the one that it calls in turn. */
static char *mark_deleting(const Function *function, G_GNUC_UNUSED const Twins *twins) {
    return symbol_variant(function->symbol) == VARIANT_DELETING ? g_strdup("deleting") : NULL;
}

/* A class with virtual bases is built and destroyed by other code when it is itself a base. */
static char *mark_base(const Function *function, G_GNUC_UNUSED const Twins *twins) {
    return symbol_variant(function->symbol) == VARIANT_BASE ? g_strdup("base") : NULL;
}

static char *mark_unit(const Function *function, G_GNUC_UNUSED const Twins *twins) {
    return unit_is_source_file(function->unit) ? g_strdup(function->unit) : NULL;
}

static char *mark_region(const Function *function, G_GNUC_UNUSED const Twins *twins) {
    return function->kind == FUNCTION_LABEL ? g_strdup("region") : NULL;
}

static char *mark_module(const Function *function, const Twins *twins) {
    const char *name = function->module->name;
    if (twins->shared_modules && !g_hash_table_contains(twins->shared_modules, name))
        return NULL;
    return *name == '[' ? g_strndup(name + 1, strcspn(name + 1, "]")) : g_strdup(name);
}

static char *mark_build(const Function *function, G_GNUC_UNUSED const Twins *twins) {
    const Module *module = function->module;
    return *module->build_id ? g_strdup_printf("build %.8s", module->build_id)
                             : g_strdup(module->path);
}

static char *mark_suffix(const Function *function, G_GNUC_UNUSED const Twins *twins) {
    const char *suffix = function->symbol + symbol_plain_length(function->symbol);
    if (function->module->kind != MODULE_BINARY || !*suffix || g_str_has_prefix(suffix, "@@"))
        return function->is_old_version ? g_strdup("old version") : NULL;
    return g_strdup(suffix + 1);
}

/* ---- Applying them ---- */

static int by_identity(const void *left, const void *right) {
    const Function *a = ((const Twin *)left)->function, *b = ((const Twin *)right)->function;
    int order = strcmp(a->symbol, b->symbol);
    order = order ? order : (a->offset > b->offset) - (a->offset < b->offset);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

static int by_mark(const void *left, const void *right) {
    return g_strcmp0(((const Twin *)left)->mark, ((const Twin *)right)->mark);
}

/* A clone is local even when its owner is global, and so has a unit that the owner lacks. */
static bool only_clones_have_a_unit(Twins twins) {
    const char *unit = NULL;
    for (const Twin *twin = twins.first; twin < twins.first + twins.count; twin++) {
        const char *symbol = twin->function->symbol;
        if (!twin->mark)
            continue;
        if (symbol[symbol_stem_length(symbol)] != '.' || (unit && !g_str_equal(unit, twin->mark)))
            return false;
        unit = twin->mark;
    }
    return true;
}

static void tell_apart(Twins twins, Marker *const *markers) {
    if (twins.count < 2)
        return;
    Twin *end = twins.first + twins.count;
    if (!*markers) {
        qsort(twins.first, twins.count, sizeof(Twin), by_identity);
        for (size_t i = 0; i < twins.count && !twins.shared_modules; i++)
            g_string_append_printf(twins.first[i].text, " [#%zu]", i + 1);
        return;
    }
    for (Twin *twin = twins.first; twin < end; twin++) {
        g_free(twin->mark);
        twin->mark = (*markers)(twin->function, &twins);
    }
    qsort(twins.first, twins.count, sizeof(Twin), by_mark);
    if (by_mark(twins.first, end - 1) == 0 ||
        (*markers == mark_unit && only_clones_have_a_unit(twins))) {
        tell_apart(twins, markers + 1);
        return;
    }
    for (Twins equals = twins; equals.first < end; equals.first += equals.count) {
        for (equals.count = 0; equals.first + equals.count < end &&
                               by_mark(equals.first, equals.first + equals.count) == 0;
             equals.count++)
            if (equals.first->mark)
                g_string_append_printf(equals.first[equals.count].text, " [%s]",
                                       equals.first->mark);
        tell_apart(equals, markers + 1);
    }
}

static void append_aliases(GString *text, const Function *function) {
    const char *example = NULL;
    size_t count = 0;
    for (size_t i = 0; i < function->alias_count; i++) {
        const Alias *alias = &function->aliases[i];
        if (alias->kind != ALIAS_OTHER)
            continue;
        count++;
        if (!example && strlen(alias->qualified_name) <= LONGEST_SHOWN_ALIAS &&
            !g_str_equal(alias->qualified_name, function->qualified_name))
            example = alias->qualified_name;
    }
    if (example && count > 1)
        g_string_append_printf(text, " [also %s and %zu more]", example, count - 1);
    else if (example)
        g_string_append_printf(text, " [also %s]", example);
    else if (count > 0)
        g_string_append_printf(text, " [also %zu %s]", count, count > 1 ? "others" : "other");
}

/* Its calls are only those that got past the head of the function, which was split off. */
static const char *part_suffix(const Function *function) {
    const char *dot = function->kind == FUNCTION_TRACED ? strstr(function->symbol, ".part.") : NULL;
    return dot && function->module->kind == MODULE_BINARY ? dot + 1 : NULL;
}

static void mark_group(GArray *group, size_t field, GHashTable *shared_modules,
                       GStringChunk *strings) {
    static Marker *const for_reports[] = {mark_region, mark_deleting, mark_unit,   mark_module,
                                          mark_build,  mark_base,     mark_suffix, NULL};
    static Marker *const for_comparisons[] = {mark_region, mark_deleting, mark_unit, mark_module,
                                              NULL};
    Twins twins = {(Twin *)group->data, group->len, shared_modules};
    tell_apart(twins, shared_modules ? for_comparisons : for_reports);
    for (Twin *twin = twins.first; twin < twins.first + twins.count; twin++) {
        const char **name = G_STRUCT_MEMBER_P(twin->function, field);
        const char *part = shared_modules ? NULL : part_suffix(twin->function);
        if (part && !strstr(twin->text->str, part))
            g_string_append(twin->text, " [part]");
        append_aliases(twin->text, twin->function);
        if (twin->text->len > 0) {
            g_string_prepend(twin->text, *name);
            *name = g_string_chunk_insert_const(strings, twin->text->str);
        }
        g_string_free(twin->text, TRUE);
        g_free(twin->mark);
    }
}

static void mark_names(GPtrArray *functions, size_t field, GHashTable *shared_modules,
                       GStringChunk *strings) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    /* Most names need no mark, and get no group. */
    for (size_t i = 0; i < functions->len; i++) {
        const Function *function = functions->pdata[i];
        char *name = G_STRUCT_MEMBER(char *, function, field);
        if (!g_hash_table_add(seen, name) || function->alias_count || part_suffix(function))
            g_hash_table_insert(groups, name, g_array_new(false, false, sizeof(Twin)));
    }
    for (size_t i = 0; i < functions->len; i++) {
        GArray *group =
            g_hash_table_lookup(groups, G_STRUCT_MEMBER(char *, functions->pdata[i], field));
        if (group)
            g_array_append_vals(group, &(Twin){functions->pdata[i], g_string_new(NULL), NULL}, 1);
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, groups);
    for (GArray *group; g_hash_table_iter_next(&iterator, NULL, (void **)&group);)
        mark_group(group, field, shared_modules, strings);
}

void marks_assign(GPtrArray *functions, GHashTable *shared_modules, GStringChunk *strings) {
    for (size_t i = 0; i < functions->len; i++) {
        Function *function = functions->pdata[i];
        function->long_name = function->name;
    }
    mark_names(functions, offsetof(Function, short_name), shared_modules, strings);
    mark_names(functions, offsetof(Function, long_name), shared_modules, strings);
}
