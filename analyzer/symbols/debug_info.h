/* Addresses to source lines, from the DWARF of one file, through libdw. */
#ifndef SYMBOLS_DEBUG_INFO_H
#define SYMBOLS_DEBUG_INFO_H

#include <glib.h>

#include "symbols/function.h"

typedef struct DebugInfo DebugInfo;

/* NULL if the file has no readable DWARF. `fd` must stay open; strings last until the close. */
DebugInfo *debug_info_open(int fd);
void debug_info_close(DebugInfo *info);

/* Appends the SourceLines of an instruction, from the innermost inlined function to its host. */
void debug_info_lines(DebugInfo *info, uint64_t address, GArray *lines);

/* Sets the function's file and line to where its definition starts, if that is known. */
void debug_info_locate(DebugInfo *info, uint64_t address, Function *function);

/* Whether the function at `caller` holds an inlined copy of the one at `callee`. */
Inlining debug_info_inlining(DebugInfo *info, uint64_t caller, uint64_t callee);

#endif
