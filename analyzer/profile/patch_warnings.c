#include "profile/patch_warnings.h"

#include <stdlib.h>

#include "base/units.h"

/* Nearly every module has a few functions that cannot be patched: its start-up code, for one. */
enum { NOTABLE_FUNCTIONS = 10, NOTABLE_PERCENT = 10, MOST_WARNINGS = 10 };

static GHashTable *real_paths_with_calls(const Profile *profile) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GHashTable *paths = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    for (guint i = 0; i < profile->functions->len; i++) {
        const FunctionCost *cost = &g_array_index(profile->functions, FunctionCost, i);
        const Module *module = cost->function->module;
        if (!cost->calls || !g_hash_table_add(seen, (void *)module))
            continue;
        char *real = realpath(module->path, NULL);
        g_hash_table_add(paths, real ? real : strdup(module->path));
    }
    return paths;
}

/* NULL if the module is traced well enough, or is not of interest. */
static char *describe_gap(const PatchedModule *module, bool has_calls) {
    const FtPatchRecord *outcome = &module->outcome;
    if (outcome->refusal && outcome->refusal != FT_REFUSED_HOOKS && outcome->is_named)
        return g_strdup_printf("%s was not patched: %s. Its calls are missing, and their time "
                               "counts as their callers'.",
                               module->path, ft_patch_refusal_text(outcome->refusal));
    PatchedModule unasked = *module;
    unasked.outcome.left[FT_LEFT_ALONE_EXCLUDED] = 0;
    uint64_t left = patched_module_left(&unasked);
    uint64_t all = outcome->patched + patched_module_left(module);
    if (!(outcome->is_named || has_calls) || left < NOTABLE_FUNCTIONS ||
        left * 100 <= all * NOTABLE_PERCENT)
        return NULL;
    g_autofree char *reasons = patched_module_reasons(&unasked);
    return g_strdup_printf("%s of the %s functions of %s could not be patched (%s). Their time and "
                           "their callees appear under their callers; --sample names them.",
                           format_count(left).text, format_count(all).text, module->path, reasons);
}

/* Many a program is only a launcher for a library. */
static bool hides_its_work(const Profile *profile) {
    enum { FEW_CALLS = 100, NOTABLE_NS = 10000000 };
    const RunInfo *run = &profile->run;
    return strcmp(run->patch, "1") == 0 && run->traced_by == TRACED_BY_PATCHES && !*run->filters &&
           !run->sample_source && run->events < 2 * FEW_CALLS && run->measured_ns > NOTABLE_NS;
}

void add_patch_warnings(Profile *profile, const Patching *patching, bool is_running) {
    if (!patching->globs->len && !patching->modules.modules->len)
        return;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < patching->globs->len; i++) {
        const char *glob = patching->globs->pdata[i];
        if (!g_hash_table_lookup(patching->matched, glob))
            g_ptr_array_add(warnings,
                            g_strdup_printf("'%s' in FTRACE_PATCH %s no module of the recorded "
                                            "processes. A glob must match a whole file name, as "
                                            "'libz.so*' does, or with a / a whole real path.",
                                            glob, is_running ? "has so far matched" : "matched"));
    }
    if (!is_running && hides_its_work(profile))
        g_ptr_array_add(warnings,
                        g_strdup("Only the executable was patched, and it made few calls. If "
                                 "libraries do the work, --patch='*' traces them; --sample "
                                 "finds the time in those and in inlined code."));
    g_autoptr(GHashTable) called = real_paths_with_calls(profile);
    for (guint i = 0; i < patching->modules.modules->len; i++) {
        const PatchedModule *module = patched_module_at(&patching->modules, i);
        char *gap = describe_gap(module, g_hash_table_contains(called, module->path));
        if (gap)
            g_ptr_array_add(warnings, gap);
    }
    for (guint i = 0; i < MIN(warnings->len, MOST_WARNINGS); i++)
        g_ptr_array_add(profile->warnings, g_strdup(warnings->pdata[i]));
    if (warnings->len > MOST_WARNINGS)
        g_ptr_array_add(profile->warnings,
                        g_strdup_printf("There are %u more gaps like these; --info lists what was "
                                        "patched.",
                                        warnings->len - MOST_WARNINGS));
}
