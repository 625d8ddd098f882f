#include "symbols/variables.h"

#include <gelf.h>
#include <inttypes.h>

#include "symbols/die.h"
#include "symbols/module_state.h"
#include "symbols/names.h"
#include "symbols/range_map.h"

enum { MAX_NESTING = 64, MAX_DIMENSIONS = 8 };

typedef struct {
    Range range;
    const char *symbol;
} Object;

typedef struct {
    Range range;
    Dwarf_Die die;
} Described;

struct Variables {
    RangeMap *objects, *described;
    GStringChunk *strings;
};

/* ---- Symbols ---- */

static void add_table(Variables *variables, Elf *elf, Elf_Scn *section, size_t names) {
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, names, symbol.st_name);
        if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || !symbol.st_size || !name ||
            symbol.st_shndx == SHN_UNDEF)
            continue;
        Object object = {{symbol.st_value, symbol.st_size},
                         g_string_chunk_insert(variables->strings, name)};
        range_map_put(variables->objects, &object, sizeof object);
    }
}

static void add_objects(Variables *variables, const Binary *binary) {
    elf_version(EV_CURRENT);
    Elf *elf = binary ? elf_begin(binary->fd, ELF_C_READ, NULL) : NULL;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
            add_table(variables, elf, section, header.sh_link);
    elf_end(elf);
}

/* ---- Debug information ---- */

static uint64_t size_of(Dwarf_Die *type) {
    Dwarf_Word size = 0;
    return dwarf_aggregate_size(type, &size) == 0 ? size : 0;
}

static bool address_of(Dwarf_Die *variable, Dwarf_Addr *address) {
    Dwarf_Attribute location, entry;
    Dwarf_Op *steps;
    size_t count;
    if (!dwarf_attr(variable, DW_AT_location, &location) ||
        dwarf_getlocation(&location, &steps, &count) != 0 || count != 1)
        return false;
    *address = steps->number;
    if (steps->atom == DW_OP_addrx || steps->atom == DW_OP_GNU_addr_index)
        return dwarf_getlocation_attr(&location, steps, &entry) == 0 &&
               dwarf_formaddr(&entry, address) == 0;
    return steps->atom == DW_OP_addr;
}

static void add_described(Variables *variables, Dwarf_Die *parent, int depth) {
    Dwarf_Die die, type;
    if (depth > MAX_NESTING)
        return;
    EACH_CHILD (&die, parent) {
        int tag = dwarf_tag(&die);
        Dwarf_Addr address;
        if (tag == DW_TAG_variable && address_of(&die, &address) && die_type(&die, &type)) {
            Described described = {{address, size_of(&type)}, die};
            range_map_put(variables->described, &described, sizeof described);
        } else if (tag == DW_TAG_namespace || tag == DW_TAG_subprogram ||
                   tag == DW_TAG_lexical_block) {
            add_described(variables, &die, depth + 1);
        }
    }
}

static bool is_lock_type(Dwarf_Die *type) {
    static const char *const names[] = {
        "pthread_mutex_t", "pthread_rwlock_t", "pthread_cond_t", "mtx_t", "cnd_t", NULL};
    return g_strv_contains(names, die_name(type));
}

static bool add_path(GString *path, Dwarf_Die *type, uint64_t offset, int depth);

static uint64_t length_of(Dwarf_Die *dimension) {
    if (dwarf_hasattr(dimension, DW_AT_upper_bound))
        return die_number(dimension, DW_AT_upper_bound, UINT64_MAX) + 1;
    return die_number(dimension, DW_AT_count, 0);
}

static bool add_element(GString *path, Dwarf_Die *array, uint64_t offset, int depth) {
    Dwarf_Die element, dimension;
    uint64_t size = die_type(array, &element) ? size_of(&element) : 0, lengths[MAX_DIMENSIONS];
    if (!size || dwarf_child(array, &dimension) != 0)
        return false;
    size_t count = 0, at = path->len;
    do
        lengths[count++] = length_of(&dimension);
    while (count < MAX_DIMENSIONS && dwarf_siblingof(&dimension, &dimension) == 0);
    for (uint64_t index = offset / size; count-- > 0;) {
        uint64_t length = count && lengths[count] ? lengths[count] : UINT64_MAX;
        g_autofree char *subscript = g_strdup_printf("[%" PRIu64 "]", index % length);
        g_string_insert(path, (gssize)at, subscript);
        index /= length;
    }
    return add_path(path, &element, offset % size, depth + 1);
}

/* The standard library's own members, as in std::mutex and std::array, are left out. */
static bool add_member(GString *path, Dwarf_Die *whole, uint64_t offset, int depth) {
    Dwarf_Die member, type;
    size_t length = path->len;
    EACH_CHILD (&member, whole) {
        if (!member_is_data(&member) || !die_type(&member, &type))
            continue;
        uint64_t start = die_number(&member, DW_AT_data_member_location, 0);
        if (offset < start || offset - start >= size_of(&type))
            continue;
        const char *name = dwarf_diename(&member);
        if (name && !g_str_has_prefix(name, "_M_") && !g_str_has_prefix(name, "__"))
            g_string_append_printf(path, ".%s", name);
        if (add_path(path, &type, offset - start, depth + 1))
            return true;
        g_string_truncate(path, length);
    }
    return false;
}

/* False if there is no lock at that offset. */
static bool add_path(GString *path, Dwarf_Die *type, uint64_t offset, int depth) {
    Dwarf_Die inner;
    if (depth > MAX_NESTING)
        return false;
    if (is_lock_type(type))
        return offset == 0;
    switch (dwarf_tag(type)) {
    case DW_TAG_typedef:
    case DW_TAG_const_type:
    case DW_TAG_volatile_type:
        return die_type(type, &inner) && add_path(path, &inner, offset, depth + 1);
    case DW_TAG_array_type:
        return add_element(path, type, offset, depth);
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        return add_member(path, type, offset, depth);
    default:
        return false;
    }
}

/* ---- Names ---- */

Variables *variables_open(const Module *module) {
    Variables *variables = g_new(Variables, 1);
    *variables = (Variables){range_map_new(), range_map_new(), g_string_chunk_new(4096)};
    ModuleState *state = module_state_of(module);
    if (!module_state_has_file(state))
        return variables;
    const ModuleFiles *files = module_state_files(state);
    add_objects(variables, files->code);
    add_objects(variables, files->debug);

    DebugInfo *info = module_state_debug_info(state);
    Dwarf *dwarf = info ? debug_info_dwarf(info) : NULL;
    Dwarf_Die whole, split;
    for (Dwarf_CU *unit = NULL;
         dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &whole, &split) == 0;)
        add_described(variables, split.addr ? &split : &whole, 0);
    return variables;
}

void variables_close(Variables *variables) {
    range_map_free(variables->objects);
    range_map_free(variables->described);
    g_string_chunk_free(variables->strings);
    g_free(variables);
}

/* gcc numbers the static variables of functions, as in lock.2; clang writes function.lock. */
static GString *name_of_symbol(Variables *variables, const char *symbol) {
    g_autofree char *plain = g_strdup(symbol);
    char *dot = strrchr(plain, '.');
    if (dot && dot[1] && !dot[1 + strspn(dot + 1, G_CSET_DIGITS)] && !strstr(plain, ".lto_priv."))
        *dot = '\0';
    return g_string_new(names_from_symbol(plain, "", false, variables->strings).name);
}

char *variables_name_lock(Variables *variables, uint64_t offset) {
    const Object *object = range_map_find(variables->objects, offset);
    Described *described = range_map_find(variables->described, offset);
    if (described &&
        (object ? object->range.start != described->range.start : !dwarf_diename(&described->die)))
        described = NULL;
    if (!object && !described)
        return NULL;
    GString *name = object ? name_of_symbol(variables, object->symbol)
                           : g_string_new(dwarf_diename(&described->die));
    uint64_t inside = offset - (object ? object->range.start : described->range.start);
    size_t length = name->len;
    Dwarf_Die type;
    if (!described || !die_type(&described->die, &type) || !add_path(name, &type, inside, 0)) {
        g_string_truncate(name, length);
        if (inside)
            g_string_append_printf(name, "+0x%" PRIx64, inside);
    }
    return g_string_free(name, FALSE);
}
