#include "check/process.h"

#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "check/build_flags.h"
#include "check/libraries.h"
#include "check/patching.h"

#define LINK_ARCHIVE "-Wl,-u," ENTER_HOOK " -lftrace -llz4"

typedef struct {
    Diagnosis *diagnosis;
    const Setting *setting;
    const FileFacts *main;
    GPtrArray *files;          /* the main file and its libraries, in the order of symbol lookup */
    const FileFacts *provider; /* the first of them that exports the hooks, or NULL */
    bool starts;
    bool can_preload;
} Process;

static Finding finding(const FileFacts *file, Severity severity, const char *cause,
                       const char *fix) {
    return (Finding){.severity = severity, .cause = cause, .file = file->path, .fix = fix};
}

/* ---- What keeps a program from starting, or the shim from being preloaded ---- */

static void check_start(Process *process, const Libraries *libraries) {
    const FileFacts *main = process->main;
    bool is_program = main->kind != FILE_LIBRARY; /* a library may rely on its host's run path */
    for (size_t i = 0; i < libraries->missing->len; i++)
        diagnosis_add(process->diagnosis,
                      finding(main, is_program ? SEVERITY_PROBLEM : SEVERITY_WARNING,
                              "missing-library",
                              "Install it, or add its folder to LD_LIBRARY_PATH."),
                      "%s needs %s, which the loader does not find.", main->path,
                      (const char *)libraries->missing->pdata[i]);
    process->starts = !is_program || libraries->missing->len == 0;
    if (is_program && access(main->path, X_OK) != 0)
        diagnosis_add(process->diagnosis,
                      finding(main, SEVERITY_WARNING, "not-executable", "Run chmod +x on it."),
                      "You have no permission to run %s.", main->path);
}

static bool check_machine(Process *process) {
    const FileFacts *main = process->main, *shim = process->setting->shim;
    if (file_facts_same_machine(main, shim))
        return true;
    g_autofree char *its = file_facts_describe_machine(main);
    g_autofree char *ours = file_facts_describe_machine(shim);
    g_autofree char *fix = g_strdup_printf(
        "Build a shim for %s (meson setup -Danalyzer=false, with a cross file) and preload that "
        "one, or build the program for %s. This analyzer reads the traces of both.",
        its, ours);
    diagnosis_add(process->diagnosis, finding(main, SEVERITY_PROBLEM, "wrong-architecture", fix),
                  "%s is %s, and cannot load the %s %s.", main->path, its, ours, shim->path);
    return false;
}

static bool check_c_library(Process *process) {
    const FileFacts *main = process->main;
    if (!main->interpreter || !strstr(main->interpreter, "/ld-musl"))
        return true;
    diagnosis_add(process->diagnosis,
                  finding(main, SEVERITY_PROBLEM, "not-glibc", "Build it against glibc."),
                  "%s uses the musl C library, and the shim needs glibc.", main->path);
    return false;
}

/* The loader ignores LD_PRELOAD when running the program would change the user's privileges. */
static bool check_privileges(Process *process) {
    const FileFacts *main = process->main;
    bool is_setuid = main->status.st_mode & S_ISUID;
    bool is_setgid = (main->status.st_mode & S_ISGID) && (main->status.st_mode & S_IXGRP);
    bool has_capabilities = getxattr(main->path, "security.capability", NULL, 0) > 0;
    struct statvfs mount;
    if (main->kind == FILE_LIBRARY || !(is_setuid || is_setgid || has_capabilities) ||
        (statvfs(main->path, &mount) == 0 && (mount.f_flag & ST_NOSUID)))
        return true;

    bool affects_us = (is_setuid && main->status.st_uid != getuid()) ||
                      (is_setgid && main->status.st_gid != getgid()) ||
                      (has_capabilities && getuid() != 0);
    const char *what = is_setuid ? "is setuid" : is_setgid ? "is setgid" : "has file capabilities";
    bool blocks = affects_us && process->diagnosis->needs_preload;
    diagnosis_add(process->diagnosis,
                  finding(main, blocks ? SEVERITY_PROBLEM : SEVERITY_WARNING, "setuid",
                          "Trace a plain copy (cp drops the privileges), as the user that it "
                          "needs to be."),
                  "%s %s, so LD_PRELOAD and the FTRACE_ settings are ignored%s.", main->path, what,
                  affects_us ? "" : " when another user runs it; it gives you no new privileges");
    return !affects_us;
}

static void check_static(Process *process) {
    const FileFacts *main = process->main;
    if (defines_ftrace(main) || defines_own_hooks(main) || main->refusal == FT_REFUSED_GO)
        return;
    diagnosis_add(
        process->diagnosis,
        finding(main, SEVERITY_PROBLEM, "static",
                process->setting->patch && !is_instrumented(main)
                    ? "Link without -static: patching needs the loader."
                    : "Link without -static, or link libftrace.a: put " LINK_ARCHIVE
                      " at the end of the link command. With -flto, the -u is essential."),
        "%s is linked statically, so LD_PRELOAD has no effect%s.", main->path,
        is_instrumented(main) ? " and its calls go to glibc's empty hooks" : "");
}

static void check_loading(Process *process) {
    const FileFacts *main = process->main;
    process->diagnosis->needs_preload = !defines_ftrace(main) && !defines_ftrace(process->provider);
    bool fits =
        !process->diagnosis->needs_preload || (check_machine(process) && check_c_library(process));
    if (main->kind == FILE_STATIC_PROGRAM)
        check_static(process);
    process->can_preload = check_privileges(process) && fits && main->kind != FILE_STATIC_PROGRAM;
}

/* ---- Whose hooks a call reaches ---- */

/* A program's own definition comes before a preloaded one, and that before any library's. */
static const FileFacts *receiver_of(const Process *process, const FileFacts *file) {
    if (file->hooks.calls_directly)
        return file;
    if (process->provider == process->main && process->main->kind != FILE_LIBRARY)
        return process->main;
    return process->can_preload ? process->setting->shim : process->provider;
}

static void explain_own_hooks(Process *process, const FileFacts *file) {
    diagnosis_add(process->diagnosis, finding(file, SEVERITY_PROBLEM, "own-hooks", REMOVE_HOOKS),
                  "%s defines " ENTER_HOOK " itself, so %s go there and never reach ftrace.",
                  file->path,
                  file->hooks.exports && file->kind != FILE_LIBRARY ? "all calls" : "its calls");
}

/* Returns whether any of the files has something to record. */
static bool check_files(Process *process) {
    bool has_calls = false;
    for (size_t i = 0; i < process->files->len; i++) {
        const FileFacts *file = process->files->pdata[i];
        const FileFacts *receiver = receiver_of(process, file);
        bool calls = is_instrumented(file) || file->hooks.uses_api;
        bool traced = calls && process->starts && defines_ftrace(receiver);
        diagnosis_add_file(process->diagnosis, file, traced);
        has_calls |= calls;
        if (traced)
            explain_gaps(process->diagnosis, file, process->setting->directories);
        /* A program's own hooks may have been inlined, and then leave no calls to find. */
        bool keeps_calls = file->kind != FILE_LIBRARY || file->hooks.calls_directly;
        bool is_for_patching = process->setting->patch && !is_instrumented(file);
        if (defines_own_hooks(file) && keeps_calls && !is_for_patching)
            explain_own_hooks(process, file);
    }
    return has_calls;
}

/* ---- What else is worth knowing ---- */

static void check_link_order(Process *process) {
    for (size_t i = 0; process->provider && i < process->files->len; i++) {
        const FileFacts *file = process->files->pdata[i];
        if (defines_ftrace(file) && process->provider != process->main &&
            !defines_ftrace(process->provider))
            diagnosis_add(
                process->diagnosis,
                finding(file, SEVERITY_WARNING, "empty-hooks-first",
                        "Use LD_PRELOAD, or link the program itself with -lftrace, "
                        "before -lc and any other library that defines the hooks."),
                "%s is loaded after %s, so without LD_PRELOAD the calls go to the %shooks "
                "there.",
                file->path, process->provider->path,
                process->provider->hooks.definition == HOOKS_EMPTY ? "empty " : "");
    }
}

static void check_sanitizer(Process *process) {
    const FileFacts *main = process->main;
    if (!main->hooks.uses_asan || !process->diagnosis->traced)
        return;
    const char *fix = "If it stops with \"ASan runtime does not come first\", set "
                      "ASAN_OPTIONS=verify_asan_link_order=0.";
    if (main->hooks.sets_asan_options && process->diagnosis->needs_preload)
        diagnosis_add(process->diagnosis, finding(main, SEVERITY_WARNING, "address-sanitizer", fix),
                      "%s uses AddressSanitizer with its own __asan_default_options, which replace "
                      "the shim's: the sanitizer will refuse to run after a preloaded library.",
                      main->path);
    else
        diagnosis_add(process->diagnosis,
                      finding(main, SEVERITY_NOTE, "address-sanitizer",
                              "Build without -fsanitize=address to measure times."),
                      "%s uses AddressSanitizer: calls are exact, but times include its checks.",
                      main->path);
}

static void explain_uninstrumented(Process *process, bool libraries_have_calls) {
    const FileFacts *main = process->main;
    bool is_opaque = main->kind == FILE_STATIC_PROGRAM && !main->hooks.has_symbol_table;
    if (main->refusal == FT_REFUSED_GO)
        diagnosis_add(process->diagnosis,
                      finding(main, libraries_have_calls ? SEVERITY_WARNING : SEVERITY_PROBLEM,
                              "go", "Use Go's own profiler, pprof."),
                      "%s is Go code, which has no hooks and cannot be patched.", main->path);
    else if (is_opaque)
        diagnosis_add(process->diagnosis,
                      finding(main, SEVERITY_WARNING, "stripped", "Check it before stripping."),
                      "%s is stripped, so whether it was compiled with " INSTRUMENT_FLAG
                      " cannot be told.",
                      main->path);
    else
        explain_missing_hooks(process->diagnosis, main,
                              libraries_have_calls ? SEVERITY_WARNING : SEVERITY_PROBLEM,
                              process->setting->directories);
    if (main->hooks.uses_dlopen && !libraries_have_calls)
        diagnosis_add(process->diagnosis,
                      finding(main, SEVERITY_NOTE, "plugins", "Run --check on each of them."),
                      "%s can load more libraries with dlopen. Instrumented ones will be traced.",
                      main->path);
}

void check_process(Diagnosis *diagnosis, const FileFacts *file, const Setting *setting) {
    g_auto(Libraries) libraries = {0};
    g_autoptr(GError) error = NULL;
    bool listed = libraries_list(&libraries, file, &error);
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    g_ptr_array_add(files, (void *)file);
    g_ptr_array_extend(files, libraries.found, NULL, NULL);

    Process process = {.diagnosis = diagnosis, .setting = setting, .main = file, .files = files};
    for (size_t i = 0; !process.provider && i < files->len; i++)
        if (((const FileFacts *)files->pdata[i])->hooks.exports)
            process.provider = files->pdata[i];

    check_start(&process, &libraries);
    check_loading(&process);
    bool has_calls = check_files(&process);
    if (setting->patch)
        check_patching(diagnosis, files, process.starts && process.can_preload, setting);
    else if (!is_instrumented(file) && !defines_own_hooks(file))
        explain_uninstrumented(&process, has_calls);
    check_link_order(&process);
    check_sanitizer(&process);
    if (!listed)
        diagnosis_add(diagnosis,
                      finding(file, SEVERITY_NOTE, "libraries-unknown",
                              "Run --check on each library that matters."),
                      "The libraries of %s were not examined: %s.", file->path, error->message);
}
