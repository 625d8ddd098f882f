/* A loaded module's dynamic symbols. Finds a definition as the loader would, but with no lock, no
 * allocation and no effect on dlerror(). Anywhere, while the module cannot be unloaded. */
#ifndef PRELOAD_EXPORTS_H
#define PRELOAD_EXPORTS_H

#include "names/dynamic.h"

/* What a program that is linked today would ask for. */
#define DEFAULT_VERSION ""

typedef struct {
    const char *name;
    const char *version; /* or NULL */
} SymbolName;

typedef struct {
    uintptr_t address; /* 0 if there is none; of an indirect function, its resolver's */
    bool is_indirect;
} Definition;

/* All zeros, it defines nothing. */
typedef struct {
    const struct link_map *map;
    const ElfW(Sym) * symbols;
    const char *names;
    const struct GnuHash *gnu_hash;
    const uint32_t *old_hash;
    const uint16_t *versions;
    const ElfW(Verdef) * defined_versions;
    const ElfW(Verneed) * needed_versions;
} Exports;

Exports exports_of(const struct link_map *map);

/* How many symbols there are, imports included. 0 if it defines none, which leaves that unknown. */
size_t exports_count(const Exports *exports);

/* What one of the module's own dynamic symbols asks for. */
SymbolName exports_name(const Exports *exports, uint32_t symbol);

uint32_t exports_hash(const char *name);
Definition exports_find(const Exports *exports, SymbolName name, uint32_t hash);

/* The same in one step, for a single search: the address, or 0. */
uintptr_t exports_address(const struct link_map *map, const char *name, const char *version);

bool exports_is_libc(const struct link_map *map);

#endif
