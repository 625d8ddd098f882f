#include "names/elf_file.h"

#include <limits.h>
#include <string.h>

#include "base/text.h"
#include "names/exports.h"
#include "names/holdings.h"

enum { BUCKET_BITS = 8, MOST_BUCKETS = 1 << 24, LARGEST_FUNCTION = 1 << 22 };

static bool read_symbols(ElfFile *file, const ElfImage *image, uint32_t type) {
    ElfW(Shdr) symbols, names;
    for (size_t i = 0; elf_image_section(image, i, &symbols); i++)
        if (symbols.sh_type == type && elf_image_section(image, symbols.sh_link, &names) &&
            (file->symbols = elf_image_load(image, &symbols)) &&
            (file->names = elf_image_load(image, &names)) && names.sh_size > 0 &&
            file->names[names.sh_size - 1] == '\0') {
            file->symbol_count = symbols.sh_size / sizeof *file->symbols;
            file->names_size = names.sh_size;
            file->is_complete = type == SHT_SYMTAB;
            return true;
        }
    return false;
}

/* The full table has versions in its names. The dynamic one has them in a table beside it. */
static void read_versions(ElfFile *file, const ElfImage *image) {
    ElfW(Shdr) section;
    for (size_t i = 0; !file->versions && elf_image_section(image, i, &section); i++)
        if (section.sh_type == SHT_GNU_versym &&
            section.sh_size == file->symbol_count * sizeof *file->versions)
            file->versions = elf_image_load(image, &section);
}

static bool read_debug_symbols(ElfFile *file, const char *path, const BuildId *build_id) {
    static ElfImage image;
    if (elf_image_open(&image, path, build_id) != 0)
        return false;
    bool found = read_symbols(file, &image, SHT_SYMTAB);
    system_close(image.fd);
    return found;
}

static bool find_debug_symbols(ElfFile *file, const ElfImage *image, const char *path,
                               const BuildId *build_id) {
    static char link[NAME_MAX + 1], candidate[PATH_MAX];
    if (!build_id->size)
        return false; /* the analyzer can check the link's CRC instead */
    Text text = TEXT_IN(candidate);
    TEXT_ADD(&text, "/usr/lib/debug/.build-id/");
    for (size_t i = 0; i < build_id->size; i++) {
        TEXT_ADD(&text, i == 1 ? "/" : "", build_id->bytes[i] < 16 ? "0" : "");
        text_add_number(&text, build_id->bytes[i], 16);
    }
    TEXT_ADD(&text, ".debug");
    bool found = read_debug_symbols(file, candidate, build_id);

    const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {"/usr/lib/debug", ""}};
    elf_image_debug_link(image, link, sizeof link);
    for (size_t i = 0; i < COUNT_OF(places) && link[0] && !found; i++) {
        text = TEXT_IN(candidate);
        TEXT_ADD(&text, places[i][0]);
        text_add_bytes(&text, path, (size_t)(text_file_name(path) - path));
        TEXT_ADD(&text, places[i][1], link);
        found = read_debug_symbols(file, candidate, build_id);
    }
    return found;
}

/* An undefined function with an address is a PLT slot that stands for it in a non-PIE program. */
static bool is_function(const ElfW(Sym) * symbol) {
    return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_value != 0;
}

static void index_symbols(ElfFile *file) {
    uintptr_t lowest = UINTPTR_MAX, highest = 0;
    for (size_t i = 0; i < file->symbol_count; i++)
        if (is_function(&file->symbols[i])) {
            uintptr_t start = file->symbols[i].st_value;
            lowest = start < lowest ? start : lowest;
            highest = start > highest ? start : highest;
        }
    size_t bucket_count = ((highest - lowest) >> BUCKET_BITS) + 1;
    if (lowest > highest || bucket_count > MOST_BUCKETS ||
        !(file->links = holdings_allocate(file->symbol_count * sizeof *file->links)) ||
        !(file->buckets = holdings_allocate(bucket_count * sizeof *file->buckets)))
        return;
    file->lowest = lowest;
    file->bucket_count = bucket_count;
    for (uint32_t i = 1, unit = 0; i < file->symbol_count; i++) {
        const ElfW(Sym) *symbol = &file->symbols[i];
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FILE)
            unit = i;
        if (!is_function(symbol))
            continue;
        uint32_t *bucket = &file->buckets[(symbol->st_value - lowest) >> BUCKET_BITS];
        file->links[i] = (SymbolLinks){
            .next = *bucket, .unit = ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ? unit : 0};
        *bucket = i;
    }
}

bool elf_file_read(ElfFile *file, const ElfImage *image, const char *path,
                   const BuildId *build_id) {
    if (!read_symbols(file, image, SHT_SYMTAB) &&
        !find_debug_symbols(file, image, path, build_id)) {
        if (!read_symbols(file, image, SHT_DYNSYM))
            return false;
        read_versions(file, image);
    }
    index_symbols(file);
    return true;
}

/* The loader leaves a read-only dynamic section, such as the vDSO's, without addresses. */
void elf_file_from_memory(ElfFile *file, const struct link_map *map) {
    Exports exports = exports_of(map);
    const char *symbols = (const char *)exports.symbols, *names = exports.names;
    size_t count = exports_count(&exports);
    *file = (ElfFile){0};
    if (!count || !names || dynamic_value(map, DT_SYMTAB) != (uintptr_t)symbols)
        return;
    size_t names_size = dynamic_value(map, DT_STRSZ);
    if (!(file->symbols = (const void *)holdings_copy(symbols, count * sizeof *file->symbols)) ||
        !(file->names = holdings_copy(names, names_size)))
        return;
    file->symbol_count = count;
    file->names_size = names_size;
    index_symbols(file);
}

uint64_t elf_file_checksum(const ElfFile *file) {
    uint64_t sum = 0;
    for (uint32_t i = 1; i < file->symbol_count; i++)
        sum = sum * 31 + (text_hash(elf_file_name(file, i)) ^ file->symbols[i].st_value ^
                          (uint64_t)file->symbols[i].st_size << 32);
    return sum;
}

const char *elf_file_name(const ElfFile *file, uint32_t symbol) {
    if (!symbol || file->symbols[symbol].st_name >= file->names_size)
        return "";
    return file->names + file->symbols[symbol].st_name;
}

uint32_t elf_file_traits(const ElfFile *file, uint32_t symbol) {
    enum { VERSION_IS_HIDDEN = 0x8000 };
    int binding = ELF64_ST_BIND(file->symbols[symbol].st_info);
    bool is_old = file->versions && (file->versions[symbol] & VERSION_IS_HIDDEN);
    return (binding == STB_LOCAL ? FT_SYMBOL_LOCAL : 0) |
           (binding == STB_WEAK ? FT_SYMBOL_WEAK : 0) | (is_old ? FT_SYMBOL_OLD_VERSION : 0);
}

uint32_t elf_file_next_alias(const ElfFile *file, uint32_t symbol) {
    uint32_t next = file->links[symbol].next;
    while (next && file->symbols[next].st_value != file->symbols[symbol].st_value)
        next = file->links[next].next;
    return next;
}

uint32_t elf_file_symbol_at(const ElfFile *file, uintptr_t offset) {
    if (!file->bucket_count || offset < file->lowest)
        return 0;
    size_t own = (offset - file->lowest) >> BUCKET_BITS;
    size_t bucket = own < file->bucket_count ? own + 1 : file->bucket_count;
    uint32_t best = 0;
    while (!best && bucket-- > 0 && own - bucket <= LARGEST_FUNCTION >> BUCKET_BITS)
        for (uint32_t i = file->buckets[bucket]; i; i = file->links[i].next)
            if (file->symbols[i].st_value <= offset &&
                (!best || file->symbols[i].st_value > file->symbols[best].st_value))
                best = i;
    for (uint32_t alias = best; alias; alias = elf_file_next_alias(file, alias)) {
        uintptr_t distance = offset - file->symbols[alias].st_value;
        if (distance == 0 || distance < file->symbols[alias].st_size)
            return best;
    }
    return 0;
}

size_t elf_name_length(const char *name) {
    const char *suffix = strrchr(name, '$');
    bool is_slot = suffix && strncmp(suffix, "$plt", strlen("$plt")) == 0;
    return is_slot ? (size_t)(suffix - name) : strcspn(name, "@");
}

uint32_t elf_file_symbol_named(const ElfFile *file, const char *name) {
    size_t length = elf_name_length(name);
    for (uint32_t i = 1; length > 0 && file->bucket_count && i < file->symbol_count; i++) {
        const char *own = elf_file_name(file, i);
        if (is_function(&file->symbols[i]) && file->symbols[i].st_shndx != SHN_UNDEF &&
            ELF64_ST_BIND(file->symbols[i].st_info) != STB_LOCAL &&
            strncmp(own, name, length) == 0 && (own[length] == '\0' || own[length] == '@'))
            return i;
    }
    return 0;
}
