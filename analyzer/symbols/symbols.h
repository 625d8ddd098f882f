/* Addresses to names. Owns every Module and Function that it returns.
 * Not thread-safe, because libbfd is not. */
#ifndef SYMBOLS_SYMBOLS_H
#define SYMBOLS_SYMBOLS_H

#include <glib.h>

#include "symbols/function.h"
#include "symbols/symbol_map.h"

typedef struct Symbols Symbols;

/* `directories` (NULL-terminated, or NULL) are searched for binaries and debug files. */
Symbols *symbols_new(const char *const *directories);
const char *const *symbols_directories(const Symbols *symbols);
void symbols_free(Symbols *symbols);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Symbols, symbols_free)

/* One Module for each distinct binary, whichever process or trace names it. Copies `identity`,
 * whose `name` and `kind` are ignored. */
const Module *symbols_module(Symbols *symbols, const Module *identity);

/* The one module of a kind that has no file: generated, labels or unknown. */
const Module *symbols_module_without_file(Symbols *symbols, ModuleKind kind);

/* A symbol that the trace carries. A binary is opened only for what these leave unnamed. */
void symbols_add(Symbols *symbols, const Module *module, const Symbol *symbol);

/* The same for the symbols of a function in a saved profile. */
void symbols_add_saved(Symbols *symbols, const Function *saved);

/* The instrumented function that starts at `offset`. The same arguments give the same Function. */
const Function *symbols_function(Symbols *symbols, const Module *module, uint64_t offset);

/* The function whose code holds `offset`: one that symbols_function() has returned if the code is
 * its own or a clone's (.cold, .isra.0), otherwise a FUNCTION_SAMPLED one. */
const Function *symbols_function_around(Symbols *symbols, const Module *module, uint64_t offset);

/* A function with only a name, in a module without a file. */
const Function *symbols_named(Symbols *symbols, FunctionKind kind, const Module *module,
                              const char *name);

/* The function at `offset` was called from another module as `name`, and so is shown as that. If it
 * is an indirect one, its code is elsewhere. */
void symbols_add_called(Symbols *symbols, const Module *module, uint64_t offset, const char *name,
                        uint64_t code_offset);

/* The function that a run-time compiler's label stands for. All the compilations of one
 * function give the same. */
const Function *symbols_generated(Symbols *symbols, const char *label);

/* Every Function so far, by its index. */
GPtrArray *symbols_functions(Symbols *symbols);

/* Brings `long_name` and `short_name` up to date; until then they may equal `name`. */
void symbols_shorten_names(Symbols *symbols);

/* From now on, a function looks the same in all builds. `base` and `head` hold the Modules of the
 * two sides, and are NULL until those are known. */
void symbols_name_for_comparison(Symbols *symbols, const GPtrArray *base, const GPtrArray *head);

/* Sets its `calls_are_partial`. */
void symbols_mark_partial(const Function *function);

/* Sets its `size`, as a saved profile remembers it. */
void symbols_set_size(const Function *function, uint64_t size);

/* Sets its `signature`. */
void symbols_set_signature(const Function *function, const struct Signature *signature);

/* Gives a function the place that a saved profile remembers for it. */
void symbols_place_function(Symbols *symbols, const Function *function, const char *file,
                            uint32_t line);

/* Fills `file` and `line` of every function. Reads debug information, so it is slow. */
void symbols_locate_functions(Symbols *symbols);

/* Messages on which of `functions` could not be named, and why. They belong to `symbols`, until the
 * next call. */
GPtrArray *symbols_warnings(Symbols *symbols, const GPtrArray *functions);

/* Adds texts to `warnings`, unless it has them, on the lines that were wanted and were unreadable.
 */
void symbols_warn_of_lines(Symbols *symbols, GPtrArray *warnings);

#endif
