/* Where a lock function was called: a stack that is just deep enough to reach the lock's holder.
 *
 * That is the innermost function that is still running at the release, which std::mutex::lock() or
 * a program's own wrapper never is. The first release shows which one it is, and later calls unwind
 * no further. Anywhere, unless a function says otherwise. */
#ifndef PRELOAD_SITES_H
#define PRELOAD_SITES_H

#include "locks/locker.h"
#include "names/eh_frame.h"
#include "names/modules.h"

typedef enum { SITE_UNDECIDED, SITE_PASSES_ON, SITE_HOLDS } SiteRole;

typedef struct Site {
    uint32_t id; /* 0 if there was no room for it */
    volatile SiteRole role;
    EhRule rule;
    bool is_short, is_standard; /* its function; the latter if that is in namespace std */
} Site;

/* The function that has called a wrapper. */
typedef struct {
    uintptr_t pc, sp, fp;
} Caller;

#define CALLER()                                                                                   \
    ((Caller){(uintptr_t)__builtin_return_address(0), CALLER_STACK_POINTER(),                      \
              *(const uintptr_t *)__builtin_frame_address(0)})

extern Table sites_by_address __attribute__((visibility("hidden")));

/* For a new process. Only inside a section, with the lock held. */
bool sites_begin(void);

ALWAYS_INLINE TableKey sites_key(uint32_t inner, uintptr_t pc) {
    uint64_t context = (uint64_t)modules_unloads << 32 | inner;
    return (TableKey){(pc + context * TABLE_MULTIPLIER) * TABLE_MULTIPLIER, context, pc};
}

/* `lock` is the one that the caller is about to take, or 0. */
uint32_t sites_unwind(Locker *locker, const Caller *caller, uintptr_t lock);

/* The same, but quick where every frame has its role. */
uint32_t sites_follow(Locker *locker, const Site *first, uintptr_t pc, uintptr_t sp, uintptr_t fp,
                      uintptr_t lock);

ALWAYS_INLINE uint32_t sites_find(Locker *locker, Caller caller, uintptr_t lock) {
    const Site *site = (Site *)(uintptr_t)table_find(&sites_by_address, sites_key(0, caller.pc));
    if (LIKELY(site && site->role == SITE_HOLDS))
        return site->id;
    return sites_follow(locker, site, caller.pc, caller.sp, caller.fp, lock);
}

/* The lock of the locker's candidates, last taken at `site`, is being released. */
void sites_find_holder(Locker *locker, uint32_t site, const Caller *releaser);

/* The id of the module whose variables include `lock`, as it now lies; or 0. */
uint32_t sites_area_of(Thread *thread, uintptr_t lock);

#endif
