/* What the processes of a run have in common. */
#ifndef CALLS_CATALOGUE_H
#define CALLS_CATALOGUE_H

#include "calls/libcalls.h"
#include "calls/patching.h"
#include "calls/pattern_use.h"
#include "symbols/symbols.h"

typedef struct {
    Symbols *symbols;
    GStringChunk *strings;
    GHashTable *functions; /* the set of Functions that records name */
    GPtrArray *modules;    /* these three lists have no repeats */
    GPtrArray *filters;    /* "VARIABLE=value" */
    GPtrArray *notes;
    GHashTable *listed; /* all that is in them */
    Patching patching;
    PatternUse *patterns;
    Libcalls *libcalls;
} Catalogue;

Catalogue catalogue_new(Symbols *symbols);
void catalogue_clear(Catalogue *catalogue);

/* Equal texts get equal pointers. */
const char *catalogue_keep(Catalogue *catalogue, const char *text);

/* Adds to one of the three lists, unless the item is there. */
void catalogue_list(Catalogue *catalogue, GPtrArray *list, const void *item);

/* Adds to `functions`, and returns the function. The second makes one that has only a name. */
const Function *catalogue_add(Catalogue *catalogue, const Function *function);
const Function *catalogue_add_named(Catalogue *catalogue, FunctionKind kind, ModuleKind module_kind,
                                    const char *name);

#endif
