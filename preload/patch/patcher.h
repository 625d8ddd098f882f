/* Patches one module. All of it needs the host's lock. */
#ifndef PRELOAD_PATCH_PATCHER_H
#define PRELOAD_PATCH_PATCHER_H

#include "patch/apply.h"

/* Asks the host whether it wants the module, and reports to it. `is_idle`: no other thread can be
 * running the module's code. Returns NULL if nothing was changed. */
Area *patcher_take_module(const Image *image, bool is_idle);

/* Leads one function to `thunk`, for good. */
bool patcher_take_function(uintptr_t function, uintptr_t thunk);

/* The module that holds `address`, which must be relocated. */
bool patcher_open_image(Image *image, uintptr_t address);

#endif
