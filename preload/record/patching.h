/* What the recorder knows of the patcher, and what the trace says about it. */
#ifndef PRELOAD_PATCHING_H
#define PRELOAD_PATCHING_H

#include "base/system.h"
#include "patch/interface.h"

/* NULL unless FTRACE_PATCH has had it loaded. */
extern const Patcher *patcher __attribute__((visibility("hidden")));

/* Whether the code there is a trampoline or a stub. Anywhere. */
static inline bool patching_holds(uintptr_t pc) {
    return patcher && patcher->holds(pc);
}

/* Where the program's own code goes on after a return to `address`. Anywhere. */
static inline uintptr_t patching_real_return(uintptr_t address) {
    return patcher ? patch_real_return(patcher, address) : address;
}

/* These three only inside a section, with the lock held. */

/* Keeps what became of a module, for this process's records and those of its children. */
void patching_note_module(const PatchReport *report, const char *path, bool is_named);

/* Likewise, that one of the globs of FTRACE_PATCH has matched a module. */
void patching_note_match(size_t index, const char *glob);

/* Records that for every glob, and every module so far. */
void patching_describe(void);

#endif
