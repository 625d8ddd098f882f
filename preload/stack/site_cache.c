#include "stack/site_cache.h"

#include "base/fork_wiped.h"
#include "base/lock.h"
#include "names/modules.h"
#include "record/frames.h"
#include "record/ids.h"
#include "record/pause.h"
#include "stack/extent.h"

enum { SALT_ODD = 1, SALT_PAUSED = 2 };

SiteCache site_cache;
static uint32_t times_forgotten;

/* Going back to an old salt brings back what was known under it. */
static void update_salt(bool paused) {
    uint64_t salt = table_hash(times_forgotten, paused) & ~(uint64_t)SALT_PAUSED;
    __atomic_store_n(&site_cache.salt, salt | SALT_ODD | (paused ? SALT_PAUSED : 0),
                     __ATOMIC_RELAXED);
}

bool site_cache_begin(void) {
    times_forgotten++; /* a hook that a forking handler has interrupted may yet add its verdict */
    update_salt(site_cache_is_paused());
    return table_begin(&site_cache.table);
}

bool site_cache_salt_is_paused(uint64_t salt) {
    return salt & SALT_PAUSED;
}

bool site_cache_is_paused(void) {
    return site_cache_salt_is_paused(site_cache_salt());
}

void site_cache_forget(void) {
    times_forgotten++;
    site_cache.table.is_stale = true;
    update_salt(site_cache_is_paused());
}

void site_cache_pause(bool paused, uint32_t command) {
    update_salt(paused);
    if (command != site_cache.command)
        site_cache_forget();
    site_cache.command = command;
}

void site_cache_add(Thread *thread, uint64_t salt, const Frame *frame) {
    if (!modules_unloading && salt == site_cache_salt())
        pause_add_to_table(
            thread, &site_cache.table,
            site_cache_key(fork_wiped.variant, salt, site_cache.command, frames_top(thread), frame),
            frame->verdict.bits);
}

void site_cache_unloading(int change) {
    section_begin();
    lock_acquire();
    modules_unloading += change;
    modules_unloads++;
    ids_forget_addresses();
    extent_forget_rules();
    site_cache_forget();
    lock_release();
    section_end();
}
