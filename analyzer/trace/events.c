#include "trace/events.h"

#include <lz4.h>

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

static bool unpack_codes(Events *events, const FtPackedEvents *packed, const uint8_t *columns) {
    int size = (int)(packed->count * sizeof(uint16_t));
    if (size && LZ4_decompress_safe((const char *)columns, (char *)events->narrow_codes,
                                    (int)packed->codes_size, size) != size)
        return false;
    const uint8_t *wide = columns + packed->codes_size;
    uint32_t wide_left = packed->wide_count;
    for (uint32_t i = 0; i < packed->count; i++) {
        events->codes[i] = events->narrow_codes[i];
        if (G_UNLIKELY(events->codes[i] == FT_WIDE_CODE)) {
            if (wide_left-- == 0)
                return false;
            memcpy(&events->codes[i], wide, sizeof(uint32_t));
            wide += sizeof(uint32_t);
        }
    }
    return true;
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

static bool unpack_times(Events *events, const FtEventsHeader *header, const FtPackedEvents *packed,
                         const uint8_t *steps) {
    const uint8_t *long_steps = steps + (packed->count + 1) / 2;
    const uint8_t *end = long_steps + packed->long_size;
    Timekeeper keeper = timekeeper_new(header->start_ticks);
    uint32_t time = 0;
    for (uint32_t i = 0; i < packed->count; i++) {
        uint32_t step = steps[i / 2] >> i % 2 * 4 & 0xF;
        if (step == FT_LONG_STEP && !read_leb128(&long_steps, end, &step))
            return false;
        time += step;
        if (i >= header->context_count)
            events->ticks[i] = time_of_slot(&keeper, events->codes[i], time << packed->shift);
    }
    return true;
}

static bool unpack_columns(Events *events, const FtEventsHeader *header, size_t size) {
    const FtPackedEvents *packed = (const FtPackedEvents *)(header + 1);
    if (size < sizeof *packed || packed->count > FT_MAX_SLOTS || packed->shift >= 32)
        return false;
    const uint8_t *columns = (const uint8_t *)(packed + 1);
    uint64_t steps_offset = packed->codes_size + (uint64_t)packed->wide_count * sizeof(uint32_t);
    if (steps_offset + (packed->count + 1) / 2 + packed->long_size > size - sizeof *packed)
        return false;
    events->count = packed->count;
    return unpack_codes(events, packed, columns) &&
           unpack_times(events, header, packed, columns + steps_offset);
}

bool events_unpack(Events *events, const Chunk *chunk, const void *payload) {
    const FtEventsHeader *header = payload;
    size_t size = chunk->size - sizeof *header;
    events->context_count = header->context_count;
    bool readable = chunk->header.kind == FT_CHUNK_EVENTS ? read_slots(events, header, size)
                                                          : unpack_columns(events, header, size);
    return readable && events->context_count <= events->count;
}
