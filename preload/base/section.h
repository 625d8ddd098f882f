/* How the shim's slow work keeps out of the program's way, and out of its own. */
#ifndef PRELOAD_SECTION_H
#define PRELOAD_SECTION_H

#include "base/task.h"

/* Which build of the hooks this process runs. */
typedef enum {
    VARIANT_UNSET = 0, /* before the first call, and in a new child */
    VARIANT_PLAIN,     /* an event for every call, timed by the cycle counter */
    VARIANT_SAMPLED,   /* the same, with samples to collect */
    VARIANT_FILTERED,  /* the same, and some calls are left out */
    VARIANT_GENERAL,   /* events, with any clock and any filter */
    VARIANT_SUMMARY,
    VARIANT_OFF, /* there is no trace to write to */
} Variant;

ALWAYS_INLINE bool logs_every_call(Variant variant) {
    return variant == VARIANT_PLAIN || variant == VARIANT_SAMPLED;
}

#ifdef __aarch64__
#define LARGEST_PAGE 65536
#else
#define LARGEST_PAGE 4096
#endif

/* The kernel zeroes this in a child, however the child was made. */
typedef struct {
    _Alignas(LARGEST_PAGE) volatile Variant variant;

    _Alignas(128) uint32_t lock; /* a futex: 0 free, 1 held, 2 held and awaited */
    char *arena;
    size_t arena_left;
} ForkWiped;

extern ForkWiped fork_wiped __attribute__((visibility("hidden")));

/* The thread whose events the hooks may record right now, or NULL to make them ask. */
extern THREAD_LOCAL struct Thread *volatile active_thread;

/* Inside a section no signal is delivered, errno is kept, and hooks do nothing: they can only come
 * from a function of the program that the shim called, such as its own memcpy. Sections nest. */
void section_begin(void);
void section_end(void);
unsigned section_depth(void);

/* Sets what `active_thread` will be when the outermost section ends. */
void section_activate(struct Thread *thread);

/* Takes signals out of the mask that the outermost section restores. */
void section_unblock(uint64_t signals);

/* The one lock of the process. Only inside a section; nests. */
void lock_acquire(void);
void lock_release(void);

/* Zeroed memory that is never freed, or NULL. Only inside a section. */
void *arena_allocate(size_t size);
char *arena_copy(const char *bytes, size_t count); /* adds a NUL */

#endif
