#include "symbols/symbols.h"

#include <inttypes.h>

#include "symbols/debug_info.h"
#include "symbols/generated_names.h"
#include "symbols/module_files.h"
#include "symbols/module_kind.h"
#include "symbols/names.h"
#include "symbols/short_names.h"

/* The Functions of one kind in one module. */
typedef struct {
    GHashTable *by_offset;
    GHashTable *by_stem; /* "stem unit", to find the owner of a clone; NULL if it is ambiguous */
    size_t unnamed;
} FunctionIndex;

typedef struct {
    Module module;      /* first, so that a Module leads to the rest */
    RangeMap *recorded; /* the Symbols that traces carry */
    bool is_ada;
    FunctionIndex traced;
    FunctionIndex sampled;

    /* What comes from disk is read on first use. */
    bool searched;
    ModuleFiles files;
    RangeMap *on_disk;
    bool wants_lines;
    DebugInfo *debug_info;
    GHashTable *lines; /* offset to GArray of SourceLine */
} ModuleState;

struct Symbols {
    char **directories;
    GStringChunk *strings;
    GPtrArray *modules;
    GHashTable *modules_by_identity;
    GPtrArray *functions;
    GHashTable *named; /* "kind module name" to Function */
    size_t shortened;  /* how many functions there were when that was last done */
    size_t located;
    GPtrArray *warnings;
};

static ModuleState *state_of(const Module *module) {
    return (ModuleState *)module;
}

static const char *keep(Symbols *symbols, const char *text) {
    return g_string_chunk_insert(symbols->strings, text);
}

static GHashTable *new_text_table(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* ---- Modules ---- */

static FunctionIndex new_function_index(void) {
    return (FunctionIndex){g_hash_table_new(g_int64_hash, g_int64_equal), new_text_table(), 0};
}

static void clear_function_index(FunctionIndex *index) {
    g_hash_table_unref(index->by_offset);
    g_hash_table_unref(index->by_stem);
}

static void free_module(void *data) {
    ModuleState *state = data;
    range_map_free(state->recorded);
    range_map_free(state->on_disk);
    clear_function_index(&state->traced);
    clear_function_index(&state->sampled);
    g_hash_table_unref(state->lines);
    debug_info_close(state->debug_info);
    module_files_clear(&state->files);
    g_free(state);
}

Symbols *symbols_new(const char *const *directories) {
    Symbols *symbols = g_new(Symbols, 1);
    *symbols = (Symbols){
        .directories = g_strdupv((char **)directories),
        .strings = g_string_chunk_new(64 << 10),
        .modules = g_ptr_array_new_with_free_func(free_module),
        .modules_by_identity = new_text_table(),
        .functions = g_ptr_array_new_with_free_func(g_free),
        .named = new_text_table(),
        .warnings = g_ptr_array_new_with_free_func(g_free),
    };
    return symbols;
}

void symbols_free(Symbols *symbols) {
    if (!symbols)
        return;
    g_strfreev(symbols->directories);
    g_ptr_array_unref(symbols->modules);
    g_hash_table_unref(symbols->modules_by_identity);
    g_ptr_array_unref(symbols->functions);
    g_hash_table_unref(symbols->named);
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

    state = g_new(ModuleState, 1);
    *state = (ModuleState){
        .module = *identity,
        .recorded = range_map_new(),
        .traced = new_function_index(),
        .sampled = new_function_index(),
        .lines = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free,
                                       (GDestroyNotify)g_array_unref),
    };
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

static bool has_file(const Module *module) {
    return module->kind == MODULE_BINARY && *module->path;
}

static const ModuleFiles *files_of(const Symbols *symbols, ModuleState *state) {
    if (!state->searched && has_file(&state->module))
        module_files_find(&state->files, &state->module, (const char *const *)symbols->directories);
    state->searched = true;
    return &state->files;
}

/* ---- Functions ---- */

void symbols_add(Symbols *symbols, const Module *module, uint64_t offset, uint64_t size,
                 const char *symbol, const char *unit) {
    ModuleState *state = state_of(module);
    const Symbol *known = range_map_find(state->recorded, offset);
    if (!*symbol || (known && known->range.start == offset))
        return;
    Symbol entry = {
        {offset, size}, keep(symbols, symbol), g_string_chunk_insert_const(symbols->strings, unit)};
    range_map_put(state->recorded, &entry, sizeof entry);
    state->is_ada |= symbol_is_ada(symbol);
}

static const Symbol *find_on_disk(const Symbols *symbols, ModuleState *state, uint64_t offset) {
    if (!state->on_disk) {
        const ModuleFiles *files = files_of(symbols, state);
        state->on_disk = binary_read_symbols(files->code, files->debug);
    }
    return range_map_find(state->on_disk, offset);
}

static Function *add_function(Symbols *symbols, FunctionKind kind, const Module *module,
                              const char *name) {
    Function *function = g_new(Function, 1);
    *function = (Function){.index = symbols->functions->len,
                           .kind = kind,
                           .module = module,
                           .symbol = name,
                           .name = name,
                           .short_name = name,
                           .qualified_name = name,
                           .unit = "",
                           .file = ""};
    g_ptr_array_add(symbols->functions, function);
    return function;
}

static char *stem_key(const char *symbol, const char *unit) {
    GString *key = g_string_new_len(symbol, (gssize)symbol_stem_length(symbol));
    return g_string_free(g_string_append(g_string_append_c(key, ' '), unit), FALSE);
}

static const Function *function_for(Symbols *symbols, ModuleState *state, FunctionKind kind,
                                    const Symbol *symbol) {
    FunctionIndex *index = kind == FUNCTION_TRACED ? &state->traced : &state->sampled;
    Function *function;
    if (symbol->name) {
        function = add_function(symbols, kind, &state->module, symbol->name);
        function->unit = symbol->unit;
        state->is_ada |= symbol_is_ada(symbol->name);
        names_from_symbol(function, state->is_ada, symbols->strings);
        char *key = stem_key(symbol->name, symbol->unit);
        bool is_ambiguous = g_hash_table_contains(index->by_stem, key);
        g_hash_table_insert(index->by_stem, key, is_ambiguous ? NULL : function);
    } else {
        g_autofree char *name =
            g_strdup_printf("%s+0x%" PRIx64, state->module.name, symbol->range.start);
        function = add_function(symbols, kind, &state->module, keep(symbols, name));
        function->nameless = true;
        index->unnamed++;
    }
    function->offset = symbol->range.start;
    g_hash_table_insert(index->by_offset, &function->offset, function);
    return function;
}

const Function *symbols_function(Symbols *symbols, const Module *module, uint64_t offset) {
    ModuleState *state = state_of(module);
    const Function *function = g_hash_table_lookup(state->traced.by_offset, &offset);
    if (function)
        return function;
    const Symbol *symbol = range_map_find(state->recorded, offset);
    if (!symbol || symbol->range.start != offset)
        symbol = find_on_disk(symbols, state, offset);
    Symbol nameless = {{offset, 0}, NULL, ""};
    return function_for(symbols, state, FUNCTION_TRACED,
                        symbol && symbol->range.start == offset ? symbol : &nameless);
}

/* A clone is local even when its owner is global, and so has a unit that the owner lacks. */
static const Function *find_owner(const FunctionIndex *index, const Symbol *symbol) {
    const Function *owner = g_hash_table_lookup(index->by_offset, &symbol->range.start);
    if (owner || !symbol->name || symbol->name[symbol_stem_length(symbol->name)] != '.')
        return owner;
    g_autofree char *as_static = stem_key(symbol->name, symbol->unit);
    g_autofree char *as_global = stem_key(symbol->name, "");
    bool is_static = g_hash_table_contains(index->by_stem, as_static);
    return g_hash_table_lookup(index->by_stem, is_static ? as_static : as_global);
}

const Function *symbols_function_around(Symbols *symbols, const Module *module, uint64_t offset) {
    ModuleState *state = state_of(module);
    /* The vDSO names only its entry points. */
    Symbol nameless = module->kind == MODULE_VDSO ? (Symbol){{0, 0}, "[vdso]", ""}
                                                  : (Symbol){{offset, 0}, NULL, ""};
    const Symbol *symbol = range_map_find(state->recorded, offset);
    symbol = symbol ? symbol : find_on_disk(symbols, state, offset);
    symbol = symbol ? symbol : &nameless;
    const Function *owner = find_owner(&state->traced, symbol);
    owner = owner ? owner : find_owner(&state->sampled, symbol);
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
        own->name = own->short_name = own->qualified_name = keep(symbols, parsed.name);
        own->unit = keep(symbols, parsed.unit);
        symbols_place_function(symbols, function, parsed.file, parsed.line);
    }
    return function;
}

GPtrArray *symbols_functions(Symbols *symbols) {
    return symbols->functions;
}

void symbols_shorten_names(Symbols *symbols) {
    if (symbols->shortened < symbols->functions->len)
        short_names_assign(symbols->functions, symbols->strings);
    symbols->shortened = symbols->functions->len;
}

/* ---- Lines ---- */

static DebugInfo *debug_info_of(const Symbols *symbols, ModuleState *state) {
    if (!state->wants_lines) {
        const Binary *file = module_files_with_debug_info(files_of(symbols, state));
        state->debug_info = file ? debug_info_open(file->fd) : NULL;
    }
    state->wants_lines = true;
    return state->debug_info;
}

void symbols_place_function(Symbols *symbols, const Function *function, const char *file,
                            uint32_t line) {
    Function *own = symbols->functions->pdata[function->index];
    own->file = g_string_chunk_insert_const(symbols->strings, file);
    own->line = line;
}

void symbols_locate_functions(Symbols *symbols) {
    for (; symbols->located < symbols->functions->len; symbols->located++) {
        Function *function = symbols->functions->pdata[symbols->located];
        DebugInfo *info = debug_info_of(symbols, state_of(function->module));
        if (info)
            debug_info_locate(info, function->offset, function);
    }
}

const GArray *symbols_lines(Symbols *symbols, const Module *module, uint64_t offset) {
    ModuleState *state = state_of(module);
    GArray *lines = g_hash_table_lookup(state->lines, &offset);
    if (lines)
        return lines;
    lines = g_array_new(FALSE, FALSE, sizeof(SourceLine));
    DebugInfo *info = debug_info_of(symbols, state);
    if (info)
        debug_info_lines(info, offset, lines);
    g_hash_table_insert(state->lines, g_memdup2(&offset, sizeof offset), lines);
    return lines;
}

Inlining symbols_inlining(Symbols *symbols, const Function *caller, const Function *callee) {
    if (caller->module != callee->module)
        return NOT_INLINED;
    DebugInfo *info = debug_info_of(symbols, state_of(caller->module));
    return info ? debug_info_inlining(info, caller->offset, callee->offset) : INLINING_UNKNOWN;
}

/* ---- Warnings ---- */

#define FIND_THE_BINARY "Pass --symbols DIR with the binary that was traced, or record again."

char *symbols_explain_missing_lines(Symbols *symbols, const Module *module) {
    const ModuleFiles *files = files_of(symbols, state_of(module));
    if (!has_file(module))
        return g_strdup_printf("it is in %s, which has no file.", module->name);
    if (!files->code && !files->debug && files->problem)
        return g_strdup_printf("%s. " FIND_THE_BINARY, files->problem);
    return g_strdup_printf("%s has no debug information on it. Compile with -g, or pass "
                           "--symbols DIR with the debug file.",
                           module->path);
}

static char *explain_unnamed(const ModuleState *state, size_t count) {
    const ModuleFiles *files = &state->files;
    g_autofree char *effect =
        g_strdup_printf("%zu %s shown as %s+0xOFFSET", count,
                        count == 1 ? "function is" : "functions are", state->module.name);
    if (!has_file(&state->module))
        return g_strdup_printf("%s: the code has no file to take names from.", effect);
    if (module_files_have_symbol_table(files))
        return g_strdup_printf("%s: the symbol table of %s has no name for that code.", effect,
                               state->module.path);
    if (!files->code && files->problem)
        return g_strdup_printf("%s: %s. " FIND_THE_BINARY, effect, files->problem);
    return g_strdup_printf("%s: %s is stripped. Install its debug package, or pass --symbols DIR "
                           "with its debug file or an unstripped copy.",
                           effect, state->module.path);
}

GPtrArray *symbols_warnings(Symbols *symbols) {
    GPtrArray *warnings = symbols->warnings;
    g_ptr_array_set_size(warnings, 0);
    for (size_t i = 0; i < symbols->modules->len; i++) {
        const ModuleState *state = symbols->modules->pdata[i];
        size_t unnamed = state->traced.unnamed + state->sampled.unnamed;
        if (unnamed > 0)
            g_ptr_array_add(warnings, explain_unnamed(state, unnamed));
    }
    return warnings;
}
