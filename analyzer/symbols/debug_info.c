#include "symbols/debug_info.h"

#include "symbols/die.h"
#include "symbols/dwarf_file.h"
#include "symbols/names.h"
#include "symbols/range_map.h"
#include "symbols/scoped_name.h"
#include "symbols/source_paths.h"

enum { MAX_NESTING = 512 }; /* of entries; far beyond what compilers write */

/* libdw finds units by address only through .debug_aranges, which clang omits, and it searches a
 * whole unit for every address. So units are indexed here, and their functions on first use. */
struct DebugInfo {
    DwarfFile *file;
    const char *binary_path;
    RangeMap *units;     /* Code */
    RangeMap *functions; /* Code */
    GPtrArray *folded;   /* the Codes that only another leads to */
    GHashTable *indexed; /* the Dwarf_CUs whose functions are in `functions` */
    GHashTable *paths;   /* libdw's file names to full paths */
    GHashTable
        *inlined; /* a function's entry, by its `addr`, to the set of origins inlined in it */
};

typedef struct Code {
    Range range;
    Dwarf_Die die;
    struct Code *folded; /* another entry for the same code, or NULL */
} Code;

static void add_ranges(DebugInfo *info, RangeMap *map, Dwarf_Die *die) {
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
        bool discarded_by_linker = start == 0 || end <= start;
        if (discarded_by_linker)
            continue;
        Code code = {{start, end - start}, *die, NULL};
        const Code *known = range_map_find(map, start);
        if (known && known->range.start == start)
            g_ptr_array_add(info->folded, code.folded = g_memdup2(known, sizeof *known));
        range_map_put(map, &code, sizeof code);
    }
}

DebugInfo *debug_info_open(const Binary *binary, const char *binary_path,
                           const char *const *directories) {
    DebugInfo *info = g_new(DebugInfo, 1);
    *info = (DebugInfo){
        .file = dwarf_file_open(binary, directories),
        .binary_path = binary_path,
        .units = range_map_new(),
        .functions = range_map_new(),
        .folded = g_ptr_array_new_with_free_func(g_free),
        .indexed = g_hash_table_new(NULL, NULL),
        .paths = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .inlined = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
    };
    Dwarf *dwarf = info->file->dwarf;
    Dwarf_Die unit_die;
    int result = 1;
    for (Dwarf_CU *unit = NULL;
         dwarf && !(result = dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &unit_die, NULL));)
        add_ranges(info, info->units, &unit_die);
    if (result < 0 && !info->file->problem)
        info->file->problem = g_strdup_printf("The debug information of %s cannot be read: %s.",
                                              binary->path, dwarf_errmsg(-1));
    return info;
}

Dwarf *debug_info_dwarf(const DebugInfo *info) {
    return info->file->dwarf;
}

const char *debug_info_problem(const DebugInfo *info) {
    return info->file->problem;
}

void debug_info_close(DebugInfo *info) {
    if (!info)
        return;
    range_map_free(info->units);
    range_map_free(info->functions);
    g_ptr_array_unref(info->folded);
    g_hash_table_unref(info->indexed);
    g_hash_table_unref(info->paths);
    g_hash_table_unref(info->inlined);
    dwarf_file_close(info->file);
    g_free(info);
}

static bool may_hold_functions(int tag) {
    switch (tag) {
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_subprogram:
    case DW_TAG_lexical_block:
        return true;
    default:
        return false;
    }
}

static void index_functions(DebugInfo *info, Dwarf_Die *parent, int depth) {
    Dwarf_Die die;
    if (depth > MAX_NESTING)
        return;
    EACH_CHILD (&die, parent) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram)
            add_ranges(info, info->functions, &die);
        if (may_hold_functions(tag))
            index_functions(info, &die, depth + 1);
    }
}

static void index_unit(DebugInfo *info, Dwarf_Die *unit) {
    Dwarf_Die split; /* with -gsplit-dwarf, the entries are in a .dwo file */
    if (!g_hash_table_add(info->indexed, unit->cu) ||
        dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) != 0)
        return;
    index_functions(info, split.addr ? &split : unit, 0);
    if (!split.addr)
        dwarf_file_note_unsplit(info->file, unit, info->binary_path);
}

/* The unit that holds `address`, with its functions indexed, or NULL. */
static Dwarf_Die *find_unit(DebugInfo *info, uint64_t address) {
    Code *unit = range_map_find(info->units, address);
    if (!unit)
        return NULL;
    index_unit(info, &unit->die);
    return &unit->die;
}

static const char *full_path(DebugInfo *info, Dwarf_Die *unit, const char *file) {
    if (!file)
        return "";
    char *path = g_hash_table_lookup(info->paths, file);
    if (path)
        return path;
    path = source_path(file, die_string(unit, DW_AT_comp_dir), info->binary_path);
    g_hash_table_insert(info->paths, (void *)file, path);
    return path;
}

/* dwarf_decl_file() takes file 0 for "none", but DWARF 5 counts files from 0. The number refers to
 * the unit that holds the attribute, which after link-time optimisation is not the entry's own. */
static const char *file_of(DebugInfo *info, Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return "";
    return full_path(info, &unit, dwarf_filesrc(files, number, NULL, NULL));
}

static SourceLine line_from_table(DebugInfo *info, Dwarf_Die *unit, uint64_t address) {
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    int number = 0;
    dwarf_lineno(row, &number);
    return (SourceLine){.file = full_path(info, unit, dwarf_linesrc(row, NULL, NULL)),
                        .line = number,
                        .symbol = "",
                        .function_file = ""};
}

static const char *symbol_of(Dwarf_Die *function) {
    static const unsigned names[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    const char *symbol = NULL;
    for (size_t i = 0; !symbol && i < G_N_ELEMENTS(names); i++)
        symbol = die_string(function, names[i]);
    return symbol;
}

static void describe_function(DebugInfo *info, Dwarf_Die *function, SourceLine *line) {
    const char *symbol = symbol_of(function);
    line->symbol = symbol ? symbol : "";
    line->function_file = file_of(info, function, DW_AT_decl_file);
    line->function_line = die_number(function, DW_AT_decl_line, 0);
}

/* Finds the call that is inlined directly in `scope` and holds `address`. */
static bool find_inlined_call(Dwarf_Die *scope, uint64_t address, Dwarf_Die *call, int depth) {
    Dwarf_Die die;
    if (depth > MAX_NESTING)
        return false;
    EACH_CHILD (&die, scope) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&die, address) > 0) {
            *call = die;
            return true;
        }
        /* A block's own ranges may be missing, or miss some of what it holds. */
        if (tag == DW_TAG_lexical_block && find_inlined_call(&die, address, call, depth + 1))
            return true;
    }
    return false;
}

void debug_info_lines(DebugInfo *info, uint64_t address, GArray *lines) {
    Dwarf_Die *unit = find_unit(info, address);
    if (!unit)
        return;
    SourceLine innermost = line_from_table(info, unit, address);
    const Code *host = range_map_find(info->functions, address);
    if (host) {
        Dwarf_Die function = host->die, call;
        for (; find_inlined_call(&function, address, &call, 0); function = call) {
            SourceLine line = {.file = file_of(info, &call, DW_AT_call_file),
                               .line = die_number(&call, DW_AT_call_line, 0)};
            describe_function(info, &function, &line);
            g_array_prepend_val(lines, line);
        }
        describe_function(info, &function, &innermost);
    }
    if (host || *innermost.file)
        g_array_prepend_val(lines, innermost);
}

char *debug_info_scoped_name(DebugInfo *info, uint64_t address, guint line_index) {
    const Code *host = find_unit(info, address) ? range_map_find(info->functions, address) : NULL;
    g_autoptr(GArray) chain = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    for (Dwarf_Die die = host ? host->die : (Dwarf_Die){0}; host && chain->len < MAX_NESTING;) {
        g_array_prepend_val(chain, die);
        if (!find_inlined_call((Dwarf_Die *)chain->data, address, &die, 0))
            break;
    }
    return line_index < chain->len ? scoped_name(&g_array_index(chain, Dwarf_Die, line_index))
                                   : NULL;
}

void debug_info_locate(DebugInfo *info, uint64_t address, Function *function) {
    Dwarf_Die *unit = find_unit(info, address);
    if (!unit)
        return;
    Code *code = range_map_find(info->functions, address);
    for (Code *other = code && code->folded && function->alias_count ? code : NULL; other;
         other = other->folded)
        if (symbol_of(&other->die) &&
            symbol_is_defined_as(function->symbol, symbol_of(&other->die)))
            code = other;
    if (code) {
        function->file = file_of(info, &code->die, DW_AT_decl_file);
        function->line = die_number(&code->die, DW_AT_decl_line, 0);
    }
    /* Assembly code, lambdas and what the compiler generates may have no declaration. */
    if (!code || !*function->file || !function->line) {
        SourceLine first = line_from_table(info, unit, address);
        function->file = first.file;
        function->line = first.line;
    }
}

/* The same for every copy of a function, though each unit has entries of its own. */
static char *origin_of(Dwarf_Die *die) {
    return g_strdup_printf("%u %s", (unsigned)die_number(die, DW_AT_decl_line, 0), die_name(die));
}

static void collect_inlined(Dwarf_Die *scope, GHashTable *origins, int depth) {
    Dwarf_Die die;
    if (depth > MAX_NESTING)
        return;
    EACH_CHILD (&die, scope) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_inlined_subroutine)
            g_hash_table_add(origins, origin_of(&die));
        if (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block)
            collect_inlined(&die, origins, depth + 1);
    }
}

static bool find_function(DebugInfo *info, uint64_t address, Dwarf_Die *die) {
    const Code *code = find_unit(info, address) ? range_map_find(info->functions, address) : NULL;
    if (code)
        *die = code->die;
    return code != NULL;
}

const char *debug_info_symbol(DebugInfo *info, uint64_t address) {
    Dwarf_Die function;
    return find_function(info, address, &function) ? symbol_of(&function) : NULL;
}

bool debug_info_function(DebugInfo *info, uint64_t address, const char *symbol,
                         Dwarf_Die *function) {
    Code *first = find_unit(info, address) ? range_map_find(info->functions, address) : NULL;
    if (!first || first->range.start != address)
        return false;
    *function = first->die;
    for (Code *code = first; code; code = code->folded)
        if (symbol_of(&code->die) && symbol_is_defined_as(symbol, symbol_of(&code->die)))
            *function = code->die;
    return true;
}

void debug_info_folded_symbols(DebugInfo *info, uint64_t address, GPtrArray *symbols) {
    for (Code *unit = range_map_find(info->units, address); unit; unit = unit->folded)
        index_unit(info, &unit->die);
    Code *code = range_map_find(info->functions, address);
    for (code = code && code->folded ? code : NULL; code; code = code->folded)
        if (!dwarf_hasattr_integrate(&code->die, DW_AT_external) && symbol_of(&code->die))
            g_ptr_array_add(symbols, (void *)symbol_of(&code->die));
}

Inlining debug_info_inlining(DebugInfo *info, uint64_t caller, uint64_t callee) {
    Dwarf_Die host, guest;
    if (!find_function(info, caller, &host) || !find_function(info, callee, &guest))
        return INLINING_UNKNOWN;
    GHashTable *origins = g_hash_table_lookup(info->inlined, host.addr);
    if (!origins) {
        origins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        g_hash_table_insert(info->inlined, host.addr, origins);
        collect_inlined(&host, origins, 0);
    }
    g_autofree char *origin = origin_of(&guest);
    return g_hash_table_contains(origins, origin) ? INLINED : NOT_INLINED;
}
