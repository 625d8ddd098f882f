#include "check/build_flags.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "symbols/dwarf_file.h"
#include "symbols/module_files.h"

#define COMPILE_WITH_FLAG                                                                          \
    INSTRUMENT_FLAG " to the commands that compile (CFLAGS, CXXFLAGS), and rebuild from "          \
                    "clean. Given only to the linker (LDFLAGS), it has no effect."

/* What the debug information tells. gcc records its flags for each source file; clang does not. */
typedef struct {
    bool has_symbol_table;
    bool has_debug_info;
    unsigned with_flag;
    unsigned without_flag;
    char *example; /* of a source file without the flag */
    bool linked_with_flag;
} Build;

static void clear_build(Build *build) {
    g_free(build->example);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Build, clear_build)

/* Code that the compiler or the shim adds is not meant to have the flag. */
static bool is_run_time_library(Dwarf_Die *unit, const char *producer) {
    const char *name = dwarf_diename(unit);
    return !name || strstr(name, "/libsanitizer/") || strstr(name, "/preload/") ||
           strstr(producer, "-fbuilding-libgcc");
}

static void count_unit(Build *build, Dwarf_Die *unit) {
    Dwarf_Attribute attribute;
    const char *producer = dwarf_formstring(dwarf_attr(unit, DW_AT_producer, &attribute));
    if (!producer || !g_str_has_prefix(producer, "GNU ") || !strstr(producer, " -") ||
        is_run_time_library(unit, producer))
        return;
    g_auto(GStrv) words = g_strsplit(producer, " ", -1);
    bool has_flag = g_strv_contains((const char *const *)words, INSTRUMENT_FLAG);
    if (g_str_has_prefix(producer, "GNU GIMPLE")) { /* link-time optimisation */
        build->linked_with_flag |= has_flag;
    } else if (has_flag) {
        build->with_flag++;
    } else if (build->without_flag++ == 0) {
        build->example = g_strdup(dwarf_diename(unit));
    }
}

static void count_units(Build *build, const Binary *binary, const char *const *directories) {
    g_autoptr(DwarfFile) file = dwarf_file_open(binary, directories);
    Dwarf *dwarf = file->dwarf;
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL);)
        count_unit(build, &die);
}

static Build read_build(const FileFacts *file, const char *const *directories) {
    Build build = {.has_symbol_table = file->hooks.has_symbol_table};
    bool is_linked = file->kind != FILE_OBJECT && file->kind != FILE_BITCODE;
    g_autoptr(Binary) binary = is_linked ? binary_open(file->path, NULL) : NULL;
    if (!binary)
        return build;
    g_autofree char *path = g_canonicalize_filename(file->path, NULL);
    g_autofree char *name = g_path_get_basename(path);
    Module module = {path,         name, binary->build_id, binary->file_size, binary->file_mtime_ns,
                     MODULE_BINARY};
    ModuleFiles files;
    module_files_find(&files, &module, directories);
    build.has_symbol_table |= module_files_with_symbol_table(&files) != NULL;
    build.has_debug_info = module_files_with_debug_info(&files);
    if (build.has_debug_info)
        count_units(&build, module_files_with_debug_info(&files), directories);
    module_files_clear(&files);
    return build;
}

void explain_missing_hooks(Diagnosis *diagnosis, const FileFacts *file, Severity severity,
                           const char *const *directories) {
    g_auto(Build) build = read_build(file, directories);
    g_autofree char *name = g_path_get_basename(file->path);
    g_autofree char *fix =
        !can_be_patched(file) ? g_strdup("Add " COMPILE_WITH_FLAG)
        : file->kind == FILE_LIBRARY
            ? g_strdup_printf(
                  "Trace it as it is, with --patch=%s (FTRACE_PATCH=%s). Or add " COMPILE_WITH_FLAG,
                  name, name)
            : g_strdup(
                  "Trace it as it is, with --patch (FTRACE_PATCH=1). Or add " COMPILE_WITH_FLAG);
    Finding finding = {severity, "not-instrumented", file->path, .fix = fix};
    if (build.with_flag > 0) {
        finding.cause = "all-excluded";
        finding.fix = "Narrow -finstrument-functions-exclude-file-list and -exclude-function-list, "
                      "which match any part of a name, or remove no_instrument_function.";
        diagnosis_add(diagnosis, finding,
                      "%s was compiled with " INSTRUMENT_FLAG ", but every function is excluded.",
                      file->path);
    } else if (build.linked_with_flag) {
        finding.cause = "flag-only-at-link";
        diagnosis_add(diagnosis, finding,
                      "%s was linked with " INSTRUMENT_FLAG ", but compiled without it.",
                      file->path);
    } else if (file->kind == FILE_BITCODE) {
        diagnosis_add(diagnosis, finding,
                      "%s was not compiled with " INSTRUMENT_FLAG ". (With -flto, the effect of "
                      "its -after-inlining form shows only in the linked program.)",
                      file->path);
    } else {
        diagnosis_add(diagnosis, finding, "%s was not compiled with " INSTRUMENT_FLAG "%s.",
                      file->path, file->hooks.uses_gprof ? " (its -pg is for gprof)" : "");
    }
}

void explain_gaps(Diagnosis *diagnosis, const FileFacts *file, const char *const *directories) {
    g_auto(Build) build = read_build(file, directories);
    if (!build.has_symbol_table)
        diagnosis_add(diagnosis,
                      (Finding){SEVERITY_WARNING, "stripped", file->path,
                                .fix = "Link without -s and do not strip it, or give the analyzer "
                                       "--symbols DIR with an unstripped copy or the debug file."},
                      "%s is stripped, so the functions that it does not export will be shown as "
                      "offsets.",
                      file->path);
    else if (!build.has_debug_info)
        diagnosis_add(diagnosis,
                      (Finding){SEVERITY_NOTE, "no-debug-info", file->path,
                                .fix = "Compile with -g if you want them; it costs no speed."},
                      "%s has no debug information: functions get names, but no source lines.",
                      file->path);
    if (build.with_flag > 0 && build.without_flag > 0)
        diagnosis_add(diagnosis,
                      (Finding){SEVERITY_NOTE, "partly-instrumented", file->path,
                                .fix = "Compile those with " INSTRUMENT_FLAG " too, to see them."},
                      "%s has %u of its %u source files compiled without the flag, such as %s. "
                      "Their time goes to their callers.",
                      file->path, build.without_flag, build.with_flag + build.without_flag,
                      build.example);
}
