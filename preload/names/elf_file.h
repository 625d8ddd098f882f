/* The symbol table of an executable or library, read where it lies. The shim needs names to apply
 * filters, and copies them into the trace so that they outlive the binary. */
#ifndef PRELOAD_ELF_FILE_H
#define PRELOAD_ELF_FILE_H

#include "names/elf_image.h"

typedef struct {
    uint32_t next;  /* in the same bucket */
    uint32_t unit;  /* the STT_FILE symbol of a static function, or 0 */
    uint32_t stamp; /* for the caller's use */
} SymbolLinks;

typedef struct {
    const ElfW(Sym) * symbols;
    size_t symbol_count;
    bool is_complete;         /* it has the static functions too */
    const uint16_t *versions; /* one for each symbol, or NULL */
    const char *names;
    size_t names_size;
    SymbolLinks *links; /* one for each symbol */
    uint32_t *buckets;  /* the functions by their address */
    size_t bucket_count;
    uintptr_t lowest;
} ElfFile;

/* Indexes the symbols of the module at `path`, or of its debug file if it is stripped. False if it
 * has none. Only inside a section, with the lock held. */
bool elf_file_read(ElfFile *file, const ElfImage *image, const char *path, const BuildId *build_id);

/* The same from the exported symbols in memory, for a library whose file is out of reach. */
void elf_file_from_memory(ElfFile *file, const struct link_map *map);

/* Equal for two files only if their symbols are. */
uint64_t elf_file_checksum(const ElfFile *file);

/* The index of the first symbol of the function that holds `offset`, or 0. */
uint32_t elf_file_symbol_at(const ElfFile *file, uintptr_t offset);

/* The next symbol of the same function, or 0. */
uint32_t elf_file_next_alias(const ElfFile *file, uint32_t symbol);

uint32_t elf_file_traits(const ElfFile *file, uint32_t symbol); /* FtSymbolTraits */

/* Without a version, and without the $plt by which mold names a slot. */
size_t elf_name_length(const char *name);

/* The index of the global function that the file defines under `name`, or 0. Slow. */
uint32_t elf_file_symbol_named(const ElfFile *file, const char *name);

const char *elf_file_name(const ElfFile *file, uint32_t symbol);

#endif
