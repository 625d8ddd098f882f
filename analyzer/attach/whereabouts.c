#include "attach/whereabouts.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <string.h>

#include "ftrace_attach.h"

struct Unwinder {
    const Target *target;
    Dwfl *dwfl;
    const char *libc, *allocator, *executable; /* paths, or NULL */
};

/* The process may have a root of its own. libdw reads a deleted file from its memory. */
static int find_file(Dwfl_Module *module, void **target, const char *name, Dwarf_Addr base,
                     char **file_name, Elf **elf) {
    g_autofree char *root = target_path(((const Target *)*target)->pid, "root");
    g_autofree char *path = g_strconcat(root, name, NULL);
    int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    return fd >= 0 ? fd : dwfl_linux_proc_find_elf(module, target, name, base, file_name, elf);
}

static int find_no_debug_file(G_GNUC_UNUSED Dwfl_Module *module, G_GNUC_UNUSED void **data,
                              G_GNUC_UNUSED const char *name, G_GNUC_UNUSED Dwarf_Addr base,
                              G_GNUC_UNUSED const char *file, G_GNUC_UNUSED const char *link,
                              G_GNUC_UNUSED GElf_Word checksum, G_GNUC_UNUSED char **found) {
    return -1;
}

static const char *path_at(const Target *target, uint64_t address) {
    const Mapping *mapping = target_mapping_at(target, address);
    return mapping ? mapping->path : "";
}

static void report_module(Unwinder *unwinder, const LoadedModule *loaded) {
    const Mapping *header = loaded->header,
                  *last = target_mapping_at(unwinder->target, loaded->dynamic);
    const Mapping *end =
        &g_array_index(unwinder->target->mappings, Mapping, unwinder->target->mappings->len);
    while (last + 1 < end && !last[1].starts_file && strcmp(last[1].path, header->path) == 0)
        last++;
    g_autofree char *name = header->path[0] == '['
                                ? g_strdup_printf("[vdso: %d]", unwinder->target->pid)
                                : g_strdup(header->path);
    void **data = NULL;
    if (dwfl_module_info(dwfl_report_module(unwinder->dwfl, name, header->begin, last->end), &data,
                         NULL, NULL, NULL, NULL, NULL, NULL))
        *data = (void *)unwinder->target;
}

Unwinder *unwinder_new(const Target *target) {
    static const Dwfl_Callbacks callbacks = {.find_elf = find_file,
                                             .find_debuginfo = find_no_debug_file};
    Unwinder *unwinder = g_new(Unwinder, 1);
    *unwinder = (Unwinder){
        .target = target,
        .dwfl = dwfl_begin(&callbacks),
        .libc = path_at(target, target_symbol(target, "malloc", true)),
        .allocator = path_at(target, target_symbol(target, "malloc", false)),
        .executable = target->modules->len
                          ? g_array_index(target->modules, LoadedModule, 0).header->path
                          : "",
    };
    for (guint i = 0; i < target->modules->len; i++)
        report_module(unwinder, &g_array_index(target->modules, LoadedModule, i));
    dwfl_report_end(unwinder->dwfl, NULL, NULL);
    dwfl_linux_proc_attach(unwinder->dwfl, target->pid, true);
    return unwinder;
}

void unwinder_free(Unwinder *unwinder) {
    dwfl_end(unwinder->dwfl);
    g_free(unwinder);
}

typedef struct {
    GArray *pcs; /* innermost first, each inside its instruction */
    bool has_signal_frame;
} Stack;

static int add_frame(Dwfl_Frame *frame, void *data) {
    enum { MOST_FRAMES = 4096 };
    Stack *stack = data;
    Dwarf_Addr pc = 0;
    bool is_exact = false;
    if (!dwfl_frame_pc(frame, &pc, &is_exact) || stack->pcs->len == MOST_FRAMES)
        return DWARF_CB_ABORT;
    stack->has_signal_frame |= is_exact && stack->pcs->len > 0;
    pc -= !is_exact;
    g_array_append_val(stack->pcs, pc);
    return DWARF_CB_OK;
}

static bool is_one_of(const Unwinder *unwinder, uint64_t pc, const char *const *globs) {
    Dwfl_Module *module = dwfl_addrmodule(unwinder->dwfl, pc);
    const char *name = module ? dwfl_module_addrname(module, pc) : NULL;
    for (; name && *globs; globs++)
        if (g_pattern_match_simple(*globs, name))
            return true;
    return false;
}

/* Of libc's functions that call other code, these hold a lock meanwhile, or the program is ending.
 */
static bool libc_frame_forbids_loading(const Unwinder *unwinder, uint64_t pc) {
    static const char *const globs[] = {
        "*dl_iterate_phdr", "*fork", "*exit", "__cxa_finalize", "dl*", "_dl_*", "*alloc", "*free",
        "pthread_create",   NULL};
    return is_one_of(unwinder, pc, globs);
}

/* libc has no names for most of its functions. But none waits in a system call while it holds a
 * lock that matters here, except for another such lock. */
static bool top_allows_loading(const Unwinder *unwinder, const Tracee *tracee) {
    uint64_t pc = tracee_pc(tracee);
    const char *path = path_at(unwinder->target, pc);
    if (!tracee_is_waiting(tracee))
        return *path == '/' && strcmp(path, unwinder->libc) != 0 &&
               strcmp(unwinder->allocator, unwinder->executable) != 0;
    return !tracee_may_await_libc_lock(tracee);
}

static bool frame_allows_loading(const Unwinder *unwinder, uint64_t pc) {
    const char *path = path_at(unwinder->target, pc);
    if (strcmp(path, unwinder->libc) == 0)
        return !libc_frame_forbids_loading(unwinder, pc);
    return g_strcmp0(path, unwinder->target->loader_path) != 0 &&
           (strcmp(path, unwinder->allocator) != 0 || strcmp(path, unwinder->executable) == 0);
}

static bool is_shim_code(const Target *target, uint64_t pc) {
    const Mapping *mapping = target_mapping_at(target, pc);
    return mapping && mapping->is_code &&
           (strstr(mapping->path, "libftrace.so") || strstr(mapping->path, "libftrace-patch.so"));
}

Whereabouts whereabouts_of(Unwinder *unwinder, const Tracee *tracee) {
    g_autoptr(GArray) pcs = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    Stack stack = {pcs, false};
    dwfl_getthread_frames(unwinder->dwfl, tracee->tid, add_frame, &stack);
    /* Every stack begins in libc, or with the executable's call to it. Short of that, libdw has
     * lost its way, and only a search can tell what lies beyond. */
    bool is_whole = false;
    for (guint i = MAX(pcs->len, 3) - 2; i < pcs->len; i++)
        is_whole |=
            strcmp(path_at(unwinder->target, g_array_index(pcs, uint64_t, i)), unwinder->libc) == 0;
    if (!is_whole || pcs->len < 3) {
        guint unwound = pcs->len;
        tracee_find_interruptions(tracee, pcs);
        stack.has_signal_frame |= pcs->len > unwound;
    }
    uint64_t top = tracee_pc(tracee);
    g_array_append_val(pcs, top);

    Whereabouts place = {.is_in_handler = stack.has_signal_frame};
    place.may_load = !place.is_in_handler && top_allows_loading(unwinder, tracee);
    for (guint i = 0; i < pcs->len; i++) {
        uint64_t pc = g_array_index(pcs, uint64_t, i);
        if (is_shim_code(unwinder->target, pc) &&
            is_one_of(unwinder, pc, (const char *[]){FT_ATTACH_BLOCKING_NAME, NULL})) {
            i++; /* nor does its caller count */
            continue;
        }
        place.is_in_shim |= is_shim_code(unwinder->target, pc);
        place.may_load = place.may_load && !place.is_in_shim && frame_allows_loading(unwinder, pc);
    }
    return place;
}
