#include "symbols/symbols.h"

#include <inttypes.h>

#include "ftrace_record_format.h"
#include "symbols/aliases.h"
#include "symbols/explanations.h"
#include "symbols/generated_names.h"
#include "symbols/lines.h"
#include "symbols/marks.h"
#include "symbols/module_kind.h"
#include "symbols/names.h"
#include "symbols/short_names.h"

struct Symbols {
    char **directories;
    GStringChunk *strings;
    GPtrArray *modules;
    GHashTable *modules_by_identity;
    GPtrArray *functions;
    GHashTable *named;          /* "kind module name" to Function */
    GHashTable *called;         /* the symbols of library calls, to their Callee */
    size_t shortened;           /* how many functions there were when that was last done */
    GHashTable *shared_modules; /* NULL unless builds are being compared */
    size_t located;
    GPtrArray *warnings;
};

static const char *keep(Symbols *symbols, const char *text) {
    return g_string_chunk_insert(symbols->strings, text);
}

static GHashTable *new_text_table(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* ---- Modules ---- */

static void free_function(void *data) {
    Function *function = data;
    g_free((void *)function->aliases);
    g_free(function);
}

Symbols *symbols_new(const char *const *directories) {
    Symbols *symbols = g_new(Symbols, 1);
    *symbols = (Symbols){
        .directories = g_strdupv((char **)directories),
        .strings = g_string_chunk_new(64 << 10),
        .modules = g_ptr_array_new_with_free_func(module_state_free),
        .modules_by_identity = new_text_table(),
        .functions = g_ptr_array_new_with_free_func(free_function),
        .named = new_text_table(),
        .called = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .warnings = g_ptr_array_new_with_free_func(g_free),
    };
    return symbols;
}

const char *const *symbols_directories(const Symbols *symbols) {
    return (const char *const *)symbols->directories;
}

void symbols_free(Symbols *symbols) {
    if (!symbols)
        return;
    g_strfreev(symbols->directories);
    g_ptr_array_unref(symbols->modules);
    g_hash_table_unref(symbols->modules_by_identity);
    g_ptr_array_unref(symbols->functions);
    g_hash_table_unref(symbols->named);
    g_hash_table_unref(symbols->called);
    g_clear_pointer(&symbols->shared_modules, g_hash_table_unref);
    g_ptr_array_unref(symbols->warnings);
    g_string_chunk_free(symbols->strings);
    g_free(symbols);
}

/* Copies of a binary are one module wherever they lie, unless they were given different names. */
static char *identity_key(const Module *identity, const char *name) {
    if (*identity->build_id)
        return g_strdup_printf("%s %s", identity->build_id, name);
    return g_strdup_printf("%" PRIu64 ".%" PRIu64 " %s", identity->file_size,
                           identity->file_mtime_ns, identity->path);
}

const Module *symbols_module(Symbols *symbols, const Module *identity) {
    const char *slash = strrchr(identity->path, '/');
    const char *name = slash ? slash + 1 : identity->path;
    g_autofree char *key = identity_key(identity, name);
    ModuleState *state = g_hash_table_lookup(symbols->modules_by_identity, key);
    if (state)
        return &state->module;

    state = module_state_new(identity, (const char *const *)symbols->directories);
    state->module.path = keep(symbols, identity->path);
    state->module.kind = module_kind_of(identity->path);
    state->module.name = keep(symbols, name);
    state->module.build_id = keep(symbols, identity->build_id);
    g_ptr_array_add(symbols->modules, state);
    g_hash_table_insert(symbols->modules_by_identity, g_steal_pointer(&key), state);
    return &state->module;
}

const Module *symbols_module_without_file(Symbols *symbols, ModuleKind kind) {
    return symbols_module(symbols, &(Module){.path = module_kind_path(kind), .build_id = ""});
}

/* ---- Functions ---- */

void symbols_add(G_GNUC_UNUSED Symbols *symbols, const Module *module, const Symbol *symbol) {
    ModuleState *state = module_state_of(module);
    if (*symbol->name)
        symbol_map_add(state->recorded, symbol);
    state->is_ada |= symbol_is_ada(symbol->name);
}

typedef struct {
    const Module *module;
    uint64_t offset;
} Callee;

void symbols_add_called(Symbols *symbols, const Module *module, uint64_t offset, const char *name,
                        uint64_t code_offset) {
    symbols_add(symbols, module, &(Symbol){{offset, 1}, name, "", .traits = SYMBOL_CALLED});
    g_hash_table_insert(symbols->called, g_strdup(name),
                        g_memdup2(&(Callee){module, offset}, sizeof(Callee)));
    if (code_offset != offset)
        g_hash_table_insert(module_state_of(module)->resolvers,
                            g_memdup2(&code_offset, sizeof code_offset),
                            g_memdup2(&offset, sizeof offset));
}

void symbols_add_saved(Symbols *symbols, const Function *saved) {
    uint32_t traits = SYMBOL_CHOSEN | (saved->is_old_version ? FT_SYMBOL_OLD_VERSION : 0) |
                      (saved->is_library_call ? SYMBOL_CALLED : 0);
    symbols_add(symbols, saved->module,
                &(Symbol){{saved->offset, 1}, saved->symbol, saved->unit, .traits = traits});
    aliases_restore(module_state_of(saved->module)->recorded, saved->offset, saved->alias_list);
}

static Function *add_function(Symbols *symbols, FunctionKind kind, const Module *module,
                              const char *name) {
    Function *function = g_new(Function, 1);
    *function = (Function){.index = symbols->functions->len,
                           .kind = kind,
                           .module = module,
                           .symbol = name,
                           .name = name,
                           .long_name = name,
                           .short_name = name,
                           .qualified_name = name,
                           .unit = "",
                           .file = "",
                           .alias_list = ""};
    g_ptr_array_add(symbols->functions, function);
    return function;
}

static const char *defined_name(void *state, uint64_t offset) {
    DebugInfo *info = module_state_debug_info(state);
    return info ? debug_info_symbol(info, offset) : NULL;
}

static const Function *function_for(Symbols *symbols, ModuleState *state, FunctionKind kind,
                                    const Symbol *symbol) {
    FunctionIndex *index = kind == FUNCTION_TRACED ? &state->traced : &state->sampled;
    Function *function;
    if (symbol->name) {
        function = add_function(symbols, kind, &state->module, symbol->name);
        state->is_ada |= symbol_is_ada(symbol->name);
        bool is_recorded = symbol_map_at(state->recorded, symbol->range.start) == symbol;
        module_state_add_dropped_symbols(state, is_recorded ? state->recorded : state->on_disk,
                                         symbol);
        aliases_name_function(function, symbol,
                              &(Naming){state->is_ada, symbols->strings, defined_name, state});
    } else {
        g_autofree char *name =
            g_strdup_printf("%s+0x%" PRIx64, state->module.name, symbol->range.start);
        function = add_function(symbols, kind, &state->module, keep(symbols, name));
        function->nameless = true;
    }
    function->offset = symbol->range.start;
    function->size = symbol->range.size;
    function_index_add(index, function, symbol);
    return function;
}

const Function *symbols_function(Symbols *symbols, const Module *module, uint64_t offset) {
    ModuleState *state = module_state_of(module);
    const Function *function = g_hash_table_lookup(state->traced.by_offset, &offset);
    if (function)
        return function;
    const Symbol *symbol = symbol_map_at(state->recorded, offset);
    symbol = symbol ? symbol : symbol_map_at(module_state_symbols_on_disk(state), offset);
    Symbol nameless = {{offset, 0}, .unit = ""};
    return function_for(symbols, state, FUNCTION_TRACED, symbol ? symbol : &nameless);
}

/* The code that an indirect function has chosen, and a slot of the PLT, are part of a library call.
 */
static const Function *library_call_of(Symbols *symbols, ModuleState *state, const Symbol *symbol) {
    const uint64_t *resolver = g_hash_table_lookup(state->resolvers, &symbol->range.start);
    if (resolver)
        return symbols_function(symbols, &state->module, *resolver);
    if (!symbol->name || !symbol_is_slot(symbol->name))
        return NULL;
    g_autofree char *name = g_strndup(symbol->name, symbol_stem_length(symbol->name));
    const Callee *callee = g_hash_table_lookup(symbols->called, name);
    return callee ? symbols_function(symbols, callee->module, callee->offset) : NULL;
}

const Function *symbols_function_around(Symbols *symbols, const Module *module, uint64_t offset) {
    ModuleState *state = module_state_of(module);
    /* The vDSO names only its entry points. */
    Symbol nameless = module->kind == MODULE_VDSO ? (Symbol){{0, 0}, "[vdso]", .unit = ""}
                                                  : (Symbol){{offset, 0}, .unit = ""};
    const Symbol *symbol = symbol_map_find(state->recorded, offset);
    symbol = symbol ? symbol : symbol_map_find(module_state_symbols_on_disk(state), offset);
    symbol = symbol ? symbol : &nameless;
    const Function *owner = function_index_find_owner(&state->traced, symbol);
    owner = owner ? owner : library_call_of(symbols, state, symbol);
    owner = owner ? owner : function_index_find_owner(&state->sampled, symbol);
    return owner ? owner : function_for(symbols, state, FUNCTION_SAMPLED, symbol);
}

const Function *symbols_named(Symbols *symbols, FunctionKind kind, const Module *module,
                              const char *name) {
    g_autofree char *key = g_strdup_printf("%d %s %s", kind, module->path, name);
    Function *function = g_hash_table_lookup(symbols->named, key);
    if (!function) {
        function = add_function(symbols, kind, module, keep(symbols, name));
        g_hash_table_insert(symbols->named, g_steal_pointer(&key), function);
    }
    return function;
}

const Function *symbols_generated(Symbols *symbols, const char *label) {
    g_auto(GeneratedName) parsed = generated_name_parse(label);
    guint known = symbols->functions->len;
    const Module *module = symbols_module_without_file(symbols, MODULE_GENERATED);
    const Function *function = symbols_named(symbols, FUNCTION_SAMPLED, module, parsed.symbol);
    if (function->index >= known) {
        Function *own = symbols->functions->pdata[function->index];
        own->name = own->long_name = own->short_name = own->qualified_name =
            keep(symbols, parsed.name);
        own->unit = keep(symbols, parsed.unit);
        symbols_place_function(symbols, function, parsed.file, parsed.line);
    }
    return function;
}

GPtrArray *symbols_functions(Symbols *symbols) {
    return symbols->functions;
}

void symbols_shorten_names(Symbols *symbols) {
    if (symbols->shortened == symbols->functions->len)
        return;
    short_names_assign(symbols->functions, symbols->strings);
    marks_assign(symbols->functions, symbols->shared_modules, symbols->strings);
    symbols->shortened = symbols->functions->len;
}

void symbols_name_for_comparison(Symbols *symbols, const GPtrArray *base, const GPtrArray *head) {
    g_autoptr(GHashTable) in_base = g_hash_table_new(g_str_hash, g_str_equal);
    g_clear_pointer(&symbols->shared_modules, g_hash_table_unref);
    symbols->shared_modules = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; base && i < base->len; i++)
        g_hash_table_add(in_base, (void *)((const Module *)base->pdata[i])->name);
    for (guint i = 0; head && i < head->len; i++)
        if (g_hash_table_contains(in_base, ((const Module *)head->pdata[i])->name))
            g_hash_table_add(symbols->shared_modules,
                             (void *)((const Module *)head->pdata[i])->name);
    symbols->shortened = 0;
    symbols_shorten_names(symbols);
}

/* ---- What is learnt later ---- */

void symbols_mark_partial(const Function *function) {
    ((Function *)function)->calls_are_partial = true;
}

void symbols_set_size(const Function *function, uint64_t size) {
    ((Function *)function)->size = size;
}

void symbols_set_signature(const Function *function, const struct Signature *signature) {
    ((Function *)function)->signature = signature;
}

void symbols_place_function(Symbols *symbols, const Function *function, const char *file,
                            uint32_t line) {
    Function *own = symbols->functions->pdata[function->index];
    own->file = g_string_chunk_insert_const(symbols->strings, file);
    own->line = line;
}

void symbols_locate_functions(Symbols *symbols) {
    for (; symbols->located < symbols->functions->len; symbols->located++)
        lines_locate(symbols->functions->pdata[symbols->located]);
}

/* ---- Warnings ---- */

GPtrArray *symbols_warnings(Symbols *symbols, const GPtrArray *functions) {
    g_ptr_array_set_size(symbols->warnings, 0);
    explain_missing_names(symbols->modules, functions, symbols->warnings);
    return symbols->warnings;
}

void symbols_warn_of_lines(Symbols *symbols, GPtrArray *warnings) {
    for (size_t i = 0; i < symbols->modules->len; i++) {
        const ModuleState *state = symbols->modules->pdata[i];
        const char *problem =
            state->wants_lines && state->debug_info ? debug_info_problem(state->debug_info) : NULL;
        if (problem && !g_ptr_array_find_with_equal_func(warnings, problem, g_str_equal, NULL))
            g_ptr_array_add(warnings, g_strdup(problem));
    }
}
