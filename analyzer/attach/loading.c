#include "attach/loading.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "ftrace_attach.h"

#define PATCHER_NAME "libftrace-patch.so"

static bool add(Libraries *libraries, const char *path, GError **error) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
    if (!file)
        return false;
    g_autofree char *name = g_path_get_basename(path);
    size_t size = g_mapped_file_get_length(file);
    int copy = memfd_create(name, MFD_CLOEXEC);
    if (copy < 0 || write(copy, g_mapped_file_get_contents(file), size) != (ssize_t)size)
        return fail(error, "cannot copy %s: %s", path, g_strerror(errno));
    libraries->paths[libraries->count] = g_strdup(path);
    libraries->copies[libraries->count++] = copy;
    return true;
}

/* This process loads the patcher itself, to learn where its libraries are. */
bool libraries_find(Libraries *libraries, const char *shim, GError **error) {
    g_autofree char *folder = g_path_get_dirname(shim);
    g_autofree char *built = g_build_filename(folder, "patch", PATCHER_NAME, NULL);
    g_autofree char *installed = g_build_filename(folder, PATCHER_NAME, NULL);
    struct link_map *patcher =
        dlopen(g_file_test(built, G_FILE_TEST_EXISTS) ? built : installed, RTLD_LAZY);
    if (!patcher)
        return fail(error, "--attach needs the patcher: %s. Install ftrace with it.", dlerror());
    const struct link_map *last = patcher;
    while (last->l_next)
        last = last->l_next;
    for (const struct link_map *map = last; map != patcher; map = map->l_prev)
        if (libraries->count < MOST_LIBRARIES - 2 && !add(libraries, map->l_name, error))
            return false;
    return add(libraries, patcher->l_name, error) && add(libraries, shim, error);
}

static bool sees_same_file(const Target *target, const char *path) {
    g_autofree char *root = target_path(target->pid, "root");
    g_autofree char *theirs = g_strconcat(root, path, NULL);
    struct stat our_file, their_file;
    return stat(path, &our_file) == 0 && stat(theirs, &their_file) == 0 &&
           our_file.st_dev == their_file.st_dev && our_file.st_ino == their_file.st_ino;
}

static uint64_t open_library(Session *session, const char *path) {
    uint64_t handle = session_call(session, target_symbol(session->tracee.target, "dlopen", true),
                                   session_copy(session, path, strlen(path) + 1), RTLD_NOW, 0, 0);
    return handle == UINT64_MAX ? 0 : handle;
}

/* By its path where possible, so that a debugger finds it later. The loader takes a name that it
 * has seen for the same library, so each copy's is spelled in a way of its own. */
static uint64_t load(const Libraries *libraries, size_t index, Session *session, int their_copy) {
    const char *path = libraries->paths[index];
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *marked = g_strconcat(folder, FT_ATTACH_MARK, name, NULL);
    uint64_t handle =
        sees_same_file(session->tracee.target, path) ? open_library(session, marked) : 0;
    g_autofree char *slashes = g_strnfill(index, '/');
    g_autofree char *copy =
        g_strdup_printf("/proc/thread-self" FT_ATTACH_MARK "%sfd/%d", slashes, their_copy);
    return handle ? handle : open_library(session, copy);
}

uint64_t libraries_load(const Libraries *libraries, Session *session, const int *their_copies,
                        GError **error) {
    const Target *target = session->tracee.target;
    uint64_t handle = 1;
    for (size_t i = 0; handle && i < libraries->count; i++)
        handle = load(libraries, i, session, their_copies[i]);
    uint64_t name = session_copy(session, FT_ATTACH_ENTRY_NAME, sizeof FT_ATTACH_ENTRY_NAME);
    uint64_t entry =
        handle ? session_call(session, target_symbol(target, "dlsym", true), handle, name, 0, 0)
               : 0;
    if (entry && entry != UINT64_MAX)
        return entry;
    char reason[512] = "";
    uint64_t text = session_call(session, target_symbol(target, "dlerror", true), 0, 0, 0, 0);
    target_read(target, text, reason, sizeof reason - 1);
    fail(error,
         "process %d cannot load the shim (%s). It must be able to read %s, or have /proc "
         "mounted; and its glibc must be no older than the one that ftrace was built for.",
         target->pid, reason, libraries->paths[libraries->count - 1]);
    return 0;
}
