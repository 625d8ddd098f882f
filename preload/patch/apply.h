/* Carries out a plan: all of it, or nothing. */
#ifndef PRELOAD_PATCH_APPLY_H
#define PRELOAD_PATCH_APPLY_H

#include "patch/area.h"
#include "patch/plan.h"

extern PatchHost patch_host;

typedef bool FunctionFilter(const struct link_map *map, uintptr_t function);

/* Leads the functions that pass `wants` (all, if that is NULL) to `thunk`. Sets the counts and the
 * refusal in `report`. Returns NULL if nothing was changed. */
Area *apply_plan(const Plan *plan, const Image *image, uintptr_t thunk, FunctionFilter *wants,
                 PatchReport *report);

#endif
