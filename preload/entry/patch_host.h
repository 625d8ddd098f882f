/* FTRACE_PATCH: loads the patcher, and tells it what to patch. */
#ifndef PRELOAD_PATCH_HOST_H
#define PRELOAD_PATCH_HOST_H

#include <stdbool.h>

/* Patches the modules that are new, if the settings ask for that. For the loader's constructors
 * and _init functions, outside a section. */
void patch_host_catch_up(void);

/* Loads the patcher, and patches nothing of the program's. Only inside a section. */
bool patch_host_load(void);

#endif
