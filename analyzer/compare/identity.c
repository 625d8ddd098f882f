#include "compare/identity.h"

/* What decides how much besides its name it takes to tell a function from the others. */
typedef struct {
    GPtrArray *functions[SIDES];
    GHashTable *shared_names;  /* that two functions of one run have */
    GHashTable *places[SIDES]; /* the names of source files and modules */
} Census;

static const char *unit_name(const Function *function) {
    const char *slash = strrchr(function->unit, '/');
    return slash ? slash + 1 : function->unit;
}

static void survey_side(Census *census, Side side, const DigestSet *set) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint run = 0; run < set->runs->len; run++) {
        const GArray *costs = digest_set_at(set, run)->functions;
        g_hash_table_remove_all(names);
        for (guint i = 0; i < costs->len; i++) {
            const Function *function = g_array_index(costs, FunctionCost, i).function;
            if (!g_hash_table_add(names, (void *)function->name))
                g_hash_table_add(census->shared_names, (void *)function->name);
            if (!g_hash_table_add(seen, (void *)function))
                continue;
            g_ptr_array_add(census->functions[side], (void *)function);
            g_hash_table_add(census->places[side], (void *)unit_name(function));
            g_hash_table_add(census->places[side], (void *)function->module->name);
        }
    }
}

/* A file that only one side has may have been renamed, and so must not keep functions apart. */
static const char *if_on_both_sides(const Census *census, const char *place) {
    bool on_both = g_hash_table_contains(census->places[BASE], place) &&
                   g_hash_table_contains(census->places[HEAD], place);
    return on_both ? place : "";
}

static char *identity(const Census *census, const Function *function) {
    /* An address stands for the same code only within one build. */
    if (function->nameless)
        return g_strdup_printf("%" G_GINT64_MODIFIER "x\n%s", function->offset,
                               *function->module->build_id ? function->module->build_id
                                                           : function->module->path);
    if (!g_hash_table_contains(census->shared_names, function->name))
        return g_strdup(function->name);
    return g_strdup_printf("%s\n%s\n%s", function->name,
                           if_on_both_sides(census, unit_name(function)),
                           if_on_both_sides(census, function->module->name));
}

void identify_functions(DigestSet *const sets[SIDES], IdentityFunc visit, void *data) {
    Census census = {.shared_names = g_hash_table_new(g_str_hash, g_str_equal)};
    for (Side side = BASE; side < SIDES; side++) {
        census.functions[side] = g_ptr_array_new();
        census.places[side] = g_hash_table_new(g_str_hash, g_str_equal);
        survey_side(&census, side, sets[side]);
    }
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (Side side = BASE; side < SIDES; side++) {
        for (guint i = 0; i < census.functions[side]->len; i++) {
            const Function *function = census.functions[side]->pdata[i];
            char *key = identity(&census, function);
            void *number = NULL;
            if (!g_hash_table_lookup_extended(known, key, NULL, &number))
                number = GUINT_TO_POINTER(g_hash_table_size(known));
            g_hash_table_insert(known, key, number);
            visit(data, side, function, GPOINTER_TO_UINT(number));
        }
    }
    for (Side side = BASE; side < SIDES; side++) {
        g_ptr_array_unref(census.functions[side]);
        g_hash_table_unref(census.places[side]);
    }
    g_hash_table_unref(census.shared_names);
}
