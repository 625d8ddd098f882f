/* The way in for code that was built with -finstrument-functions. */
#ifndef PRELOAD_HOOKS_H
#define PRELOAD_HOOKS_H

#include "base/system.h"

/* The section tells --check, and the sampler of a static program, that this code is ours. */
#define IN_HOOK_SECTION __attribute__((section("ftrace_hooks")))

EXPORTED void __cyg_profile_func_enter(void *function, void *return_address);
EXPORTED void __cyg_profile_func_exit(void *function, void *return_address);

#endif
