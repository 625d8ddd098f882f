#include "symbols/module_state.h"

#include "symbols/names.h"
#include "symbols/symbol_table.h"

static FunctionIndex new_function_index(void) {
    return (FunctionIndex){
        .by_offset = g_hash_table_new(g_int64_hash, g_int64_equal),
        .by_symbol = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .by_stem = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
}

static void clear_function_index(FunctionIndex *index) {
    g_hash_table_unref(index->by_offset);
    g_hash_table_unref(index->by_symbol);
    g_hash_table_unref(index->by_stem);
}

ModuleState *module_state_new(const Module *module, const char *const *directories) {
    ModuleState *state = g_new(ModuleState, 1);
    *state = (ModuleState){
        .module = *module,
        .directories = directories,
        .recorded = symbol_map_new(),
        .traced = new_function_index(),
        .sampled = new_function_index(),
        .resolvers = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free),
        .lines = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free,
                                       (GDestroyNotify)g_array_unref),
    };
    return state;
}

void module_state_free(void *data) {
    ModuleState *state = data;
    symbol_map_free(state->recorded);
    symbol_map_free(state->on_disk);
    clear_function_index(&state->traced);
    clear_function_index(&state->sampled);
    g_hash_table_unref(state->resolvers);
    g_hash_table_unref(state->lines);
    debug_info_close(state->debug_info);
    module_files_clear(&state->files);
    g_free(state);
}

/* ---- What comes from disk ---- */

bool module_state_has_file(const ModuleState *state) {
    return state->module.kind == MODULE_BINARY && *state->module.path;
}

const ModuleFiles *module_state_files(ModuleState *state) {
    if (!state->searched && module_state_has_file(state))
        module_files_find(&state->files, &state->module, state->directories);
    state->searched = true;
    return &state->files;
}

SymbolMap *module_state_symbols_on_disk(ModuleState *state) {
    if (!state->on_disk) {
        const ModuleFiles *files = module_state_files(state);
        state->on_disk = symbol_table_read(files->code, module_files_with_symbol_table(files));
    }
    return state->on_disk;
}

DebugInfo *module_state_debug_info(ModuleState *state) {
    if (!state->has_tried_debug_info) {
        const Binary *file = module_files_with_debug_info(module_state_files(state));
        state->debug_info =
            file ? debug_info_open(file, state->module.path, state->directories) : NULL;
    }
    state->has_tried_debug_info = true;
    return state->debug_info;
}

/* Looks no further than the recorded path, because this is asked of every module. */
static bool is_from_gold(ModuleState *state) {
    if (!state->knows_linker && module_state_has_file(state)) {
        g_autoptr(Binary) binary = binary_open(state->module.path, NULL);
        state->is_from_gold = binary && binary->is_from_gold;
    }
    state->knows_linker = true;
    return state->is_from_gold;
}

void module_state_add_dropped_symbols(ModuleState *state, SymbolMap *map, const Symbol *symbols) {
    bool is_saved = symbols->traits & SYMBOL_CHOSEN;
    DebugInfo *info = !is_saved && is_from_gold(state) ? module_state_debug_info(state) : NULL;
    if (!info)
        return;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    debug_info_folded_symbols(info, symbols->range.start, names);
    const Symbol *others = symbols->next; /* the new ones go before these */
    for (guint i = 0; i < names->len; i++) {
        bool is_known = symbol_is_defined_as(symbols->name, names->pdata[i]);
        for (const Symbol *other = others; other && !is_known; other = other->next)
            is_known = symbol_is_defined_as(other->name, names->pdata[i]);
        if (!is_known)
            symbol_map_add(
                map, &(Symbol){symbols->range, names->pdata[i], "", .traits = SYMBOL_DROPPED});
    }
}

/* ---- Functions and their clones ---- */

static char *key_of(const char *symbol, size_t length, const char *unit) {
    GString *key = g_string_new_len(symbol, (gssize)length);
    return g_string_free(g_string_append(g_string_append_c(key, ' '), unit), FALSE);
}

static void claim(GHashTable *owners, char *key, Function *function) {
    void *rival = NULL;
    bool is_ambiguous =
        g_hash_table_lookup_extended(owners, key, NULL, &rival) && rival != function;
    g_hash_table_insert(owners, key, is_ambiguous ? NULL : function);
}

void function_index_add(FunctionIndex *index, Function *function, const Symbol *symbols) {
    g_hash_table_insert(index->by_offset, &function->offset, function);
    for (const Symbol *symbol = symbols; symbol && symbol->name; symbol = symbol->next) {
        const char *name = symbol->name;
        size_t stem = symbol_stem_length(name);
        if (name[stem] == '.')
            claim(index->by_symbol, key_of(name, strlen(name), symbol->unit), function);
        else
            claim(index->by_stem, key_of(name, stem, symbol->unit), function);
    }
}

/* A clone is local even when its owner is global, and so has a unit that the owner lacks. */
static const Function *owner_of_clone(const FunctionIndex *index, const Symbol *clone) {
    const char *cold = strstr(clone->name, ".cold");
    size_t stem = symbol_stem_length(clone->name);
    g_autofree char *hot = cold ? key_of(clone->name, cold - clone->name, clone->unit) : NULL;
    g_autofree char *as_static = key_of(clone->name, stem, clone->unit);
    g_autofree char *as_global = key_of(clone->name, stem, "");
    if (hot && g_hash_table_contains(index->by_symbol, hot))
        return g_hash_table_lookup(index->by_symbol, hot);
    bool is_static = g_hash_table_contains(index->by_stem, as_static);
    return g_hash_table_lookup(index->by_stem, is_static ? as_static : as_global);
}

const Function *function_index_find_owner(const FunctionIndex *index, const Symbol *symbols) {
    const Function *owner = g_hash_table_lookup(index->by_offset, &symbols->range.start);
    for (const Symbol *symbol = symbols; !owner && symbol && symbol->name; symbol = symbol->next)
        if (symbol->name[symbol_stem_length(symbol->name)] == '.')
            owner = owner_of_clone(index, symbol);
    return owner;
}
