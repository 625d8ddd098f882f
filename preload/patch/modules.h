/* Follows the loader's lists of modules, in all namespaces. */
#ifndef PRELOAD_PATCH_MODULES_H
#define PRELOAD_PATCH_MODULES_H

#include "patch/interface.h"

/* Patcher.patch_new_modules. */
void modules_patch_new(void);

/* PatchLive.plan. */
PatchEdits modules_plan_live(const PatchImport *imports, size_t count);

/* Runs in place of the empty function that the loader calls, for debuggers, around each change. */
void modules_loader_event(void);

#endif
