#include "names/exports.h"

#include <string.h>

enum { VERSION_MASK = 0x7fff, OLDEST_VERSION = 2 };

enum { FILTER_BITS = 8 * sizeof(uintptr_t) };

/* The buckets follow the filter, and the chains follow those. */
typedef struct GnuHash {
    uint32_t bucket_count, first_hashed, filter_words, filter_shift;
    uintptr_t filter[];
} GnuHash;

static const uint32_t *buckets_of(const GnuHash *table) {
    return (const uint32_t *)(table->filter + table->filter_words);
}

/* The symbol's hash, but with the lowest bit set if it ends its chain. */
static uint32_t link_of(const GnuHash *table, uint32_t symbol) {
    return buckets_of(table)[table->bucket_count + symbol - table->first_hashed];
}

Exports exports_of(const struct link_map *map) {
    return (Exports){
        .map = map,
        .symbols = dynamic_table(map, DT_SYMTAB),
        .names = dynamic_table(map, DT_STRTAB),
        .gnu_hash = dynamic_table(map, DT_GNU_HASH),
        .old_hash = dynamic_table(map, DT_HASH),
        .versions = dynamic_table(map, DT_VERSYM),
        .defined_versions = dynamic_table(map, DT_VERDEF),
        .needed_versions = dynamic_table(map, DT_VERNEED),
    };
}

/* The last chain of a GNU hash table ends at the last symbol. */
size_t exports_count(const Exports *exports) {
    const GnuHash *table = exports->gnu_hash;
    if (exports->old_hash)
        return exports->old_hash[1];
    uint32_t last = 0;
    for (uint32_t i = 0; table && i < table->bucket_count; i++)
        last = buckets_of(table)[i] > last ? buckets_of(table)[i] : last;
    if (!last || last < table->first_hashed)
        return 0;
    while (!(link_of(table, last) & 1))
        last++;
    return last + 1;
}

/* ---- Versions ---- */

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
    for (const ElfW(Verdef) *own = exports->defined_versions; own; own = follow(own, own->vd_next))
        if (own->vd_ndx == number && own->vd_aux)
            return exports->names + ((const ElfW(Verdaux) *)follow(own, own->vd_aux))->vda_name;
    for (const ElfW(Verneed) *file = exports->needed_versions; file;
         file = follow(file, file->vn_next))
        for (const ElfW(Vernaux) *version = follow(file, file->vn_aux); version;
             version = follow(version, version->vna_next))
            if ((version->vna_other & VERSION_MASK) == number)
                return exports->names + version->vna_name;
    return NULL;
}

SymbolName exports_name(const Exports *exports, uint32_t symbol) {
    return (SymbolName){exports->names + exports->symbols[symbol].st_name,
                        version_name(exports, version_number(exports, symbol))};
}

/* ---- Searching ---- */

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
    const ElfW(Sym) *symbol = &exports->symbols[index];
    if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ||
        strcmp(exports->names + symbol->st_name, name.name) != 0)
        return false;
    unsigned number = version_number(exports, index);
    bool is_default = !exports->versions || exports->versions[index] == number;
    const char *version = name.version ? version_name(exports, number) : NULL;
    bool fits = !name.version    ? number <= OLDEST_VERSION
                : !*name.version ? is_default
                                 : !version || strcmp(version, name.version) == 0;
    if (fits || (!name.version && is_default))
        *best = (Definition){(symbol->st_shndx == SHN_ABS ? 0 : exports->map->l_addr) +
                                 symbol->st_value,
                             ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC};
    return fits;
}

static void search_gnu_table(const Exports *exports, SymbolName name, uint32_t hash,
                             Definition *best) {
    const GnuHash *table = exports->gnu_hash;
    if (!table->bucket_count ||
        !(table->filter[hash / FILTER_BITS & (table->filter_words - 1)] >> hash % FILTER_BITS & 1))
        return;
    for (uint32_t index = buckets_of(table)[hash % table->bucket_count]; index; index++) {
        uint32_t link = link_of(table, index);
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

uintptr_t exports_address(const struct link_map *map, const char *name, const char *version) {
    Exports exports = exports_of(map);
    return exports_find(&exports, (SymbolName){name, version}, exports_hash(name)).address;
}

bool exports_is_libc(const struct link_map *map) {
    return exports_address(map, "gnu_get_libc_version", NULL) != 0;
}
