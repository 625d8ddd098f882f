#include "patch/exports.h"

#include <string.h>

enum { VERSION_MASK = 0x7fff, OLDEST_VERSION = 2 };

Exports exports_of(const Image *image) {
    return (Exports){
        .bias = image->bias,
        .symbols = (const void *)image_dynamic_address(image, DT_SYMTAB),
        .names = (const void *)image_dynamic_address(image, DT_STRTAB),
        .gnu_hash = (const void *)image_dynamic_address(image, DT_GNU_HASH),
        .old_hash = (const void *)image_dynamic_address(image, DT_HASH),
        .versions = (const void *)image_dynamic_address(image, DT_VERSYM),
        .defined_versions = (const void *)image_dynamic_address(image, DT_VERDEF),
        .needed_versions = (const void *)image_dynamic_address(image, DT_VERNEED),
    };
}

/* The entries of the version tables lead to each other by distances, of which 0 ends a list. */
static const void *follow(const void *entry, uint32_t distance) {
    return distance ? (const char *)entry + distance : NULL;
}

static unsigned version_number(const Exports *exports, uint32_t symbol) {
    return exports->versions ? exports->versions[symbol] & VERSION_MASK : VER_NDX_GLOBAL;
}

static const char *version_name(const Exports *exports, unsigned number) {
    if (number <= VER_NDX_GLOBAL)
        return NULL;
    for (const Elf64_Verdef *own = exports->defined_versions; own; own = follow(own, own->vd_next))
        if (own->vd_ndx == number && own->vd_aux)
            return exports->names + ((const Elf64_Verdaux *)follow(own, own->vd_aux))->vda_name;
    for (const Elf64_Verneed *file = exports->needed_versions; file;
         file = follow(file, file->vn_next))
        for (const Elf64_Vernaux *version = follow(file, file->vn_aux); version;
             version = follow(version, version->vna_next))
            if ((version->vna_other & VERSION_MASK) == number)
                return exports->names + version->vna_name;
    return NULL;
}

SymbolName exports_name(const Exports *exports, uint32_t symbol) {
    return (SymbolName){exports->names + exports->symbols[symbol].st_name,
                        version_name(exports, version_number(exports, symbol))};
}

uint32_t exports_hash(const char *name) {
    uint32_t hash = 5381;
    while (*name)
        hash = hash * 33 + (uint8_t)*name++;
    return hash;
}

static uint32_t old_hash_of(const char *name) {
    uint32_t hash = 0;
    while (*name) {
        hash = (hash << 4) + (uint8_t)*name++;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    return hash;
}

/* Returns whether the search is over. Who asks for no version gets the oldest, or the default. */
static bool consider(const Exports *exports, uint32_t index, SymbolName name, Definition *best) {
    const Elf64_Sym *symbol = &exports->symbols[index];
    if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ||
        strcmp(exports->names + symbol->st_name, name.name) != 0)
        return false;
    unsigned number = version_number(exports, index);
    const char *version = name.version ? version_name(exports, number) : NULL;
    bool fits =
        name.version ? !version || strcmp(version, name.version) == 0 : number <= OLDEST_VERSION;
    if (fits || (!name.version && exports->versions[index] == number))
        *best = (Definition){(symbol->st_shndx == SHN_ABS ? 0 : exports->bias) + symbol->st_value,
                             ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC};
    return fits;
}

static void search_gnu_table(const Exports *exports, SymbolName name, uint32_t hash,
                             Definition *best) {
    const uint32_t *table = exports->gnu_hash;
    uint32_t bucket_count = table[0], first_hashed = table[1], filter_words = table[2];
    const uint64_t *filter = (const uint64_t *)(table + 4);
    if (!bucket_count || !(filter[hash / 64 & (filter_words - 1)] >> hash % 64 & 1))
        return;
    const uint32_t *buckets = table + 4 + 2 * filter_words, *chains = buckets + bucket_count;
    for (uint32_t index = buckets[hash % bucket_count]; index; index++) {
        uint32_t link = chains[index - first_hashed];
        if (((link | 1) == (hash | 1) && consider(exports, index, name, best)) || link & 1)
            return;
    }
}

Definition exports_find(const Exports *exports, SymbolName name, uint32_t hash) {
    Definition best = {0};
    const uint32_t *table = exports->old_hash;
    if (exports->gnu_hash) {
        search_gnu_table(exports, name, hash, &best);
    } else if (table && table[0]) {
        const uint32_t *buckets = table + 2, *chains = buckets + table[0];
        uint32_t index = buckets[old_hash_of(name.name) % table[0]];
        while (index && !consider(exports, index, name, &best))
            index = chains[index];
    }
    return best;
}
