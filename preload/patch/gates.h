/* The gates of all traced modules: see PatchGates in interface.h. All of it needs the host's lock.
 */
#ifndef PRELOAD_PATCH_GATES_H
#define PRELOAD_PATCH_GATES_H

#include "names/exports.h"
#include "patch/area.h"
#include "patch/list.h"

typedef struct {
    GateWay way;
    const uintptr_t *slot;
    SymbolName name;
    Definition definition; /* a guess, until the slot is bound */
    uintptr_t implementation;
    uint8_t timing;     /* FtTiming */
    bool was_looked_at; /* at a call */
} Gate;

/* Every traced module has one, also if it has no gates. */
typedef struct {
    const struct link_map *map;
    uintptr_t begin, end;
    bool has_hooks;
    const struct link_map *group; /* the first of those that were loaded with it */
    Area *area;                   /* or NULL; its data are the gates */
    size_t count;
} GateSet;

extern List gate_sets;
extern const PatchGates gates_for_host;

static inline Gate *gates_of(const GateSet *set) {
    return set->area ? set->area->data : NULL;
}

/* Once new modules have their gates, and while the loader's lists hold still. */
void gates_guess_definitions(void);

/* A module has gone. Returns whether it had gates. */
bool gates_forget_module(uintptr_t begin, uintptr_t end);

/* Lets the calls of `function` pass from now on. Returns whether any gate led to it. */
bool gates_open(uintptr_t function);

/* At the end of an attachment: lets all calls pass, and then forgets the gates. */
void gates_open_all(void);
void gates_forget_all(void);

#endif
