/* A call as a way in reports it, and as the shadow stack keeps it. */
#ifndef PRELOAD_FRAME_H
#define PRELOAD_FRAME_H

#include "base/table.h"
#include "ftrace_format.h"

/* All that the recorder is told. Inlined functions call the hooks too, with their host's return
 * address and stack pointer. */
typedef struct {
    uintptr_t function;
    uintptr_t site; /* one of the places that lead here: where a hook returns, or a patched call */
    uintptr_t return_address;
    uintptr_t sp; /* at the call of a hook; or at a patched entry, where it is the return slot */
} Call;

typedef struct {
    uint32_t function_id; /* 0 for a call that is left out */
    uint32_t scope;       /* for the filters; never 0 */
} LogVerdict;

typedef struct {
    uint64_t tagged_node; /* the call's node plus 1, or the caller's for a call that is left out */
} TreeVerdict;

/* How a call is recorded. The sink says which member holds. */
typedef union {
    LogVerdict log;
    TreeVerdict tree;
    uint64_t bits; /* for a table, or 0 for no verdict */
} Verdict;

ALWAYS_INLINE TreeVerdict tree_verdict(const FtNode *node, bool is_counted) {
    return (TreeVerdict){(uintptr_t)node | is_counted};
}

ALWAYS_INLINE bool tree_verdict_is_counted(TreeVerdict verdict) {
    return verdict.tagged_node & 1;
}

ALWAYS_INLINE FtNode *tree_verdict_node(TreeVerdict verdict) {
    return (FtNode *)(uintptr_t)(verdict.tagged_node & ~UINT64_C(1));
}

typedef enum {
    FRAME_BOTTOM, /* frame 0 */
    FRAME_HOOKED,
    FRAME_PATCHED,
    FRAME_REGION, /* from ftrace.h; it lies where the frame below it does */
    FRAME_SWITCH, /* no call: the frames above it are on a coroutine's stack */
} FrameKind;

typedef union {
    struct {
        uint8_t kind;       /* FrameKind */
        uint8_t tail_calls; /* how many frames below it share its return slot */
        bool is_far;        /* so far below its parent that it may be on another stack */
        bool is_handler;    /* the outermost on a signal stack that lies above its parent */
        bool saw_setjmp;    /* it was on top during one */
        bool is_doubted;    /* it may have ended unseen */
        bool is_timed;      /* for stack/slow_call.h */
        bool has_no_stub;   /* it was open before its function was patched */
    };
    uint64_t bits; /* for writing them all at once */
} FrameTraits;

/* A region or a mark. */
typedef struct {
    uint64_t facts; /* private to ids.c */
    char name[];
} Label;

/* One open call. */
typedef struct {
    _Alignas(8) union {
        uintptr_t function;
        const Label *region; /* of a FRAME_REGION */
    };
    uintptr_t site;
    uintptr_t return_address;
    uint64_t sp;
    Verdict verdict;
    union {
        uint32_t generation; /* until it is pushed: of the process that the verdict is for */
        uint64_t path;       /* then, for a tree: a hash of the counted functions from the root */
    };
    FrameTraits traits;
    uint64_t entered_at; /* in ticks, if it `is_timed` */
} Frame;

/* Frame 0's `sp` is this much above where the thread began, and so above all others. */
#define FRAME_BOTTOM_OFFSET (UINT64_C(1) << 62)

ALWAYS_INLINE Frame frame_of(FrameKind kind, const Call *call) {
    return (Frame){.function = call->function,
                   .site = call->site,
                   .return_address = call->return_address,
                   .sp = call->sp,
                   .traits.bits = kind};
}

/* Whether two frames are in the very same place, as those that are inlined in one host are. */
static inline bool frame_is_inlined_beside(const Frame *open, const Frame *frame) {
    return frame->traits.kind != FRAME_PATCHED && open->traits.kind != FRAME_PATCHED &&
           open->sp == frame->sp && open->return_address == frame->return_address;
}

/* The frame that a region lies in, but none below `lowest`; or the frame itself. */
static inline const Frame *frame_below_regions(const Frame *frame, const Frame *lowest) {
    while (frame > lowest && frame->traits.kind == FRAME_REGION)
        frame--;
    return frame;
}

enum { FRAME_PATH_ROTATION = 29 };

ALWAYS_INLINE uint64_t frame_path(const Frame *parent, uintptr_t function) {
    uint64_t mixed = (parent->path + function) * TABLE_MULTIPLIER;
    return mixed << FRAME_PATH_ROTATION | mixed >> (64 - FRAME_PATH_ROTATION);
}

#endif
