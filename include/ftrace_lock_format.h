/* What FTRACE_LOCKS adds to a trace: FT_CHUNK_LOCKS and its records. See docs/format.md. */
#ifndef FTRACE_LOCK_FORMAT_H
#define FTRACE_LOCK_FORMAT_H

#include <stdint.h>

enum { FT_MOST_HOLDS = 64, FT_MOST_SHARES = 16, FT_MOST_SITE_FRAMES = 12 };

/* A site is a short stack, from a call of a lock function outward. This adds its outermost frame.
 */
typedef struct {
    uint32_t id;
    uint32_t inner; /* the site without that frame, or 0 */
    uint32_t module;
    uint32_t is_short; /* its function could be a mere wrapper */
    uint64_t offset;   /* inside the call instruction */
} FtLockSiteRecord;

/* What a release has shown of the outermost function of a site. */
typedef struct {
    uint32_t site;
    uint32_t release; /* its site, if the function was still running; 0 if it is a short wrapper */
} FtLockRoleRecord;

/* Where a module lay whose variables include a lock. */
typedef struct {
    uint32_t id;
    uint32_t module;
    uint64_t bias; /* an address less this is an offset */
} FtLockAreaRecord;

typedef enum {
    FT_LOCK_MUTEX = 1,
    FT_LOCK_READ = 2,
    FT_LOCK_WRITE = 3,
    FT_LOCK_CONDITION = 4,
} FtLockKind;

typedef enum {
    FT_WAIT_SUCCEEDED = 0,
    FT_WAIT_GAVE_UP = 1, /* it timed out, or was cancelled */
} FtWaitOutcome;

/* The part of a wait that a holder, or a signaller, answers for. */
typedef struct {
    _Alignas(8) uint64_t ticks;
    uint32_t site; /* 0 if unknown */
    uint32_t thread;
} FtLockShare;

/* `share_count` FtLockShares follow. */
typedef struct {
    _Alignas(8) uint64_t lock; /* its address; in sums, 0 for any number of others */
    uint64_t ticks;
    union {
        struct {
            uint64_t start;
            uint64_t woken; /* when the last release or the signal came, or 0 */
        };
        struct { /* in sums */
            uint64_t count;
            uint64_t longest;
        };
    };
    uint32_t area; /* 0 for a lock outside every module */
    uint32_t site;
    uint32_t waker; /* the thread of `woken` */
    uint8_t kind;   /* FtLockKind */
    uint8_t outcome;
    uint16_t share_count;
} FtLockWait;

typedef struct {
    _Alignas(8) uint64_t lock;
    uint64_t since; /* 0 if that was before any of the present waits began */
    uint32_t site;
    uint32_t kind; /* FtLockKind */
} FtLockHold;

/* The first chunk of a thread's stream: what it holds, and what it waits for. */
typedef struct {
    uint32_t hold_count;
    uint32_t lost_waits;
    FtLockHold holds[FT_MOST_HOLDS];

    FtLockWait wait; /* its `lock` is 0 if there is none */
    /* Holds that have ended during it. Those of readers overlap, so may add up to over `held`. */
    FtLockShare shares[FT_MOST_SHARES];
    uint64_t held;

    /* In a wait for a condition, the shares are of this mutex, since the signal. */
    uint64_t mutex;
    uint32_t mutex_area;
    uint32_t is_surely_woken; /* the signal cannot have gone to another thread */
    FtLockShare signal;       /* `ticks` is when, or 0 */
} FtLockState;

/* Each later chunk: this, and then FtLockWaits. */
typedef struct {
    uint32_t used; /* bytes of them */
    uint32_t are_sums;
} FtLockWaitsHeader;

#endif
