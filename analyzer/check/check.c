#include "check/check.h"

#include "base/error.h"
#include "check/build_flags.h"
#include "check/patching.h"
#include "check/process.h"

static void check_object(Diagnosis *diagnosis, const FileFacts *object) {
    bool has_own_hooks = defines_own_hooks(object);
    diagnosis_add_file(diagnosis, object, is_instrumented(object) && !has_own_hooks);
    if (has_own_hooks)
        diagnosis_add(
            diagnosis, (Finding){SEVERITY_PROBLEM, "own-hooks", object->path, .fix = REMOVE_HOOKS},
            "%s defines " ENTER_HOOK ". In a program, that would take every call.", object->path);
}

static void check_objects(Diagnosis *diagnosis, const FileFacts *file) {
    if (file->kind != FILE_ARCHIVE)
        check_object(diagnosis, file);
    for (size_t i = 0; i < file->members->len; i++)
        check_object(diagnosis, file->members->pdata[i]);
    if (!diagnosis->traced && diagnosis->findings->len == 0)
        explain_missing_hooks(diagnosis, file, SEVERITY_PROBLEM, NULL);
}

/* The program that a "#!" line starts, looking through env and its options. */
static char *script_interpreter(const char *line) {
    g_auto(GStrv) words = g_strsplit_set(line, " \t", -1);
    if (!words[0] || !g_str_has_suffix(words[0], "/env"))
        return g_strdup(words[0]);
    for (char **word = words + 1; *word; word++)
        if (**word && **word != '-' && !strchr(*word, '='))
            return g_find_program_in_path(*word);
    return NULL;
}

/* libtool puts a script in the place of a program, and the program in .libs. */
static FileFacts *program_behind(const FileFacts *script) {
    g_autofree char *folder = g_path_get_dirname(script->path);
    g_autofree char *name = g_path_get_basename(script->path);
    g_autofree char *hidden = g_build_filename(folder, ".libs", name, NULL);
    g_autofree char *path = g_file_test(hidden, G_FILE_TEST_IS_EXECUTABLE)
                                ? g_steal_pointer(&hidden)
                                : script_interpreter(script->interpreter);
    return path ? file_facts_read(path, NULL) : NULL;
}

static void check_script(Diagnosis *diagnosis, const FileFacts *script, const Setting *setting) {
    g_autoptr(FileFacts) program = program_behind(script);
    if (program && program->kind == FILE_PROGRAM)
        check_process(diagnosis, program, setting);
    if (diagnosis->patch)
        diagnosis_add(diagnosis,
                      (Finding){SEVERITY_NOTE, "script", script->path,
                                .fix = "To trace only some programs, name them: --patch=NAME."},
                      "%s is a script (#!%s). The globs apply to that interpreter, and to every "
                      "program that it starts.",
                      script->path, script->interpreter);
    if (diagnosis->traced)
        return;
    g_array_set_size(diagnosis->findings, 0); /* nobody means to rebuild /bin/sh */
    diagnosis_add(diagnosis,
                  (Finding){SEVERITY_PROBLEM, "script", script->path,
                            .fix = "Run --check on the programs that it starts. Those that are "
                                   "instrumented, or that --patch=NAME names, are traced through "
                                   "the script, into one trace."},
                  "%s is a script (#!%s), and has no functions to trace itself.", script->path,
                  script->interpreter);
}

static char *find_file(const char *name, GError **error) {
    if (strchr(name, '/'))
        return g_strdup(name);
    if (g_file_test(name, G_FILE_TEST_IS_REGULAR))
        return g_strconcat("./", name, NULL);
    char *path = g_find_program_in_path(name);
    if (!path)
        fail(error, "cannot check %s: there is no such file here, and no such program on PATH",
             name);
    return path;
}

Diagnosis *check_file(const char *name, const char *shim_path, const char *patch,
                      const char *const *directories, GError **error) {
    g_autofree char *path = find_file(name, error);
    g_autoptr(FileFacts) file = path ? file_facts_read(path, error) : NULL;
    g_autoptr(FileFacts) shim = file ? file_facts_read(shim_path, error) : NULL;
    if (!shim)
        return NULL;
    Diagnosis *diagnosis = diagnosis_new(file);
    g_auto(GStrv) globs = patch_globs(patch);
    Setting setting = {shim, directories, globs};
    if (file->kind == FILE_SCRIPT)
        check_script(diagnosis, file, &setting);
    else if (file->kind == FILE_OBJECT || file->kind == FILE_BITCODE || file->kind == FILE_ARCHIVE)
        check_objects(diagnosis, file);
    else
        check_process(diagnosis, file, &setting);
    if (globs &&
        (file->kind == FILE_OBJECT || file->kind == FILE_BITCODE || file->kind == FILE_ARCHIVE))
        diagnosis_add(diagnosis,
                      (Finding){SEVERITY_NOTE, "not-linked", file->path,
                                .fix = "Run --check --patch on the program or the shared library."},
                      "%s is not linked yet, so what would be patched cannot be told.", file->path);
    return diagnosis;
}
