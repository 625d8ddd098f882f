#include "symbols/module_kind.h"

#include <glib.h>

static const char *const paths[] = {
    [MODULE_GENERATED] = "[jit]",
    [MODULE_LABELS] = "[region]",
    [MODULE_UNKNOWN] = "[unknown]",
};

ModuleKind module_kind_of(const char *path) {
    for (ModuleKind kind = 0; kind < G_N_ELEMENTS(paths); kind++)
        if (g_strcmp0(path, paths[kind]) == 0)
            return kind;
    if (g_str_has_prefix(path, "linux-vdso") || g_str_has_prefix(path, "linux-gate"))
        return MODULE_VDSO;
    return *path == '[' ? MODULE_UNKNOWN : MODULE_BINARY;
}

const char *module_kind_path(ModuleKind kind) {
    return paths[kind];
}
