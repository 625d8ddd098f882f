/* Finds the files that are provably a recorded module or its debug file. */
#ifndef SYMBOLS_MODULE_FILES_H
#define SYMBOLS_MODULE_FILES_H

#include "symbols/binary.h"
#include "symbols/function.h"

typedef struct {
    Binary *code;  /* the binary itself, perhaps stripped, or NULL */
    Binary *debug; /* another file that adds symbols or debug information, or NULL */
    char *problem; /* why the binary is of no use, as a sentence without its full stop */
} ModuleFiles;

/* Looks at the recorded path, in `directories` (NULL-terminated, or NULL), wherever a debug link
 * or the build id leads, and on the servers in DEBUGINFOD_URLS. */
void module_files_find(ModuleFiles *files, const Module *module, const char *const *directories);
void module_files_clear(ModuleFiles *files);

/* The file that has DWARF, or NULL. */
const Binary *module_files_with_debug_info(const ModuleFiles *files);

/* The file that has the full symbol table, or NULL. */
const Binary *module_files_with_symbol_table(const ModuleFiles *files);

#endif
