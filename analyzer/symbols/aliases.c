#include "symbols/aliases.h"

#include <stdlib.h>

#include "ftrace_record_format.h"
#include "symbols/names.h"

typedef struct {
    const Symbol *symbol;
    Names names;
    bool is_defined; /* the debug information has the function under this name */
} Candidate;

static bool is_old_version(const Symbol *symbol) {
    const char *version = strchr(symbol->name, '@');
    return (symbol->traits & FT_SYMBOL_OLD_VERSION) ||
           (version && version[1] != '@' && !g_str_equal(version, "@plt"));
}

static bool is_mangled(const Candidate *candidate) {
    return !strstr(candidate->symbol->name, candidate->names.name);
}

static bool is_exported(const Symbol *symbol) {
    return !(symbol->traits & FT_SYMBOL_LOCAL);
}

/* Libraries define malloc as __libc_malloc, but people know it by the name that they call. */
static int obscurity(const Candidate *candidate) {
    enum { MOST_UNDERSCORES = 3 };
    const Symbol *symbol = candidate->symbol;
    if (symbol->traits & (SYMBOL_CHOSEN | SYMBOL_CALLED))
        return -1;
    if (symbol->traits & SYMBOL_DROPPED)
        return 8 * (MOST_UNDERSCORES + 1);
    int underscores = (int)MIN(strspn(candidate->names.qualified_name, "_"), MOST_UNDERSCORES);
    bool is_private = underscores > 0 && !is_exported(symbol) && !is_mangled(candidate);
    return 8 * underscores + 4 * g_str_has_prefix(symbol->name, "__GI_") + 2 * is_private +
           is_old_version(symbol);
}

/* People export a static function through an alias, and make aliases weak; hardly the reverse. */
static int unlikeliness(const Symbol *symbol) {
    if (symbol->name[symbol_stem_length(symbol->name)] == '.')
        return 4;
    if (symbol->traits & FT_SYMBOL_LOCAL)
        return *symbol->unit ? 0 : 3;
    return symbol->traits & FT_SYMBOL_WEAK ? 2 : 1;
}

static int by_merit(const void *left, const void *right) {
    const Candidate *a = left, *b = right;
    int order = obscurity(a) - obscurity(b);
    order = order ? order : b->is_defined - a->is_defined;
    order = order ? order : unlikeliness(a->symbol) - unlikeliness(b->symbol);
    order = order ? order : (int)strlen(a->names.name) - (int)strlen(b->names.name);
    order = order ? order : strcmp(a->symbol->name, b->symbol->name);
    return order ? order : strcmp(a->symbol->unit, b->symbol->unit);
}

static void put_best_first(Candidate *all, size_t count, const Naming *naming) {
    qsort(all, count, sizeof *all, by_merit);
    bool is_open = false;
    for (size_t i = 1; i < count && obscurity(&all[i]) == obscurity(all); i++)
        is_open |= !g_str_equal(all[i].names.name, all->names.name);
    const char *symbol =
        is_open ? naming->defined_name(naming->data, all->symbol->range.start) : NULL;
    if (!symbol)
        return;
    for (size_t i = 0; i < count; i++)
        all[i].is_defined = symbol_is_defined_as(all[i].symbol->name, symbol);
    qsort(all, count, sizeof *all, by_merit);
}

/* Whether it is only a library's other spelling of `best`: _IO_puts of puts, open64 of open. */
static bool is_internal_spelling(const Candidate *other, const Candidate *best) {
    const char *name = other->names.name, *known = best->names.name;
    if (is_old_version(other->symbol) || g_str_has_prefix(other->symbol->name, "__GI_"))
        return true;
    if (best->symbol->traits & SYMBOL_CALLED)
        return !(other->symbol->traits & SYMBOL_CALLED);
    if (!is_exported(other->symbol) && g_str_has_suffix(name, "_ifunc"))
        return true;
    if ((other->symbol->traits & FT_SYMBOL_WEAK) && g_str_has_prefix(name, known) &&
        g_str_equal(name + strlen(known), "64"))
        return true;
    return *name == '_' && !is_mangled(other) &&
           (strstr(name, known + strspn(known, "_")) ||
            (*known == '_' && is_exported(best->symbol) && !is_exported(other->symbol)));
}

/* Static functions of one name in two files are two functions. */
static char *function_key(const Candidate *candidate, const Candidate *best) {
    const char *unit = *candidate->symbol->unit && *best->symbol->unit ? candidate->symbol->unit
                                                                       : best->symbol->unit;
    return g_strconcat(candidate->names.name, "\n", unit, NULL);
}

static void list_aliases(Function *function, const Candidate *all, size_t count,
                         GStringChunk *strings) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) list = g_string_new(NULL);
    Alias *aliases = g_new(Alias, count - 1);
    g_hash_table_add(seen, function_key(all, all));
    for (size_t i = 1; i < count; i++) {
        const Symbol *symbol = all[i].symbol;
        AliasKind kind = !g_hash_table_add(seen, function_key(&all[i], all)) ? ALIAS_REPEAT
                         : is_internal_spelling(&all[i], all)                ? ALIAS_INTERNAL
                                                                             : ALIAS_OTHER;
        aliases[i - 1] =
            (Alias){kind, symbol->name, all[i].names.name, all[i].names.qualified_name};
        g_string_append_printf(list, "%u\t%s\t%s\n", symbol->traits % SYMBOL_CHOSEN, symbol->name,
                               symbol->unit);
    }
    function->aliases = aliases;
    function->alias_count = count - 1;
    function->alias_list = g_string_chunk_insert(strings, list->str);
}

void aliases_name_function(Function *function, const Symbol *symbols, const Naming *naming) {
    size_t count = 1;
    for (const Symbol *symbol = symbols->next; symbol; symbol = symbol->next)
        count++;
    g_autofree Candidate *all = g_new(Candidate, count);
    Candidate *next = all;
    for (const Symbol *symbol = symbols; symbol; symbol = symbol->next)
        *next++ = (Candidate){symbol, .names = names_from_symbol(symbol->name, symbol->unit,
                                                                 naming->is_ada, naming->strings)};
    if (count > 1) {
        put_best_first(all, count, naming);
        list_aliases(function, all, count, naming->strings);
    }
    function->symbol = all->symbol->name;
    function->unit = all->symbol->unit;
    function->is_old_version = is_old_version(all->symbol);
    function->is_library_call = all->symbol->traits & SYMBOL_CALLED;
    function->name = function->long_name = all->names.name;
    function->qualified_name = all->names.qualified_name;
    function->short_name = function->name;
}

void aliases_restore(SymbolMap *map, uint64_t offset, const char *alias_list) {
    g_auto(GStrv) lines = g_strsplit(alias_list, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, "\t", 3);
        if (g_strv_length(fields) == 3 && *fields[1])
            symbol_map_add(map, &(Symbol){{offset, 1},
                                          fields[1],
                                          fields[2],
                                          .traits = strtoul(fields[0], NULL, 10) % SYMBOL_CHOSEN});
    }
}
