#include "check/patching.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "calls/patching.h"
#include "check/build_flags.h"
#include "check/libraries.h"

#define PATCHER "libftrace-patch.so"
#define USE_HOOKS "Build it with " INSTRUMENT_FLAG " instead."
#define USE_UNWIND_TABLES                                                                          \
    "Compile it with -fasynchronous-unwind-tables, and link it with --eh-frame-hdr."

char **patch_globs(const char *value) {
    g_autofree char *setting = g_strstrip(g_strdup(value ? value : "0")), *text = NULL;
    if (strcmp(setting, "0") == 0 ||
        (*setting == '@' && !g_file_get_contents(setting + 1, &text, NULL, NULL)))
        return NULL;
    g_auto(GStrv) words = g_regex_split_simple("^\\xEF\\xBB\\xBF|#[^\r\n]*|[,\r\n]",
                                               text ? text : setting, G_REGEX_RAW, 0);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **word = words; *word; word++)
        if (*g_strstrip(*word))
            g_strv_builder_add(builder, *word);
    g_auto(GStrv) globs = g_strv_builder_end(builder);
    return *globs ? g_steal_pointer(&globs) : NULL;
}

/* ---- Whether anything can be patched ---- */

static bool check_patcher(Diagnosis *diagnosis, const FileFacts *shim) {
    g_autofree char *folder = g_path_get_dirname(shim->path);
    g_autofree char *built = g_build_filename(folder, "patch", PATCHER, NULL);
    g_autofree char *installed = g_build_filename(folder, PATCHER, NULL);
    g_autoptr(FileFacts) patcher =
        file_facts_read(g_file_test(built, G_FILE_TEST_EXISTS) ? built : installed, NULL);
    g_auto(Libraries) needs = {0};
    Finding finding = {SEVERITY_PROBLEM, "no-patcher", installed,
                       .fix =
                           "Install Zydis 4 (libzydis-dev), then build and install ftrace again."};
    if (!patcher)
        diagnosis_add(diagnosis, finding, "The patcher, %s, is not installed.", installed);
    else if (libraries_list(&needs, patcher, NULL) && needs.missing->len)
        diagnosis_add(diagnosis, finding, "The patcher needs %s, which the loader does not find.",
                      (const char *)needs.missing->pdata[0]);
    else
        return true;
    return false;
}

static bool check_host(Diagnosis *diagnosis, const FileFacts *main, const FileFacts *shim) {
    g_autofree char *machine = file_facts_describe_machine(main);
    if (main->machine != EM_X86_64 || main->bits != 64)
        diagnosis_add(diagnosis,
                      (Finding){SEVERITY_PROBLEM, "not-x86-64", main->path, .fix = USE_HOOKS},
                      "%s is %s, and only x86-64 code can be patched.", main->path, machine);
    else if (defines_ftrace(main) && main->kind != FILE_LIBRARY)
        diagnosis_add(diagnosis,
                      (Finding){SEVERITY_WARNING, "archive-linked", main->path,
                                .fix = "Link it dynamically, and without libftrace.a."},
                      "%s has libftrace.a linked in, which cannot patch.", main->path);
    else
        return check_patcher(diagnosis, shim);
    return false;
}

/* ---- Which files ---- */

static bool matches(const char *glob, const char *text) {
    return fnmatch(glob, text, FNM_NOESCAPE) == 0;
}

/* As the shim does it. A library that is checked by itself stands for the executable. */
static bool matches_file(const char *glob, const FileFacts *file, bool is_main) {
    g_autofree char *real = realpath(file->path, NULL);
    if (strcmp(glob, "1") == 0 || !real)
        return real && is_main;
    g_autofree char *name = g_path_get_basename(file->path);
    if (!strchr(glob, '/'))
        return matches(glob, name) || matches(glob, strrchr(real, '/') + 1);
    g_autofree char *here = realpath(".", NULL);
    bool is_below = here && g_str_has_prefix(real, here) && real[strlen(here)] == '/';
    return matches(glob, real) ||
           (is_below &&
            matches(glob + (g_str_has_prefix(glob, "./") ? 2 : 0), real + strlen(here) + 1));
}

static bool is_off_limits(const FileFacts *file) {
    g_autofree char *name = g_path_get_basename(file->path);
    return defines_ftrace(file) || g_str_has_prefix(name, "ld-linux") ||
           g_str_has_prefix(name, "libZydis.") || g_str_has_prefix(name, "libZycore.");
}

static const char *fix_for(FtPatchRefusal refusal) {
    switch (refusal) {
    case FT_REFUSED_HOOKS:
        return "To patch it, build it without " INSTRUMENT_FLAG ".";
    case FT_REFUSED_NO_UNWIND_TABLES:
        return USE_UNWIND_TABLES;
    case FT_REFUSED_TEXT_RELOCATIONS:
        return "Compile all of it with -fPIC.";
    case FT_REFUSED_TOOL:
        return "Leave it out of the globs.";
    default:
        return "Use its language's own profiler, or patch the C libraries that it calls.";
    }
}

static void explain_named(Diagnosis *diagnosis, const FileFacts *file, bool is_patched,
                          const Setting *setting) {
    Severity grave = diagnosis->traced ? SEVERITY_WARNING : SEVERITY_PROBLEM;
    if (file->refusal)
        diagnosis_add(
            diagnosis,
            (Finding){file->refusal == FT_REFUSED_HOOKS ? SEVERITY_NOTE : grave,
                      patch_refusal_key(file->refusal), file->path, .fix = fix_for(file->refusal)},
            "%s would not be patched: %s.", file->path, ft_patch_refusal_text(file->refusal));
    else if (file->lacks_unwind_entries)
        diagnosis_add(
            diagnosis,
            (Finding){SEVERITY_WARNING, "no-unwind-tables", file->path, .fix = USE_UNWIND_TABLES},
            "Most functions of %s have no unwind entry, and would not be patched.", file->path);
    if (is_patched)
        explain_gaps(diagnosis, file, setting->directories);
}

static void explain_unmatched(Diagnosis *diagnosis, const char *glob) {
    diagnosis_add(diagnosis,
                  (Finding){diagnosis->traced ? SEVERITY_WARNING : SEVERITY_PROBLEM, "no-match",
                            diagnosis->path,
                            .fix = "A glob must match a whole file name, as 'libz.so*' does, or "
                                   "with a / a whole real path. A library that dlopen brings, or "
                                   "another program, may still match."},
                  "'%s' matches neither %s nor a library that it starts with.", glob,
                  diagnosis->path);
}

void check_patching(Diagnosis *diagnosis, const GPtrArray *files, bool is_loaded,
                    const Setting *setting) {
    if (!check_host(diagnosis, files->pdata[0], setting->shim))
        return;
    g_autoptr(GHashTable) matched = g_hash_table_new(NULL, NULL),
                          named = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < files->len; i++) {
        const FileFacts *file = files->pdata[i];
        CheckedFile *checked = &g_array_index(diagnosis->files, CheckedFile, i);
        for (char **glob = setting->patch; *glob && !is_off_limits(file); glob++) {
            if (!matches_file(*glob, file, i == 0))
                continue;
            g_hash_table_add(matched, *glob);
            if (i == 0 || strcmp(*glob, "*") != 0)
                g_hash_table_add(named, (void *)file);
            checked->patched = is_loaded && can_be_patched(file);
        }
        checked->traced |= checked->patched;
        diagnosis->traced |= checked->patched;
        if (checked->patched && !diagnosis->patch) {
            g_autofree char *list = g_strjoinv(",", setting->patch);
            diagnosis->patch = g_string_chunk_insert(diagnosis->strings, list);
        }
    }
    for (guint i = 0; i < files->len; i++)
        if (g_hash_table_contains(named, files->pdata[i]))
            explain_named(diagnosis, files->pdata[i],
                          g_array_index(diagnosis->files, CheckedFile, i).patched, setting);
    for (char **glob = setting->patch; *glob; glob++)
        if (!g_hash_table_contains(matched, *glob))
            explain_unmatched(diagnosis, *glob);
}
