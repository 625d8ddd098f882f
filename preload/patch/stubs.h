/* A stub for each return address, and the index that finds it. See interface.h. */
#ifndef PRELOAD_PATCH_STUBS_H
#define PRELOAD_PATCH_STUBS_H

#include "patch/interface.h"

extern uint32_t stubs_index[];

void stubs_start(uintptr_t exit_thunk);

PatchStub stubs_find(uintptr_t return_address);

/* The rest need the host's lock. */
PatchStub stubs_make(uintptr_t return_address);

/* From now on, calls from functions with landing pads get no stubs. */
void stubs_avoid_landing_pads(void);

/* Frees the stubs that return into a module that has gone. */
void stubs_release(uintptr_t begin, uintptr_t end);

/* After a module has come, an address may have an unwind entry that had none. */
void stubs_forget_refusals(void);

#endif
