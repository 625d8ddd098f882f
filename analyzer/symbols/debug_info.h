/* Addresses to source lines, from the DWARF of one file, through libdw. */
#ifndef SYMBOLS_DEBUG_INFO_H
#define SYMBOLS_DEBUG_INFO_H

#include <elfutils/libdw.h>
#include <glib.h>

#include "symbols/binary.h"
#include "symbols/function.h"

typedef struct DebugInfo DebugInfo;

/* Reads `binary`, which is the module at `binary_path` or its debug file. The arguments must last
 * until the close, as the strings from here do. */
DebugInfo *debug_info_open(const Binary *binary, const char *binary_path,
                           const char *const *directories);
void debug_info_close(DebugInfo *info);

/* For what this file does not read itself; or NULL. */
struct Dwarf *debug_info_dwarf(const DebugInfo *info);

/* A sentence on the first thing that could not be read so far, or NULL. */
const char *debug_info_problem(const DebugInfo *info);

/* The symbol, or else the name, under which the source defines the function there; or NULL. */
const char *debug_info_symbol(DebugInfo *info, uint64_t address);

/* The entry of the function whose code starts at `address`: of several, the one for `symbol`. */
bool debug_info_function(DebugInfo *info, uint64_t address, const char *symbol,
                         Dwarf_Die *function);

/* Where several functions have the code at `address`, appends the same for the static ones. */
void debug_info_folded_symbols(DebugInfo *info, uint64_t address, GPtrArray *symbols);

/* Appends the SourceLines of an instruction, from the innermost inlined function to its host. */
void debug_info_lines(DebugInfo *info, uint64_t address, GArray *lines);

/* The name of the function that one of those lines belongs to, with its scopes: "Cache::find" or
 * "main::{lambda}". gcc has no symbol for what is local to a file. NULL, or the caller frees it. */
char *debug_info_scoped_name(DebugInfo *info, uint64_t address, guint line_index);

/* Sets the function's file and line to where its definition starts, if that is known. */
void debug_info_locate(DebugInfo *info, uint64_t address, Function *function);

/* Whether the function at `caller` holds an inlined copy of the one at `callee`. */
Inlining debug_info_inlining(DebugInfo *info, uint64_t caller, uint64_t callee);

#endif
