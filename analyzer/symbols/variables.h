/* Names the locks among a module's variables, from its symbols and its debug information. */
#ifndef SYMBOLS_VARIABLES_H
#define SYMBOLS_VARIABLES_H

#include <glib.h>

#include "symbols/function.h"

typedef struct Variables Variables;

/* `module` is one of a Symbols, which must outlive the result. */
Variables *variables_open(const Module *module);
void variables_close(Variables *variables);

/* Of the lock or condition variable at `offset`: "queue_lock", "cache.shards[3].mutex"; without
 * debug information, "cache+0x1c0"; and NULL without a symbol. The caller frees it. */
char *variables_name_lock(Variables *variables, uint64_t offset);

#endif
