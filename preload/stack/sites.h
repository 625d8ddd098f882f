/* Decides, once, how a call is recorded, and remembers the answer for the hooks.
 *
 * The answer is a frame's `value`, which is never 0:
 *   with a log   the function's id, or 0 for a call that is left out; above it the filters' scope
 *   with a tree  the call's node plus VALUE_COUNTED, or the caller's node for a call left out */
#ifndef PRELOAD_SITES_H
#define PRELOAD_SITES_H

#include "base/table.h"
#include "life/thread.h"

enum { VALUE_COUNTED = 1 };

ALWAYS_INLINE uint32_t value_function(uint64_t value) {
    return (uint32_t)value;
}

ALWAYS_INLINE FtNode *value_node(uint64_t value) {
    return (FtNode *)(uintptr_t)(value & ~(uint64_t)VALUE_COUNTED);
}

typedef struct {
    _Alignas(64) Table table;
    uint64_t salt; /* a new one makes the hooks forget all that they knew */
} SiteCache;

extern SiteCache site_cache __attribute__((visibility("hidden")));

/* The key under which a hook finds its value in `site_cache.table`. It includes how far the stack
 * has grown since the top frame was entered. That distance is fixed for a given call, so a hit also
 * shows that the top frame is still alive: after a jump out of it, the hook misses, and repair.h
 * looks. */
ALWAYS_INLINE uint64_t sites_tag(Variant variant, uint64_t salt, const Frame *top,
                                 const Frame *frame) {
    uint64_t tag = frame->site * salt + frame->function + (top->sp - frame->sp);
    if (variant == VARIANT_FILTERED) /* unseen by a hook that began before the filtering */
        tag += 1;
    if (variant == VARIANT_SUMMARY)
        tag += top->path;
    if (variant == VARIANT_GENERAL)
        tag += top->value >> 32 << 32;
    return tag * salt;
}

/* The parent's node would do as a key, but it is itself the result of a lookup. A hash needs no
 * memory, so that the cache misses of nested calls overlap. */
ALWAYS_INLINE uint64_t sites_path(const Frame *top, uintptr_t function) {
    uint64_t mixed = (top->path + function) * TABLE_MULTIPLIER;
    return mixed << 29 | mixed >> 35;
}

/* What stays true for the life of the process: ids, and the nodes of trees. */
extern Table sites_facts;

/* Only inside a section, with the lock held. */
bool sites_begin(void);

/* All of the rest anywhere. */

/* The value of frame 0. */
uint64_t sites_bottom_value(const Thread *thread);

/* Does what a hook does: sets the frame's value, if it is known. */
bool sites_recall(const Thread *thread, Frame *frame);

/* Sets the value of a frame that is about to go on top of the thread's stack. With `remember`, the
 * hook will find it by itself from now on. */
void sites_resolve(Thread *thread, Frame *frame, bool remember);

/* table_add(), with room made first. */
void sites_remember(Thread *thread, Table *table, uint64_t tag, uint64_t value);

typedef struct {
    uint64_t facts; /* its function id, in the low half */
    char name[];
} Label;

/* A region or a mark, or NULL. It lasts, whatever becomes of `name`. */
const Label *sites_label(Thread *thread, const char *name);

/* The id of a sampled address. Only inside a section. */
uint32_t sites_address(Thread *thread, uintptr_t address);

/* Around dlclose(), after which an address may mean another function. */
void sites_unloading(int change);

void sites_pause(bool paused);
bool sites_paused(void);

#endif
