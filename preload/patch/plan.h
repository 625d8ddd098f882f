/* What to change in a module. A plan holds offsets from the image's beginning, so that it suits
 * any process; it does not depend on which functions the host wants. */
#ifndef PRELOAD_PATCH_PLAN_H
#define PRELOAD_PATCH_PLAN_H

#include "patch/image.h"
#include "patch/interface.h"
#include "patch/list.h"

/* An island is a long jump in the padding between two functions, for a short jump to lead to. */
typedef struct {
    uint32_t function;
    uint32_t island; /* 0 if the long jump fits the entry */
    uint8_t skipped; /* bytes of endbr64, which stay */
    uint8_t moved;   /* bytes of whole instructions */
    uint8_t loop_count;
    bool may_loop;     /* some loop still comes through the trampoline's head */
    bool reads_return; /* it is not traced, only given its true return address */
} PlanEntry;

/* A branch back to a function's first instruction. It is led past the recording. */
typedef struct {
    uint32_t branch_end;
    uint32_t island; /* 0 if the branch is a long one */
} PlanLoop;

typedef struct {
    List entries; /* by rising address */
    List loops;   /* in the order of their entries */
    uint32_t left[FT_LEFT_ALONE_COUNT];
} Plan;

/* These two fill in an empty plan, and belong to the processor's folder. */
FtPatchRefusal plan_module(Plan *plan, const Image *image);

/* Decodes only the given functions, which must be in rising order and of a kind that nothing
 * branches into. */
FtPatchRefusal plan_functions(Plan *plan, const Image *image, const uintptr_t *functions,
                              size_t count);

/* Frees what the planner keeps from one module to the next. */
void plan_rest(void);

static inline void plan_free(Plan *plan) {
    list_free(&plan->entries);
    list_free(&plan->loops);
    *plan = (Plan){0};
}

#endif
