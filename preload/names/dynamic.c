#include "names/dynamic.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#if defined(__x86_64__)
typedef Elf64_Rela Relocation;
enum { TABLE = DT_RELA, TABLE_SIZE = DT_RELASZ, RELATIVE_COUNT = DT_RELACOUNT };
enum { CALL_SLOT = R_X86_64_JUMP_SLOT, ADDRESS_SLOT = R_X86_64_GLOB_DAT, DATA_SLOT = R_X86_64_64 };
#elif defined(__aarch64__)
typedef Elf64_Rela Relocation;
enum { TABLE = DT_RELA, TABLE_SIZE = DT_RELASZ, RELATIVE_COUNT = DT_RELACOUNT };
enum { CALL_SLOT = R_AARCH64_JUMP_SLOT, ADDRESS_SLOT = R_AARCH64_GLOB_DAT };
enum { DATA_SLOT = R_AARCH64_ABS64 };
#else
typedef Elf32_Rel Relocation;
enum { TABLE = DT_REL, TABLE_SIZE = DT_RELSZ, RELATIVE_COUNT = DT_RELCOUNT };
enum { CALL_SLOT = R_386_JMP_SLOT, ADDRESS_SLOT = R_386_GLOB_DAT, DATA_SLOT = R_386_32 };
#endif

#define SYMBOL_OF(info) _ElfW(ELF, __ELF_NATIVE_CLASS, R_SYM)(info)
#define TYPE_OF(info) _ElfW(ELF, __ELF_NATIVE_CLASS, R_TYPE)(info)

typedef struct {
    uint32_t bucket_count, first_symbol, filter_words, filter_shift;
    uintptr_t filter[];
} GnuHash;

typedef struct {
    const ElfW(Sym) * symbols;
    const char *names;
    const GnuHash *hash; /* of the defined symbols, which come last; or NULL */
    size_t unhashed;     /* how many come before them */
} Symbols;

uintptr_t dynamic_value(const struct link_map *map, long tag) {
    for (const ElfW(Dyn) *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader relocates these in place, unless the section is read-only. */
static const void *pointer(const struct link_map *map, long tag) {
    uintptr_t value = dynamic_value(map, tag);
    return (const void *)(value && value < map->l_addr ? value + map->l_addr : value);
}

static Symbols symbols_of(const struct link_map *map) {
    Symbols table = {pointer(map, DT_SYMTAB), pointer(map, DT_STRTAB), pointer(map, DT_GNU_HASH),
                     0};
    const uint32_t *old_hash = table.hash ? NULL : pointer(map, DT_HASH);
    table.unhashed = table.hash ? table.hash->first_symbol : old_hash ? old_hash[1] : 0;
    return table;
}

typedef struct {
    const Relocation *first, *end;
} Relocations;

enum { RELOCATION_LISTS = 2 };

/* Those for calls, and then the others that may name a symbol. */
static Relocations relocations_of(const struct link_map *map, int list) {
    const Relocation *first = pointer(map, list ? TABLE : DT_JMPREL);
    if (!first)
        return (Relocations){0};
    return (Relocations){first + (list ? dynamic_value(map, RELATIVE_COUNT) : 0),
                         first +
                             dynamic_value(map, list ? TABLE_SIZE : DT_PLTRELSZ) / sizeof *first};
}

static bool is_named(const Symbols *table, size_t index, const char *name) {
    return strcmp(table->names + table->symbols[index].st_name, name) == 0;
}

static size_t find_unhashed(const Symbols *table, const char *name) {
    for (size_t i = 1; i < table->unhashed; i++)
        if (is_named(table, i, name))
            return i;
    return 0;
}

/* A name has a symbol for each version: this finds the first one past `after`. */
static size_t find_hashed_after(const Symbols *table, const char *name, size_t after) {
    const GnuHash *hash = table->hash;
    uint32_t wanted = 5381;
    for (const char *letter = name; *letter; letter++)
        wanted = wanted * 33 + (unsigned char)*letter;
    const uint32_t *buckets = (const uint32_t *)(hash->filter + hash->filter_words);
    const uint32_t *chain = buckets + hash->bucket_count;
    for (uint32_t i = hash->bucket_count ? buckets[wanted % hash->bucket_count] : 0; i; i++) {
        uint32_t link = chain[i - hash->first_symbol];
        if ((link | 1) == (wanted | 1) && i > after && is_named(table, i, name))
            return i;
        if (link & 1)
            break;
    }
    return 0;
}

static size_t find_hashed(const Symbols *table, const char *name) {
    return find_hashed_after(table, name, 0);
}

uintptr_t dynamic_definition(const struct link_map *map, const char *name) {
    Symbols table = symbols_of(map);
    size_t index = table.hash ? find_hashed(&table, name) : find_unhashed(&table, name);
    bool is_defined = index && table.symbols[index].st_shndx != SHN_UNDEF;
    return is_defined ? map->l_addr + table.symbols[index].st_value : 0;
}

enum { VERSION_IS_HIDDEN = 0x8000 };

static const char *defined_version(const struct link_map *map, const Symbols *table,
                                   unsigned number) {
    for (const char *at = pointer(map, DT_VERDEF); at;) {
        const ElfW(Verdef) *version = (const void *)at;
        if (version->vd_ndx == number)
            return table->names + ((const ElfW(Verdaux) *)(at + version->vd_aux))->vda_name;
        at = version->vd_next ? at + version->vd_next : NULL;
    }
    return "";
}

static const char *needed_version(const struct link_map *map, const Symbols *table,
                                  unsigned number) {
    for (const char *at = pointer(map, DT_VERNEED); at;) {
        const ElfW(Verneed) *file = (const void *)at;
        const ElfW(Vernaux) *version = (const void *)(at + file->vn_aux);
        for (size_t i = 0; i < file->vn_cnt; i++) {
            if (version->vna_other == number)
                return table->names + version->vna_name;
            version = (const void *)((const char *)version + version->vna_next);
        }
        at = file->vn_next ? at + file->vn_next : NULL;
    }
    return NULL;
}

uintptr_t dynamic_definition_for(const struct link_map *map, const char *name,
                                 const char *version) {
    Symbols table = symbols_of(map);
    const ElfW(Half) *versions = pointer(map, DT_VERSYM);
    if (!table.hash || !versions)
        return dynamic_definition(map, name);
    size_t best = 0;
    for (size_t i = 0; (i = find_hashed_after(&table, name, i));) {
        unsigned number = versions[i] % VERSION_IS_HIDDEN;
        bool is_better = !version    ? number == versions[i]
                         : !*version ? !best || number < versions[best] % VERSION_IS_HIDDEN
                                     : strcmp(defined_version(map, &table, number), version) == 0;
        if (is_better && table.symbols[i].st_shndx != SHN_UNDEF)
            best = i;
    }
    return best ? map->l_addr + table.symbols[best].st_value : 0;
}

void dynamic_visit_imports(const struct link_map *map,
                           void (*visit)(const struct link_map *map, const DynamicImport *import)) {
    Symbols table = symbols_of(map);
    const ElfW(Half) *versions = pointer(map, DT_VERSYM);
    for (int list = 0; list < RELOCATION_LISTS; list++) {
        Relocations all = relocations_of(map, list);
        for (const Relocation *entry = all.first; entry < all.end; entry++) {
            size_t index = SYMBOL_OF(entry->r_info), type = TYPE_OF(entry->r_info);
            if ((type != CALL_SLOT && type != ADDRESS_SLOT && type != DATA_SLOT) || !index ||
                table.symbols[index].st_shndx != SHN_UNDEF || entry->r_offset % sizeof(uintptr_t))
                continue;
            visit(map, &(DynamicImport){
                           table.names + table.symbols[index].st_name,
                           versions ? needed_version(map, &table, versions[index]) : NULL,
                           (uintptr_t *)(map->l_addr + entry->r_offset), type == CALL_SLOT});
        }
    }
}

bool dynamic_imports(const struct link_map *map, const char *name) {
    Symbols table = symbols_of(map);
    size_t index = find_unhashed(&table, name);
    return index && table.symbols[index].st_shndx == SHN_UNDEF;
}

size_t dynamic_find_slots(const struct link_map *map, const char *name,
                          uintptr_t *slots[DYNAMIC_MOST_SLOTS]) {
    Symbols table = symbols_of(map);
    size_t index = table.hash ? find_hashed(&table, name) : 0, count = 0;
    index = index ? index : find_unhashed(&table, name);
    for (int list = 0; index && list < RELOCATION_LISTS; list++) {
        Relocations all = relocations_of(map, list);
        for (const Relocation *entry = all.first; entry < all.end; entry++)
            if (SYMBOL_OF(entry->r_info) == index && count < DYNAMIC_MOST_SLOTS &&
                (TYPE_OF(entry->r_info) == CALL_SLOT || TYPE_OF(entry->r_info) == ADDRESS_SLOT))
                slots[count++] = (uintptr_t *)(map->l_addr + entry->r_offset);
    }
    return count;
}

/* Of a library, whose header is at its start. The loader protects only whole pages. */
static bool is_read_only(uintptr_t page, size_t page_size, const struct dl_find_object *object) {
    const ElfW(Ehdr) *header = object->dlfo_map_start;
    const ElfW(Phdr) *segments = (const void *)((const char *)header + header->e_phoff);
    for (size_t i = 0; i < header->e_phnum; i++) {
        uintptr_t start = object->dlfo_link_map->l_addr + segments[i].p_vaddr;
        if (segments[i].p_type == PT_GNU_RELRO)
            return page + page_size > start && page + page_size <= start + segments[i].p_memsz;
    }
    return false;
}

/* With text relocations, a slot may be part of the code. */
static bool is_in_data(uintptr_t address, const struct dl_find_object *object) {
    const ElfW(Ehdr) *header = object->dlfo_map_start;
    const ElfW(Phdr) *segments = (const void *)((const char *)header + header->e_phoff);
    for (size_t i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == PT_LOAD && segments[i].p_flags & PF_W &&
            address - object->dlfo_link_map->l_addr - segments[i].p_vaddr < segments[i].p_memsz)
            return true;
    return false;
}

bool dynamic_write_slot(uintptr_t *slot, uintptr_t value) {
    struct dl_find_object object;
    size_t page_size = getauxval(AT_PAGESZ);
    if (_dl_find_object(slot, &object) != 0)
        return false;
    if (!object.dlfo_link_map->l_name[0]) /* an executable's segments may be reported one by one */
        object.dlfo_map_start = (void *)(getauxval(AT_PHDR) & ~(page_size - 1));
    const ElfW(Ehdr) *header = object.dlfo_map_start;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > page_size)
        return false;
    uintptr_t page = (uintptr_t)slot & ~(page_size - 1);
    if (!is_in_data((uintptr_t)slot, &object))
        return false;
    bool is_protected = is_read_only(page, page_size, &object);
    if (is_protected && SYSTEM_CALL(mprotect, page, page_size, PROT_READ | PROT_WRITE) != 0)
        return false;
    __atomic_store_n(slot, value, __ATOMIC_RELAXED);
    if (is_protected)
        SYSTEM_CALL(mprotect, page, page_size, PROT_READ);
    return true;
}
