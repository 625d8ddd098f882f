/* Finds a symbol's definition in a module as the loader would, but with no lock, no allocation and
 * no effect on dlerror(). The module need not be relocated. */
#ifndef PRELOAD_PATCH_EXPORTS_H
#define PRELOAD_PATCH_EXPORTS_H

#include "patch/image.h"

typedef struct {
    const char *name;
    const char *version; /* or NULL */
} SymbolName;

typedef struct {
    uintptr_t address; /* 0 if there is none; of an indirect function, its resolver's */
    bool is_indirect;
} Definition;

typedef struct {
    uintptr_t bias;
    const Elf64_Sym *symbols;
    const char *names;
    const uint32_t *gnu_hash, *old_hash;
    const uint16_t *versions;
    const Elf64_Verdef *defined_versions;
    const Elf64_Verneed *needed_versions;
} Exports;

Exports exports_of(const Image *image);

/* What one of the module's own dynamic symbols asks for. */
SymbolName exports_name(const Exports *exports, uint32_t symbol);

uint32_t exports_hash(const char *name);
Definition exports_find(const Exports *exports, SymbolName name, uint32_t hash);

#endif
