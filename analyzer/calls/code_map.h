/* Which generated code lay at an address at a given time. */
#ifndef CALLS_CODE_MAP_H
#define CALLS_CODE_MAP_H

#include <glib.h>

#include "ftrace_record_format.h"
#include "symbols/function.h"

typedef struct CodeMap CodeMap;

CodeMap *code_map_new(void);
void code_map_free(CodeMap *map);

/* `function` is ignored if the record is of an unloading. */
void code_map_add(CodeMap *map, const FtCodeRecord *record, const Function *function);

/* A number from 1 for code_map_function(), or 0. Any thread may call it. */
uint32_t code_map_find(const CodeMap *map, uint64_t address, uint64_t ticks);

const Function *code_map_function(const CodeMap *map, uint32_t number);

#endif
