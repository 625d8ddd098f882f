/* How to know a module that must not be patched. The patcher refuses these, and --check says so. */
#ifndef FTRACE_RUNTIMES_H
#define FTRACE_RUNTIMES_H

#include <stdbool.h>
#include <stddef.h>

#include "ftrace_record_format.h"

#define FT_GO_NOTE_OWNER "Go"
#define FT_GO_NOTE_TYPE 4 /* its build id */

/* The list ends with NULL. A final * in a name matches anything. */
static inline bool ft_is_listed(const char *name, const char *const *list) {
    for (; *list; list++) {
        size_t same = 0;
        while (name[same] && name[same] == (*list)[same])
            same++;
        if ((*list)[same] == '*' || name[same] == (*list)[same])
            return true;
    }
    return false;
}

static inline bool ft_is_tool_file(const char *file_name) {
    static const char *const tools[] = {"libasan.*",  "libhwasan.*",   "liblsan.*",   "libtsan.*",
                                        "libubsan.*", "libclang_rt.*", "vgpreload_*", NULL};
    return ft_is_listed(file_name, tools);
}

/* What it says of a module that it defines this symbol. */
static inline FtPatchRefusal ft_refusal_by_symbol(const char *name) {
    static const char *const go[] = {"_cgo_topofstack", "runtime.morestack*", NULL};
    /* OCaml, Dart, GraalVM, Mono and .NET, compiled ahead of time. */
    static const char *const managed[] = {"caml_program",
                                          "caml_plugin_header",
                                          "caml_call_gc",
                                          "_kDartIsolateSnapshotInstructions",
                                          "graal_create_isolate",
                                          "__svm_version_info",
                                          "mono_aot_file_info",
                                          "DotNetRuntimeDebugHeader",
                                          NULL};
    if (name[0] == '_' && name[1] == 'Z')
        return FT_ACCEPTED;
    if (ft_is_listed(name, go))
        return FT_REFUSED_GO;
    return ft_is_listed(name, managed) ? FT_REFUSED_MANAGED : FT_ACCEPTED;
}

#endif
