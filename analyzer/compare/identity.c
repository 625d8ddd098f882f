#include "compare/identity.h"

#include "compare/numbered.h"

/* What decides how much besides its name it takes to tell a function from the others. */
typedef struct {
    GPtrArray *functions[SIDES];
    GHashTable *shared_names;  /* that two functions of one run have */
    GHashTable *places[SIDES]; /* the names of source files and modules */
} Survey;

static const char *unit_name(const Function *function) {
    const char *slash = strrchr(function->unit, '/');
    return slash ? slash + 1 : function->unit;
}

static void survey_side(Survey *survey, Side side, const DigestSet *set) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint run = 0; run < set->runs->len; run++) {
        const GArray *costs = digest_set_at(set, run)->functions;
        g_hash_table_remove_all(names);
        for (guint i = 0; i < costs->len; i++) {
            const Function *function = g_array_index(costs, FunctionCost, i).function;
            if (!g_hash_table_add(names, (void *)function->name))
                g_hash_table_add(survey->shared_names, (void *)function->name);
            if (!g_hash_table_add(seen, (void *)function))
                continue;
            g_ptr_array_add(survey->functions[side], (void *)function);
            g_hash_table_add(survey->places[side], (void *)unit_name(function));
            g_hash_table_add(survey->places[side], (void *)function->module->name);
        }
    }
}

/* A file that only one side has may have been renamed, and so must not keep functions apart. */
static const char *if_on_both_sides(const Survey *survey, const char *place) {
    bool on_both = g_hash_table_contains(survey->places[BASE], place) &&
                   g_hash_table_contains(survey->places[HEAD], place);
    return on_both ? place : "";
}

static char *identity(const Survey *survey, const Function *function) {
    /* An address stands for the same code only within one build. */
    if (function->nameless)
        return g_strdup_printf("%" G_GINT64_MODIFIER "x\n%s", function->offset,
                               *function->module->build_id ? function->module->build_id
                                                           : function->module->path);
    if (!g_hash_table_contains(survey->shared_names, function->name) &&
        !name_is_numbered(function->name))
        return g_strdup(function->name);
    return g_strdup_printf("%s\n%s\n%s", function->name,
                           if_on_both_sides(survey, unit_name(function)),
                           if_on_both_sides(survey, function->module->name));
}

static void weigh_numbered(Numbered *numbered, const Survey *survey, Side side,
                           const DigestSet *set) {
    g_autoptr(GHashTable) keys = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < survey->functions[side]->len; i++) {
        const Function *function = survey->functions[side]->pdata[i];
        if (!name_is_numbered(function->name))
            continue;
        char *key = identity(survey, function);
        numbered_add(numbered, side, key, 0, 0);
        g_hash_table_insert(keys, (void *)function, key);
    }
    for (guint run = 0; g_hash_table_size(keys) && run < set->runs->len; run++) {
        const GArray *costs = digest_set_at(set, run)->functions;
        for (guint i = 0; i < costs->len; i++) {
            const FunctionCost *cost = &g_array_index(costs, FunctionCost, i);
            const char *key = g_hash_table_lookup(keys, cost->function);
            if (key)
                numbered_add(numbered, side, key, (double)cost->calls / set->runs->len,
                             (double)(cost->total_ns - cost->preempted_ns) / set->runs->len);
        }
    }
}

void identify_functions(DigestSet *const sets[SIDES], IdentityFunc visit, void *data) {
    Survey survey = {.shared_names = g_hash_table_new(g_str_hash, g_str_equal)};
    for (Side side = BASE; side < SIDES; side++) {
        survey.functions[side] = g_ptr_array_new();
        survey.places[side] = g_hash_table_new(g_str_hash, g_str_equal);
        if (sets[side]->census)
            survey_side(&survey, side, sets[side]->census);
        survey_side(&survey, side, sets[side]);
    }
    g_autoptr(Numbered) numbered = numbered_new();
    for (Side side = BASE; side < SIDES; side++)
        weigh_numbered(numbered, &survey, side, digest_set_calls(sets[side]));
    /* Within one binary a number means one thing. */
    g_autoptr(GHashTable) base_modules = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (Side side = BASE; side < SIDES; side++) {
        for (guint i = 0; i < survey.functions[side]->len; i++) {
            const Function *function = survey.functions[side]->pdata[i];
            char *key = identity(&survey, function);
            if (side == BASE) {
                g_hash_table_add(base_modules, (void *)function->module);
            } else if (!g_hash_table_contains(base_modules, function->module) &&
                       name_is_numbered(function->name)) {
                g_autofree char *own_key = key;
                key = g_strdup(numbered_base_key(numbered, own_key));
            }
            void *number = NULL;
            if (!g_hash_table_lookup_extended(known, key, NULL, &number))
                number = GUINT_TO_POINTER(g_hash_table_size(known));
            g_hash_table_insert(known, key, number);
            visit(data, side, function, GPOINTER_TO_UINT(number));
        }
    }
    for (Side side = BASE; side < SIDES; side++) {
        g_ptr_array_unref(survey.functions[side]);
        g_hash_table_unref(survey.places[side]);
    }
    g_hash_table_unref(survey.shared_names);
}
