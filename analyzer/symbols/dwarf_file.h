/* Opens the DWARF of a file for libdw, however it is stored. */
#ifndef SYMBOLS_DWARF_FILE_H
#define SYMBOLS_DWARF_FILE_H

#include <elfutils/libdw.h>

#include "symbols/binary.h"

typedef struct DwarfFile {
    Dwarf *dwarf;  /* or NULL */
    char *problem; /* what could not be read, as a sentence; or NULL */
    Elf *elf;
    GPtrArray *unpacked;      /* the contents of sections */
    Binary *shared_binary;    /* what dwz has moved out of several files, or NULL */
    struct DwarfFile *shared; /* the same, opened */
} DwarfFile;

/* `binary` must stay open. `directories` (NULL-terminated, or NULL) may hold the shared file. */
DwarfFile *dwarf_file_open(const Binary *binary, const char *const *directories);
void dwarf_file_close(DwarfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DwarfFile, dwarf_file_close)

/* For a unit of the module at `path` for which libdw has found no split unit. If it should have
 * one, that becomes the problem. */
void dwarf_file_note_unsplit(DwarfFile *file, Dwarf_Die *unit, const char *path);

#endif
