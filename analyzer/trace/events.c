#include "trace/events.h"

#include <lz4.h>

enum { GROUP_SIZE = 64, WIDE_MARK = 0x10 };

/* Where the columns of a packed chunk start. */
typedef struct {
    const uint8_t *flags;
    const uint8_t *codes;
    const uint8_t *wide;
    const uint8_t *steps;
} Columns;

/* Rebuilds whole times from their low halves. */
typedef struct {
    uint64_t epoch;
    uint64_t now;
} Timekeeper;

static Timekeeper timekeeper_new(uint64_t start_ticks) {
    return (Timekeeper){start_ticks & ~(uint64_t)UINT32_MAX, start_ticks};
}

static inline uint64_t time_of_slot(Timekeeper *keeper, uint32_t code, uint32_t low_half) {
    if (G_UNLIKELY(ft_code_kind(code) == FT_EPOCH)) {
        uint64_t mask = (uint64_t)FT_OPERAND_MASK << 32;
        keeper->epoch = (keeper->epoch & ~mask) | ((uint64_t)code << 32 & mask);
    }
    uint64_t ticks = keeper->epoch | low_half;
    keeper->now = MAX(keeper->now, ticks);
    return keeper->now;
}

static bool read_slots(Events *events, const FtEventsHeader *header, size_t size) {
    const FtSlot *slots = (const FtSlot *)(header + 1);
    Timekeeper keeper = timekeeper_new(header->start_ticks);
    uint32_t i = 0;
    for (; i < size / sizeof *slots && ft_code_kind(slots[i].code) != FT_EMPTY; i++) {
        if (i == FT_MAX_SLOTS)
            return false;
        events->codes[i] = slots[i].code;
        if (i >= header->context_count)
            events->ticks[i] = time_of_slot(&keeper, slots[i].code, slots[i].time);
    }
    events->count = i;
    return true;
}

/* A loop of a fixed length, which the compiler turns into vector instructions. */
static void spread_group(uint8_t *restrict steps, const uint8_t *restrict pairs) {
    for (int i = 0; i < GROUP_SIZE / 2; i++) {
        steps[2 * i] = pairs[i] & 0xF;
        steps[2 * i + 1] = pairs[i] >> 4;
    }
}

static void unpack_steps(Events *events, const uint8_t *pairs) {
    uint32_t i = 0;
    for (; i + GROUP_SIZE <= events->count; i += GROUP_SIZE)
        spread_group(events->steps + i, pairs + i / 2);
    for (; i < events->count; i++)
        events->steps[i] = pairs[i / 2] >> i % 2 * 4 & 0xF;
}

/* The flags of the group of slots that starts at `first`. */
static uint64_t flags_of_group(const uint8_t *flags, uint32_t first, uint32_t count) {
    uint64_t bits = 0;
    if (G_LIKELY(count - first >= GROUP_SIZE)) {
        memcpy(&bits, flags + first / 8, sizeof bits);
        return bits;
    }
    memcpy(&bits, flags + first / 8, (count - first + 7) / 8);
    return bits & (((uint64_t)1 << (count - first)) - 1);
}

/* Also marks the steps of the wide codes, which may change the epoch. */
static bool unpack_codes(Events *events, const FtPackedEvents *packed, const Columns *columns) {
    int size = LZ4_decompress_safe((const char *)columns->codes, (char *)events->narrow_codes,
                                   (int)packed->codes_size, sizeof events->narrow_codes);
    const uint16_t *narrow = events->narrow_codes;
    const uint8_t *wide = columns->wide;
    memset(events->codes, FT_EXIT, events->count * sizeof *events->codes);
    for (uint32_t group = 0; group < events->count; group += GROUP_SIZE) {
        uint64_t flags = flags_of_group(columns->flags, group, events->count);
        for (; flags; flags &= flags - 1) {
            size_t i = group + (size_t)__builtin_ctzll(flags);
            events->codes[i] = *narrow;
            if (G_LIKELY(*narrow++ != FT_WIDE_CODE))
                continue;
            if (wide == columns->steps)
                return false;
            memcpy(&events->codes[i], wide, sizeof(uint32_t));
            wide += sizeof(uint32_t);
            events->steps[i] |= WIDE_MARK;
        }
    }
    return (const char *)narrow - (const char *)events->narrow_codes == size;
}

static bool read_leb128(const uint8_t **at, const uint8_t *end, uint32_t *value) {
    *value = 0;
    for (unsigned shift = 0; *at < end && shift < 32; shift += 7) {
        uint8_t byte = *(*at)++;
        *value |= (uint32_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

/* The common case: adds up short steps from slot `first` on. Returns where it met anything else. */
static uint32_t add_short_steps(Events *events, uint32_t first, uint32_t shift, uint64_t *now) {
    uint64_t ticks = *now, unit = (uint64_t)1 << shift;
    size_t i = first;
    for (; events->steps[i] < FT_LONG_STEP; i++)
        events->ticks[i] = ticks += events->steps[i] * unit;
    *now = ticks;
    return (uint32_t)i;
}

static bool unpack_times(Events *events, const FtEventsHeader *header, const FtPackedEvents *packed,
                         const uint8_t *long_steps) {
    const uint8_t *end = long_steps + packed->long_size;
    Timekeeper keeper = timekeeper_new(header->start_ticks);
    uint32_t low_half = 0;
    events->steps[packed->count] = WIDE_MARK; /* stops add_short_steps() */
    for (uint32_t i = 0; i < packed->count;) {
        uint32_t step = events->steps[i] & ~WIDE_MARK;
        if (step == FT_LONG_STEP && !read_leb128(&long_steps, end, &step))
            return false;
        low_half += step << packed->shift;
        if (i++ < header->context_count)
            continue;
        events->ticks[i - 1] = time_of_slot(&keeper, events->codes[i - 1], low_half);
        if (keeper.now == (keeper.epoch | low_half)) {
            i = add_short_steps(events, i, packed->shift, &keeper.now);
            low_half = (uint32_t)keeper.now;
        }
    }
    return true;
}

static bool unpack_columns(Events *events, const FtEventsHeader *header, size_t size) {
    const FtPackedEvents *packed = (const FtPackedEvents *)(header + 1);
    if (size < sizeof *packed || packed->count > FT_MAX_SLOTS || packed->shift >= 32)
        return false;
    uint64_t flags_size = (packed->count + 7) / 8, steps_size = (packed->count + 1) / 2;
    uint64_t wide_size = (uint64_t)packed->wide_count * sizeof(uint32_t);
    if (flags_size + packed->codes_size + wide_size + steps_size + packed->long_size >
        size - sizeof *packed)
        return false;
    Columns columns = {.flags = (const uint8_t *)(packed + 1)};
    columns.codes = columns.flags + flags_size;
    columns.wide = columns.codes + packed->codes_size;
    columns.steps = columns.wide + wide_size;
    events->count = packed->count;
    unpack_steps(events, columns.steps);
    return unpack_codes(events, packed, &columns) &&
           unpack_times(events, header, packed, columns.steps + steps_size);
}

bool events_unpack(Events *events, const Chunk *chunk, const void *payload) {
    const FtEventsHeader *header = payload;
    size_t size = chunk->size - sizeof *header;
    events->context_count = header->context_count;
    bool readable = chunk->header.kind == FT_CHUNK_EVENTS ? read_slots(events, header, size)
                                                          : unpack_columns(events, header, size);
    return readable && events->context_count <= events->count;
}
