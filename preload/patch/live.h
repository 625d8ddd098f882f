/* Patching a process whose threads are running: PatchLive of interface.h. Every change to a module
 * is noted as an edit, so that it can be undone. All of it needs the host's lock. */
#ifndef PRELOAD_PATCH_LIVE_H
#define PRELOAD_PATCH_LIVE_H

#include "patch/area.h"
#include "patch/plan.h"

typedef enum {
    LIVE_OFF,
    LIVE_PLANNING, /* edits are only noted, and the analyzer makes them */
    LIVE_ON,       /* a module that is being loaded is written to as usual */
    LIVE_FROZEN,   /* nothing is patched or restored any more */
} LiveState;

extern LiveState live_state;

/* Before any of the area's jumps is written. False if there is no memory. */
bool live_note_area(Area *area, const Plan *plan, bool is_hook);

/* Likewise for `redirects`. */
bool live_note_redirects(void);

/* Notes an edit for each of the module's slots that leads, or would, to an import's original. */
void live_note_imports(const Image *image, const PatchImport *imports, size_t count);

void live_forget_module(uintptr_t begin, uintptr_t end);

PatchEdits live_edits(void);
PatchEdits live_freeze(void);
void live_note_undone(void);
void live_undo(void);
void live_forget(bool frees_trampolines);

#endif
