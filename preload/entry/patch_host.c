#include "entry/patch_host.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/fork_wiped.h"
#include "base/late.h"
#include "base/lock.h"
#include "base/settings.h"
#include "base/text.h"
#include "entry/calibrate.h"
#include "entry/libcalls.h"
#include "entry/lock_bindings.h"
#include "entry/valued.h"
#include "life/threads.h"
#include "names/modules.h"
#include "record/filters.h"
#include "record/patching.h"
#include "record/pause.h"
#include "stack/site_cache.h"
#include "values/choice.h"

/* The lock guards these. */
static char real_path[PATH_MAX];
static bool is_named;  /* the last module that was wanted is so by more than a * */
static bool is_wanted; /* and not only for its values */
static struct {
    Thread *thread;
    uint64_t since;
} work;

static bool begin_work(void) {
    if (section_depth() > 0)
        return false;
    Thread *thread = thread_if_recording(CALLER_STACK_POINTER());
    uint64_t since = pause_begin();
    lock_acquire();
    work = (typeof(work)){thread, since};
    return true;
}

static void end_work(void) {
    typeof(work) done = work;
    lock_release();
    if (done.thread)
        pause_note(done.thread, done.since);
    section_end();
}

/* ---- Which modules ---- */

static bool matches_whole(const char *glob, const char *text) {
    return glob_matches(glob, text, strlen(text));
}

/* A relative glob is taken from where the run began. */
static bool matches_path(const char *glob) {
    size_t length = strlen(settings.directory);
    bool is_below = strncmp(real_path, settings.directory, length) == 0 && real_path[length] == '/';
    const char *relative = glob + (strncmp(glob, "./", 2) == 0 ? 2 : 0);
    return matches_whole(glob, real_path) ||
           (is_below && matches_whole(relative, real_path + length + 1));
}

static bool matches_module(const char *glob, const char *path, bool is_executable) {
    if (strcmp(glob, "1") == 0)
        return is_executable;
    if (strchr(glob, '/'))
        return matches_path(glob);
    const char *given = is_executable ? (const char *)getauxval(AT_EXECFN) : path;
    return matches_whole(glob, text_file_name(real_path)) ||
           (given && matches_whole(glob, text_file_name(given)));
}

static bool wants_module(const char *path, bool is_executable) {
    if (!realpath(path, real_path))
        TEXT_ADD(&TEXT_IN(real_path), path);
    is_wanted = false;
    is_named = is_executable;
    const char *glob = settings.patch.globs;
    for (size_t i = 0; i < settings.patch.count; i++, glob += strlen(glob) + 1)
        if (matches_module(glob, path, is_executable)) {
            patching_note_match(i, glob);
            is_wanted = true;
            is_named |= strcmp(glob, "*") != 0;
        }
    return is_wanted;
}

static bool wants_function(const struct link_map *map, uintptr_t function) {
    return !settings.exclude.count ||
           !filters_match_function(modules_locate_in(map, function)).is_excluded;
}

/* This is asked of every module. */
static bool wants_values(const struct link_map *map) {
    lock_bindings_check_loading(map);
    return choice_take_module(map, real_path, is_wanted);
}

static bool takes_values(uintptr_t function) {
    Target *target = targets_find(function);
    return target && (target->is_patched = target->kind != TARGET_IMPORTED);
}

/* ---- What became of them ---- */

static void report_module(const PatchReport *report) {
    static bool has_named_the_system;
    choice_note_outcome(report);
    if (!is_wanted)
        return;
    const PatchReport hooked = {.refusal = FT_REFUSED_HOOKS};
    report = report->has_hooks ? &hooked : report;
    patching_note_module(report, real_path, is_named);
    FtPatchRefusal refusal = report->refusal;
    bool is_the_system = refusal == FT_REFUSED_NOT_WRITABLE || refusal == FT_REFUSED_SHADOW_STACK;
    if (!refusal || refusal == FT_REFUSED_HOOKS ||
        (is_the_system ? has_named_the_system : !is_named))
        return;
    has_named_the_system |= is_the_system;
    COMPLAIN("cannot patch ", report->path, ": ", ft_patch_refusal_text(refusal),
             "; it runs untraced");
}

static void forget_module(uintptr_t begin, uintptr_t end) {
    targets_forget(begin, end);
    site_cache_unloading(0);
}

/* ---- Loading ---- */

static const char *cache_folder(void) {
    static char folder[PATH_MAX];
    const char *own = settings_variable("FTRACE_CACHE");
    if (own)
        return strcmp(own, "0") == 0 ? NULL : own;
    const char *caches = settings_variable("XDG_CACHE_HOME"), *home = settings_variable("HOME");
    if (caches || home)
        TEXT_ADD(&TEXT_IN(folder), caches ? caches : home, caches ? "/ftrace" : "/.cache/ftrace");
    return folder[0] == '/' ? folder : NULL;
}

/* Beside the shim, or where it is in a build tree. */
static const char *library_path(void) {
    static char path[PATH_MAX];
    static const char *const folders[] = {"patch/", ""};
    Dl_info own;
    struct statx status;
    if (!dladdr((void *)library_path, &own) || !realpath(own.dli_fname, real_path))
        return PATCH_LIBRARY;
    for (size_t i = 0; i < COUNT_OF(folders) && system_stat(path, &status) != 0; i++) {
        Text text = TEXT_IN(path);
        text_add_bytes(&text, real_path, (size_t)(text_file_name(real_path) - real_path));
        TEXT_ADD(&text, folders[i], PATCH_LIBRARY);
    }
    return path;
}

/* libc's clock_gettime() may be about to be patched. */
static void read_clocks_past_libc(void) {
    void *kernel = dlopen("linux-vdso.so.1", RTLD_NOW | RTLD_NOLOAD);
    clock_read_with(kernel ? dlsym(kernel, "__vdso_clock_gettime") : NULL);
}

static const char *needing_variable(void) {
    if (settings.patch.count || late_lease)
        return "FTRACE_PATCH";
    return settings.libcalls ? "FTRACE_LIBCALLS" : "FTRACE_ARGS";
}

/* The patcher's tables take 40 MiB of address space, which the program may need. */
static bool has_room(void) {
    struct rlimit limit;
    bool is_tight = SYSTEM_CALL(getrlimit, RLIMIT_AS, &limit) == 0 && limit.rlim_cur < 256 << 20;
    if (is_tight)
        COMPLAIN("ignoring ", needing_variable(),
                 ": it needs an address space (ulimit -v) of at least 256 MiB");
    return !is_tight;
}

bool patch_host_load(void) {
    PatchHost host = {
        .version = PATCH_VERSION,
        .begin = begin_work,
        .end = end_work,
        .wants_module = wants_module,
        .wants_function = settings.exclude.count || late_lease ? wants_function : NULL,
        .wants_values = wants_values,
        .takes_values = takes_values,
        .report = report_module,
        .module_gone = forget_module,
        .enter_thunk = (uintptr_t)patched_enter_thunk,
        .loop_thunk = (uintptr_t)patched_loop_thunk,
        .values_thunk = (uintptr_t)valued_enter_thunk,
        .values_loop_thunk = (uintptr_t)valued_loop_thunk,
        .exit_thunk = (uintptr_t)patched_exit_thunk,
        .wants_imports = libcalls_are_wanted,
        .report_imports = libcalls_report,
        .gate_thunk = (uintptr_t)libcalls_gate_thunk,
        .cache_folder = late_lease ? NULL : cache_folder(),
    };
    void *library = dlopen(library_path(), RTLD_NOW | RTLD_LOCAL);
    PatchStart *start = library ? (PatchStart *)dlsym(library, PATCH_START_SYMBOL) : NULL;
    const Patcher *started = start ? start(&host) : NULL;
    if (!started) {
        const char *reason = start ? PATCH_LIBRARY " is of another version" : dlerror();
        COMPLAIN("ignoring ", needing_variable(), ": ", reason ? reason : "",
                 ". Install ftrace's patcher");
        return false;
    }
    read_clocks_past_libc();
    dlerror();
    lock_acquire();
    patcher = started;
    patched_begin();
    if (fork_wiped.stage == STAGE_RECORDING)
        calibrate();
    lock_release();
    return true;
}

void patch_host_catch_up(void) {
    static bool has_tried;
    if ((settings.patch.count || settings.libcalls || settings.args.count) && !has_tried) {
        has_tried = true;
        section_begin();
        if (has_room())
            patch_host_load();
        section_end();
    }
    if (patcher)
        patcher->patch_new_modules();
}
