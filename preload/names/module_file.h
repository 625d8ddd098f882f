/* Reads the symbols of the very file that a module was loaded from, whatever has become of its path
 * since. Only inside a section, with the lock held. */
#ifndef PRELOAD_MODULE_FILE_H
#define PRELOAD_MODULE_FILE_H

#include "names/elf_file.h"
#include "names/mapping.h"

typedef struct {
    const char *path;
    BuildId build_id;
    uint64_t size; /* these two as in FtModuleRecord */
    uint64_t mtime_ns;
    FileNumber number; /* known only while no other file can be given it */
    ElfFile elf;
} ModuleFile;

/* A module as the loader has it. */
typedef struct {
    const struct link_map *map;
    uintptr_t header; /* the address of its ELF header */
    BuildId build_id;
} Loaded;

void module_file_read(ModuleFile *file, const Loaded *loaded);

/* Whether `file`, which was read for a module of the same name, is also that of `loaded`. */
bool module_file_is_of(const ModuleFile *file, const Loaded *loaded);

#endif
