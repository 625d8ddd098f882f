#include "compare/library.h"

#include <glib.h>

static bool has_any_prefix(const char *text, const char *const *prefixes) {
    for (; *prefixes; prefixes++)
        if (**prefixes == *text && g_str_has_prefix(text, *prefixes))
            return true;
    return false;
}

Authorship authorship_of(const Function *function) {
    static const char *const namespaces[] = {"std::", "__gnu_cxx::", "__cxxabiv1::", NULL};
    static const char *const libraries[] = {"/usr/lib", "/lib", NULL};
    static const char *const headers[] = {"/usr/include/", "/usr/lib/gcc/", "/usr/lib/llvm",
                                          "/usr/bin/../", NULL};
    if (has_any_prefix(function->qualified_name, namespaces) ||
        g_str_has_prefix(function->file, "/rustc/"))
        return CODE_LIBRARY;
    if (function->kind == FUNCTION_SAMPLED &&
        (function->nameless || function->module->kind == MODULE_VDSO ||
         g_str_has_suffix(function->symbol, "@plt") ||
         has_any_prefix(function->module->path, libraries)))
        return CODE_LIBRARY;
    return has_any_prefix(function->file, headers) ? CODE_INSTALLED_HEADER : CODE_OWN;
}

bool is_start_up_code(const Function *function) {
    static const char *const names[] = {"main",
                                        "_start",
                                        "_init",
                                        "_fini",
                                        "frame_dummy",
                                        "register_tm_clones",
                                        "deregister_tm_clones",
                                        "__do_global_dtors_aux",
                                        NULL};
    static const char *const prefixes[] = {"_GLOBAL__sub_", "__static_initialization_",
                                           "__cxx_global_", "__libc_csu_", NULL};
    return g_strv_contains(names, function->name) || has_any_prefix(function->name, prefixes);
}
