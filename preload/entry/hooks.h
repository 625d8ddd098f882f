/* The way in for code that was built with -finstrument-functions. */
#ifndef PRELOAD_HOOKS_H
#define PRELOAD_HOOKS_H

#include "base/own_code.h"

EXPORTED void __cyg_profile_func_enter(void *function, void *return_address);
EXPORTED void __cyg_profile_func_exit(void *function, void *return_address);

#endif
