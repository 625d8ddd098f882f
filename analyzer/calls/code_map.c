#include "calls/code_map.h"

/* Code is listed under each granule that it touches. Only the start of a huge piece is. */
enum { GRANULE_BITS = 16, MAX_CODE_SIZE = 16 << 20 };

typedef struct {
    FtCodeRecord record;
    uint64_t unloaded_ticks;
    const Function *function;
} Code;

typedef struct {
    uint32_t number;
    uint64_t
        earliest_ticks; /* of this code and all that follows it in the list, so never falling */
} Listing;

struct CodeMap {
    GArray *codes;        /* Code; the first is unused */
    GHashTable *granules; /* to a GArray of Listings, in the order of the records */
};

CodeMap *code_map_new(void) {
    CodeMap *map = g_new(CodeMap, 1);
    map->codes = g_array_set_size(g_array_new(false, true, sizeof(Code)), 1);
    map->granules = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    return map;
}

void code_map_free(CodeMap *map) {
    g_array_unref(map->codes);
    g_hash_table_unref(map->granules);
    g_free(map);
}

static GArray *list_at(const CodeMap *map, uint64_t address) {
    return g_hash_table_lookup(map->granules, GSIZE_TO_POINTER(address >> GRANULE_BITS));
}

static Listing *listing(const GArray *list, guint position) {
    return &g_array_index(list, Listing, position);
}

static Code *code_in(const CodeMap *map, const GArray *list, guint position) {
    return &g_array_index(map->codes, Code, listing(list, position)->number);
}

static void unload(CodeMap *map, const FtCodeRecord *record) {
    const GArray *list = list_at(map, record->start);
    for (guint i = list ? list->len : 0; i-- > 0;) {
        Code *code = code_in(map, list, i);
        if (code->record.start == record->start) {
            code->unloaded_ticks = record->ticks;
            return;
        }
    }
}

void code_map_add(CodeMap *map, const FtCodeRecord *record, const Function *function) {
    if (record->size == 0) {
        unload(map, record);
        return;
    }
    uint32_t number = map->codes->len;
    Code code = {*record, UINT64_MAX, function};
    g_array_append_val(map->codes, code);
    uint64_t last = record->start + MIN(record->size, MAX_CODE_SIZE) - 1;
    for (uint64_t at = record->start >> GRANULE_BITS; at <= last >> GRANULE_BITS; at++) {
        GArray *list = list_at(map, at << GRANULE_BITS);
        if (!list) {
            list = g_array_new(false, false, sizeof(Listing));
            g_hash_table_insert(map->granules, GSIZE_TO_POINTER(at), list);
        }
        for (guint i = list->len; i-- > 0 && listing(list, i)->earliest_ticks > record->ticks;)
            listing(list, i)->earliest_ticks = record->ticks;
        g_array_append_vals(list, &(Listing){number, record->ticks}, 1);
    }
}

/* The position from which all the code is later than `ticks`. */
static guint find_future(const GArray *list, uint64_t ticks) {
    guint low = 0, high = list->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (listing(list, middle)->earliest_ticks > ticks)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static bool holds(const Code *code, uint64_t address) {
    return address - code->record.start < code->record.size;
}

/* A JVM announces code some time after it first runs, so a sample where nothing is loaded belongs
 * to the next code that appears there. */
uint32_t code_map_find(const CodeMap *map, uint64_t address, uint64_t ticks) {
    const GArray *list = list_at(map, address);
    if (!list)
        return 0;
    guint next = find_future(list, ticks);
    for (; next > 0; next--) {
        const Code *code = code_in(map, list, next - 1);
        if (!holds(code, address) || code->record.ticks > ticks)
            continue;
        if (ticks <= code->unloaded_ticks)
            return listing(list, next - 1)->number;
        break;
    }
    for (; next < list->len; next++)
        if (holds(code_in(map, list, next), address))
            return listing(list, next)->number;
    return 0;
}

const Function *code_map_function(const CodeMap *map, uint32_t number) {
    return g_array_index(map->codes, Code, number).function;
}
