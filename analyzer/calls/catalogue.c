#include "calls/catalogue.h"

Catalogue catalogue_new(Symbols *symbols) {
    return (Catalogue){.symbols = symbols,
                       .strings = g_string_chunk_new(4096),
                       .functions = g_hash_table_new(NULL, NULL),
                       .modules = g_ptr_array_new(),
                       .filters = g_ptr_array_new(),
                       .notes = g_ptr_array_new(),
                       .listed = g_hash_table_new(NULL, NULL),
                       .patching = patching_new(),
                       .patterns = pattern_use_new(),
                       .libcalls = libcalls_new()};
}

void catalogue_clear(Catalogue *catalogue) {
    patching_clear(&catalogue->patching);
    libcalls_free(catalogue->libcalls);
    pattern_use_free(catalogue->patterns);
    g_hash_table_unref(catalogue->listed);
    g_ptr_array_unref(catalogue->notes);
    g_ptr_array_unref(catalogue->filters);
    g_ptr_array_unref(catalogue->modules);
    g_hash_table_unref(catalogue->functions);
    g_string_chunk_free(catalogue->strings);
}

const char *catalogue_keep(Catalogue *catalogue, const char *text) {
    return g_string_chunk_insert_const(catalogue->strings, text);
}

void catalogue_list(Catalogue *catalogue, GPtrArray *list, const void *item) {
    if (g_hash_table_add(catalogue->listed, (void *)item))
        g_ptr_array_add(list, (void *)item);
}

const Function *catalogue_add(Catalogue *catalogue, const Function *function) {
    g_hash_table_add(catalogue->functions, (void *)function);
    return function;
}

const Function *catalogue_add_named(Catalogue *catalogue, FunctionKind kind, ModuleKind module_kind,
                                    const char *name) {
    const Module *module = symbols_module_without_file(catalogue->symbols, module_kind);
    return catalogue_add(catalogue, symbols_named(catalogue->symbols, kind, module, name));
}
