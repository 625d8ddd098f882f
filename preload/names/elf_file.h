/* The symbol table of an executable or library, read where it lies. The shim needs names to apply
 * filters, and copies them into the trace so that they outlive the binary. */
#ifndef PRELOAD_ELF_FILE_H
#define PRELOAD_ELF_FILE_H

#include <link.h>

#include "base/system.h"
#include "ftrace_format.h"

typedef struct {
    uint32_t size;
    uint8_t bytes[FT_MAX_BUILD_ID];
} BuildId;

typedef struct {
    uint32_t next;  /* in the same bucket */
    uint32_t unit;  /* the STT_FILE symbol of a static function, or 0 */
    uint32_t stamp; /* for the caller's use */
} SymbolLinks;

typedef struct {
    uint64_t file_size;
    uint64_t file_mtime_ns;
    const ElfW(Sym) * symbols;
    size_t symbol_count;
    const char *names;
    size_t names_size;
    SymbolLinks *links; /* one for each symbol */
    uint32_t *buckets;  /* the functions by their address */
    size_t bucket_count;
    uintptr_t lowest;
} ElfFile;

/* The build id of an image that is loaded at `start`. Its size is 0 if there is none. */
BuildId elf_loaded_build_id(const void *start, uintptr_t bias);

/* Indexes the symbols of `path`, or of its debug file if it is stripped. A file with another build
 * id gives none. Returns 0 or -errno. Only inside a section, with the lock held. */
int elf_file_open(ElfFile *file, const char *path, const BuildId *build_id);

/* The same from the exported symbols in memory, for a library whose file is gone. */
void elf_file_from_memory(ElfFile *file, const struct link_map *map);

/* The index of the function that holds `offset`, or 0. */
uint32_t elf_file_symbol_at(const ElfFile *file, uintptr_t offset);

/* The index of the global function that the file defines under `name`, or 0. Slow. */
uint32_t elf_file_symbol_named(const ElfFile *file, const char *name);

const char *elf_file_name(const ElfFile *file, uint32_t symbol);

#endif
