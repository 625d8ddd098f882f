/* Plans of large modules, kept in files from one run to the next. Any trouble is just a miss. */
#ifndef PRELOAD_PATCH_CACHE_H
#define PRELOAD_PATCH_CACHE_H

#include "patch/plan.h"

/* `own` is the patcher: another build of it may plan differently. `folder` may be NULL. */
void cache_start(const char *folder, const Image *own);

/* Sums up all that the module's plan depends on, from its bytes in memory. 0 if the plan is not
 * worth keeping. */
uint64_t cache_fingerprint(const Image *image);

/* Fills in an empty plan. */
bool cache_load(Plan *plan, const Image *image, uint64_t fingerprint);
void cache_store(const Plan *plan, const Image *image, uint64_t fingerprint);

#endif
