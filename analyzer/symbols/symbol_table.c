#include "symbols/symbol_table.h"

#define PACKAGE "ftrace" /* bfd.h refuses to compile without it */
#include <bfd.h>
#include <dwarf.h>
#include <gelf.h>

#include "ftrace_record_format.h"

/* libbfd publishes neither the sizes nor the versions of symbols, so those come from libelf. */
typedef struct {
    asymbol **symbols;
    long count;
    Elf *elf;
    Elf_Data *entries; /* in the same order, after a null one */
    Elf_Data *versions;
} Table;

static void clear_table(Table *table) {
    g_free(table->symbols);
    elf_end(table->elf);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Table, clear_table)

static Elf_Data *section_of_type(Elf *elf, GElf_Word type) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == type)
            return elf_getdata(section, NULL);
    return NULL;
}

static Table read_table(const Binary *binary, bool dynamic) {
    if (!binary)
        return (Table){0};
    bfd *file = binary->bfd;
    long size =
        dynamic ? bfd_get_dynamic_symtab_upper_bound(file) : bfd_get_symtab_upper_bound(file);
    Table table = {.symbols = size > 0 ? g_try_malloc(size) : NULL};
    if (table.symbols)
        table.count = dynamic ? bfd_canonicalize_dynamic_symtab(file, table.symbols)
                              : bfd_canonicalize_symtab(file, table.symbols);
    elf_version(EV_CURRENT);
    table.elf = elf_begin(binary->fd, ELF_C_READ, NULL);
    table.entries = section_of_type(table.elf, dynamic ? SHT_DYNSYM : SHT_SYMTAB);
    table.versions = dynamic ? section_of_type(table.elf, SHT_GNU_versym) : NULL;
    return table;
}

static uint64_t size_of(const Table *table, long index) {
    GElf_Sym entry;
    return gelf_getsym(table->entries, (int)index + 1, &entry) ? entry.st_size : 0;
}

static uint32_t traits_of(const Table *table, long index) {
    enum { VERSION_IS_HIDDEN = 0x8000 };
    flagword flags = table->symbols[index]->flags;
    GElf_Versym version = 0;
    gelf_getversym(table->versions, (int)index + 1, &version);
    return (flags & BSF_LOCAL ? FT_SYMBOL_LOCAL : 0) | (flags & BSF_WEAK ? FT_SYMBOL_WEAK : 0) |
           (version & VERSION_IS_HIDDEN ? FT_SYMBOL_OLD_VERSION : 0);
}

/* What has no size is given this much, and the next entry in the map ends it. */
static uint64_t rest_of_section(const asection *section, uint64_t address) {
    uint64_t inside = address - section->vma;
    return inside < section->size ? section->size - inside : 0;
}

static void add_nameless(SymbolMap *map, const asection *section, uint64_t start) {
    if (rest_of_section(section, start) > 0)
        symbol_map_add(map, &(Symbol){{start, rest_of_section(section, start)}, .unit = ""});
}

/* .eh_frame_hdr lists the start of every function, relative to itself, stripped or not. */
static void add_unwind_starts(SymbolMap *map, bfd *file) {
    enum { TABLE_ENCODING_AT = 3, TABLE_AT = 12, ENTRY_SIZE = 8 };
    asection *section = bfd_get_section_by_name(file, ".eh_frame_hdr");
    const asection *text = bfd_get_section_by_name(file, ".text");
    g_autofree bfd_byte *index = NULL;
    if (!section || !text || section->size < TABLE_AT + ENTRY_SIZE ||
        !bfd_malloc_and_get_section(file, section, &index) ||
        index[TABLE_ENCODING_AT] != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return;
    for (size_t at = TABLE_AT; at + ENTRY_SIZE <= section->size; at += ENTRY_SIZE)
        add_nameless(map, text, section->vma + bfd_get_signed_32(file, index + at));
}

static bool is_indirect(const asymbol *symbol) {
    return symbol->flags & BSF_GNU_INDIRECT_FUNCTION;
}

static bool is_function(const asymbol *symbol) {
    if (symbol->flags & BSF_FUNCTION || is_indirect(symbol))
        return true;
    /* Assembly code often leaves the type out. */
    return (symbol->flags & BSF_GLOBAL) && !(symbol->flags & BSF_OBJECT) &&
           (symbol->section->flags & SEC_CODE);
}

/* An undefined function has an address if a non-PIE program takes it: that of its PLT slot. An
 * indirect function has that of the resolver which chooses its code; those go into `indirect`.
 * `complete` tells whether the map will hold the start of every function. */
static void add_table(SymbolMap *map, SymbolMap *indirect, const Table *table, bool complete) {
    const char *unit = "";
    for (long i = 0; i < table->count; i++) {
        const asymbol *entry = table->symbols[i];
        uint64_t start = bfd_asymbol_value(entry), size = size_of(table, i);
        if (entry->flags & BSF_FILE)
            unit = entry->name;
        if (!is_function(entry) || start == 0 || !*entry->name)
            continue;
        Symbol symbol = {
            {start, size == 0 && complete ? rest_of_section(entry->section, start) : size},
            .name = entry->name,
            .unit = entry->flags & BSF_LOCAL ? unit : "",
            .traits = traits_of(table, i)};
        symbol_map_add(is_indirect(entry) ? indirect : map, &symbol);
        /* Code that even the unwind table leaves out begins where its neighbour ends. */
        if (!complete && size > 0)
            add_nameless(map, entry->section, start + size);
    }
}

/* In assembly code, a plain label outside every function begins one. */
static void add_labels(SymbolMap *map, const Table *table) {
    for (long i = 0; i < table->count; i++) {
        const asymbol *entry = table->symbols[i];
        uint64_t start = bfd_asymbol_value(entry);
        if (entry->flags != BSF_LOCAL || !(entry->section->flags & SEC_CODE) ||
            strchr(".$", *entry->name))
            continue;
        const Symbol *around = symbol_map_find(map, start);
        if (!around || !around->name)
            symbol_map_add(map, &(Symbol){{start, rest_of_section(entry->section, start)},
                                          entry->name,
                                          "",
                                          .traits = FT_SYMBOL_LOCAL});
    }
}

/* libbfd calls the slot of an indirect function *ABS*+0xRESOLVER@plt. */
static char *slot_name(SymbolMap *indirect, const char *name) {
    const char prefix[] = "*ABS*+0x";
    if (!g_str_has_prefix(name, prefix))
        return g_strdup(name);
    const Symbol *best = symbol_map_at(indirect, g_ascii_strtoull(name + strlen(prefix), NULL, 16));
    for (const Symbol *other = best; other; other = other->next)
        if (strspn(other->name, "_") * 2 + !!other->traits <
            strspn(best->name, "_") * 2 + !!best->traits)
            best = other;
    return best ? g_strdup_printf("%.*s@plt", (int)strcspn(best->name, "@"), best->name) : NULL;
}

static void add_plt_slots(SymbolMap *map, SymbolMap *indirect, bfd *file, const Table *dynamic) {
    g_autofree asymbol *slots = NULL;
    long count = bfd_get_synthetic_symtab(file, 0, NULL, dynamic->count, dynamic->symbols, &slots);
    for (long i = 0; i < count; i++) {
        uint64_t start = bfd_asymbol_value(&slots[i]);
        const Symbol *known = symbol_map_at(map, start);
        g_autofree char *name =
            known && known->name ? g_strdup(known->name) : slot_name(indirect, slots[i].name);
        symbol_map_add(
            map, &(Symbol){{start, rest_of_section(slots[i].section, start)}, name, .unit = ""});
    }
}

SymbolMap *symbol_table_read(const Binary *code, const Binary *unstripped) {
    SymbolMap *map = symbol_map_new(), *indirect = symbol_map_new();
    if (code)
        add_unwind_starts(map, code->bfd);
    g_auto(Table) dynamic = read_table(code, true);
    g_auto(Table) full = read_table(unstripped, false);
    /* `strip -x` and `-Wl,-x` leave a table without the static functions. */
    bool complete = false;
    for (long i = 0; i < full.count && !complete; i++)
        complete = (full.symbols[i]->flags & BSF_LOCAL) && is_function(full.symbols[i]);
    add_table(map, indirect, &dynamic, complete);
    add_table(map, indirect, &full, complete);
    add_labels(map, &full);
    if (code && dynamic.count > 0)
        add_plt_slots(map, indirect, code->bfd, &dynamic);
    symbol_map_free(indirect);
    return map;
}
