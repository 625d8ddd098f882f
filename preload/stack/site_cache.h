/* Remembers the verdict on each call for the fast path, which finds it in one lookup.
 *
 * A verdict depends on the function, on the caller's verdict and on the salt. Those are compared,
 * so whatever a lookup finds is right. The hash adds the site, and how far the stack has grown
 * since the top frame was entered. That distance is fixed for a given call, so a hit also shows
 * that the top frame is still alive: after a jump out of it the lookup misses, and repair.h
 * looks. */
#ifndef PRELOAD_SITE_CACHE_H
#define PRELOAD_SITE_CACHE_H

#include "base/variant.h"
#include "record/thread.h"
#include "store/control.h"

typedef struct {
    _Alignas(64) uint64_t salt; /* a new one hides all that was known */
    volatile uint32_t command;  /* the control word, as last obeyed: another hides all too */
    Table table;
} SiteCache;

extern SiteCache site_cache __attribute__((visibility("hidden")));

ALWAYS_INLINE TableKey site_cache_key(Variant variant, uint64_t salt, uint32_t command,
                                      const Frame *top, const Frame *frame) {
    uint64_t hash = frame->site * salt + frame->function + (top->sp - frame->sp),
             context = salt + command;
    if (variant == VARIANT_FILTERED) /* unseen by a hook that began before the filtering */
        hash += 1;
    if (variant == VARIANT_GENERAL) {
        hash += (uint64_t)top->verdict.log.scope << 32;
        context += top->verdict.log.scope;
    }
    if (variant_is_tree(variant)) {
        /* The node is itself the result of a lookup. The path needs no memory, so that the cache
         * misses of nested calls overlap. */
        hash += top->path;
        context += (uintptr_t)tree_verdict_node(top->verdict.tree);
    }
    return (TableKey){hash * salt, frame->function, context};
}

/* Its bits are 0 if there is none. */
ALWAYS_INLINE Verdict site_cache_find(Variant variant, const Frame *top, const Frame *frame) {
    if (UNLIKELY(top->traits.is_doubted))
        return (Verdict){.bits = 0};
    TableKey key = site_cache_key(variant, site_cache.salt, control_word(), top, frame);
    return (Verdict){.bits = table_find(&site_cache.table, key)};
}

/* For a new process. Only inside a section, with the lock held. */
bool site_cache_begin(void);

/* All of the rest anywhere. */

static inline uint64_t site_cache_salt(void) {
    return __atomic_load_n(&site_cache.salt, __ATOMIC_RELAXED);
}

/* The salt itself says whether recording is paused, so that a verdict always fits its key. */
bool site_cache_salt_is_paused(uint64_t salt);
bool site_cache_is_paused(void);

/* Only inside a section, with the lock held. */
void site_cache_pause(bool paused, uint32_t command);
void site_cache_forget(void);

/* Keeps the verdict of a frame that is about to go on top, unless the salt has changed since it was
 * reached. */
void site_cache_add(Thread *thread, uint64_t salt, const Frame *frame);

/* Around an unloading, after which an address may mean another function. */
void site_cache_unloading(int change);

#endif
