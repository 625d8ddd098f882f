/* GLib aborts when it has no memory. libbfd, libdw and json-c take it for a bad file, or go on with
 * less, which would make a wrong report. Only the allocator sees every case, so it is wrapped. */
#include "cli/out_of_memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/console.h"

static _Thread_local bool was_refused, is_leaving;

static void say_so(void) {
    console_allow_progress(false);
    fputs(
        "ftrace-analyze: out of memory. Allow it more, or make the call tree smaller: record with "
        "--max-depth or --exclude, or report on less with --thread, --process, --from or --to.\n",
        stderr);
}

G_GNUC_NORETURN static void leave(void) {
    static atomic_flag is_taken = ATOMIC_FLAG_INIT;
    if (is_leaving) {
        say_so();
        _exit(EXIT_ERROR);
    }
    is_leaving = true;
    while (atomic_flag_test_and_set(&is_taken))
        pause(); /* another thread is ending the process */
    quick_exit(EXIT_ERROR);
}

static void on_glib_error(const char *domain, GLogLevelFlags level, const char *message,
                          void *data) {
    if (was_refused)
        leave();
    g_log_default_handler(domain, level, message, data);
}

void out_of_memory_prepare(void) {
    at_quick_exit(say_so);
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_glib_error, NULL);
}

/* A sanitizer has an allocator of its own, with its own report. */
#ifndef SANITIZED

/* A size beyond the machine's memory comes from a damaged binary, which its reader passes over. */
static void refuse(double bytes) {
    was_refused = true;
    if (bytes <= (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE))
        leave();
}

static void *checked(void *block, double bytes) {
    if (G_UNLIKELY(!block) && bytes > 0)
        refuse(bytes);
    return block;
}

static inline void *next_function(void *_Atomic *known, const char *name) {
    if (G_UNLIKELY(!*known))
        *known = dlsym(RTLD_NEXT, name);
    return *known;
}

/* The function that this one hides: libc's, or that of an allocator that the user has preloaded. */
#define NEXT(name)                                                                                 \
    ({                                                                                             \
        static void *_Atomic known;                                                                \
        (__typeof__(&(name)))next_function(&known, #name);                                         \
    })

void *malloc(size_t size) {
    return checked(NEXT(malloc)(size), (double)size);
}

void *calloc(size_t nmemb, size_t size) {
    return checked(NEXT(calloc)(nmemb, size), (double)nmemb * (double)size);
}

void *realloc(void *ptr, size_t size) {
    return checked(NEXT(realloc)(ptr, size), (double)size);
}

int posix_memalign(void **memptr, size_t alignment, size_t size) {
    int problem = NEXT(posix_memalign)(memptr, alignment, size);
    if (problem == ENOMEM)
        refuse((double)size);
    return problem;
}

#endif
