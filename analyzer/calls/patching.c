#include "calls/patching.h"

#include "base/units.h"

const LeftAloneReason left_alone_reasons[FT_LEFT_ALONE_COUNT] = {
    [FT_LEFT_ALONE_EXCLUDED] = {"excluded", "excluded"},
    [FT_LEFT_ALONE_NO_UNWIND_ENTRY] = {"no_unwind_entry", "without an unwind entry"},
    [FT_LEFT_ALONE_TOO_SHORT] = {"too_short", "too short for a jump"},
    [FT_LEFT_ALONE_BRANCH_TARGET] = {"branch_target", "with a branch into the first bytes"},
    [FT_LEFT_ALONE_UNMOVABLE] = {"unmovable", "with a start that cannot be moved"},
    [FT_LEFT_ALONE_UNDECODABLE] = {"undecodable", "with data or unknown instructions"},
    [FT_LEFT_ALONE_BREAKPOINT] = {"breakpoint", "with a breakpoint"},
    [FT_LEFT_ALONE_READS_RETURN] = {"reads_return", "reading the return address"},
    [FT_LEFT_ALONE_CONVENTION] = {"convention", "not called or left in the usual way"},
};

const char *patch_refusal_key(uint32_t refusal) {
    static const char *const keys[FT_REFUSED_COUNT] = {
        [FT_REFUSED_HOOKS] = "hooks",
        [FT_REFUSED_GO] = "go",
        [FT_REFUSED_MANAGED] = "managed",
        [FT_REFUSED_TOOL] = "tool",
        [FT_REFUSED_NO_UNWIND_TABLES] = "no-unwind-tables",
        [FT_REFUSED_TEXT_RELOCATIONS] = "text-relocations",
        [FT_REFUSED_THREADS] = "threads",
        [FT_REFUSED_NOT_WRITABLE] = "not-writable",
        [FT_REFUSED_NO_MEMORY] = "no-memory",
        [FT_REFUSED_SHADOW_STACK] = "shadow-stack",
    };
    return refusal < FT_REFUSED_COUNT ? keys[refusal] : "unknown";
}

uint64_t patched_module_left(const PatchedModule *module) {
    uint64_t count = 0;
    for (size_t why = 0; why < G_N_ELEMENTS(module->outcome.left); why++)
        count += why == FT_LEFT_ALONE_NO_ENTRY ? 0 : module->outcome.left[why];
    return count;
}

char *patched_module_reasons(const PatchedModule *module) {
    GString *text = g_string_new(NULL);
    FtPatchRecord rest = module->outcome;
    rest.left[FT_LEFT_ALONE_NO_ENTRY] = 0;
    for (;;) {
        size_t most = 0;
        for (size_t why = 0; why < G_N_ELEMENTS(rest.left); why++)
            most = rest.left[why] > rest.left[most] ? why : most;
        if (!rest.left[most])
            return g_string_free(text, FALSE);
        g_string_append_printf(
            text, "%s%s %s", text->len ? ", " : "", format_count(rest.left[most]).text,
            most < FT_LEFT_ALONE_COUNT ? left_alone_reasons[most].text : "for another reason");
        rest.left[most] = 0;
    }
}

PatchedModules patched_modules_new(void) {
    return (PatchedModules){g_array_new(false, false, sizeof(PatchedModule)),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

void patched_modules_clear(PatchedModules *set) {
    g_array_unref(set->modules);
    g_hash_table_unref(set->places);
}

void patched_modules_add(PatchedModules *set, const PatchedModule *module) {
    g_autofree char *key = g_strdup_printf("%u %s", module->outcome.refusal, module->path);
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(set->places, key));
    if (!place) {
        g_array_append_val(set->modules, *module);
        g_hash_table_insert(set->places, g_steal_pointer(&key),
                            GUINT_TO_POINTER(set->modules->len));
        return;
    }
    FtPatchRecord *known = &g_array_index(set->modules, PatchedModule, place - 1).outcome;
    bool is_named = known->is_named || module->outcome.is_named;
    if (module->outcome.patched > known->patched)
        *known = module->outcome;
    known->is_named = is_named;
}

void patched_modules_add_all(PatchedModules *set, const PatchedModules *more) {
    for (guint i = 0; i < more->modules->len; i++)
        patched_modules_add(set, patched_module_at(more, i));
}

Patching patching_new(void) {
    return (Patching){patched_modules_new(), g_ptr_array_new(), g_hash_table_new(NULL, NULL)};
}

void patching_clear(Patching *patching) {
    patched_modules_clear(&patching->modules);
    g_ptr_array_unref(patching->globs);
    g_hash_table_unref(patching->matched);
}

void patching_add_glob(Patching *patching, const char *glob, bool has_matched) {
    has_matched |= g_hash_table_lookup(patching->matched, glob) != NULL;
    if (g_hash_table_insert(patching->matched, (void *)glob, GINT_TO_POINTER(has_matched)))
        g_ptr_array_add(patching->globs, (void *)glob);
}
