#include "trace/events.h"

#include <lz4.h>

#define BITS_2(n) (n), (n) + 1, (n) + 1, (n) + 2
#define BITS_4(n) BITS_2(n), BITS_2((n) + 1), BITS_2((n) + 1), BITS_2((n) + 2)
#define BITS_6(n) BITS_4(n), BITS_4((n) + 1), BITS_4((n) + 1), BITS_4((n) + 2)
const uint8_t bits_in_byte[256] = {BITS_6(0), BITS_6(1), BITS_6(1), BITS_6(2)};

/* Loops of this fixed length are turned into vector instructions. */
enum { GROUP_SIZE = 64 };

EventCursor event_cursor_new(const Events *events) {
    return (EventCursor){.events = events,
                         .code = events->codes,
                         .wide_code = events->wide_codes,
                         .long_step = events->long_steps,
                         .reading = events->start_ticks >> 32 << 32,
                         .now = events->start_ticks};
}

static void put_step(uint8_t *place, uint32_t step, uint32_t **long_steps) {
    *place = (uint8_t)MIN(step, STEP_IS_LONG);
    if (step >= STEP_IS_LONG)
        *(*long_steps)++ = step;
}

/* ---- Slots, as a live buffer has them ---- */

static bool read_slots(Events *events, const FtSlot *slots, size_t size) {
    uint16_t *codes = events->codes;
    uint32_t *wide_codes = events->wide_codes, *long_steps = events->long_steps, i = 0;
    for (; i < size / sizeof *slots && ft_code_kind(slots[i].code) != FT_EMPTY; i++) {
        if (i == FT_MAX_SLOTS)
            return false;
        uint32_t code = slots[i].code;
        uint8_t *flags = &events->flags[i / 8];
        *flags = (uint8_t)((i % 8 ? *flags : 0) | (code != FT_EXIT) << i % 8);
        *codes = (uint16_t)MIN(code, FT_WIDE_CODE);
        codes += code != FT_EXIT;
        if (code >= FT_WIDE_CODE)
            *wide_codes++ = code;
        put_step(&events->steps[i], slots[i].time - (i ? slots[i - 1].time : 0), &long_steps);
    }
    events->count = i;
    events->shift = 0;
    return true;
}

/* ---- Packed columns ---- */

static size_t count_flags(const Events *events) {
    size_t whole = events->count / 8;
    size_t count = bits_in_byte[events->flags[whole] & ((1 << events->count % 8) - 1)];
    for (size_t i = 0; i < whole; i++)
        count += bits_in_byte[events->flags[i]];
    return count;
}

static size_t count_wide_codes(const uint16_t *codes, size_t count) {
    size_t found = 0, i = 0;
    for (; i + GROUP_SIZE <= count; i += GROUP_SIZE) {
        uint16_t in_group = 0;
        for (int k = 0; k < GROUP_SIZE; k++)
            in_group += codes[i + k] == FT_WIDE_CODE;
        found += in_group;
    }
    for (; i < count; i++)
        found += codes[i] == FT_WIDE_CODE;
    return found;
}

static bool unpack_codes(Events *events, const FtPackedEvents *packed, const uint8_t *column) {
    size_t count = count_flags(events), size = count * sizeof *events->codes;
    if (LZ4_decompress_safe((const char *)column, (char *)events->codes, (int)packed->codes_size,
                            FT_MAX_SLOTS * sizeof *events->codes) != (int)size)
        return false;
    size_t wide_count = count_wide_codes(events->codes, count);
    if (wide_count > packed->wide_count)
        return false;
    memcpy(events->wide_codes, column + packed->codes_size, wide_count * sizeof(uint32_t));
    return true;
}

static void spread_group(uint8_t *restrict steps, const uint8_t *restrict pairs) {
    for (size_t i = 0; i < GROUP_SIZE / 2; i++) {
        steps[2 * i] = pairs[i] & 0xF;
        steps[2 * i + 1] = pairs[i] >> 4;
    }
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

static bool unpack_steps(Events *events, const FtPackedEvents *packed, const uint8_t *pairs) {
    uint32_t i = 0, step, *long_steps = events->long_steps;
    for (; i + GROUP_SIZE <= events->count; i += GROUP_SIZE)
        spread_group(events->steps + i, pairs + i / 2);
    for (; i < events->count; i++)
        events->steps[i] = pairs[i / 2] >> i % 2 * 4 & 0xF;

    const uint8_t *rest = pairs + (events->count + 1) / 2, *rest_end = rest + packed->long_size;
    uint8_t *at = events->steps, *end = at + events->count;
    while ((at = memchr(at, FT_LONG_STEP, (size_t)(end - at)))) {
        if (!read_leb128(&rest, rest_end, &step))
            return false;
        put_step(at++, step, &long_steps);
    }
    return true;
}

static bool unpack_columns(Events *events, const FtPackedEvents *packed, size_t size) {
    if (size < sizeof *packed || packed->count > FT_MAX_SLOTS || packed->shift >= 32)
        return false;
    uint64_t flags_size = (packed->count + 7) / 8, steps_size = (packed->count + 1) / 2;
    uint64_t all_codes_size = packed->codes_size + (uint64_t)packed->wide_count * sizeof(uint32_t);
    if (flags_size + all_codes_size + steps_size + packed->long_size > size - sizeof *packed)
        return false;
    const uint8_t *flags = (const uint8_t *)(packed + 1), *codes = flags + flags_size;
    events->count = packed->count;
    events->shift = packed->shift;
    memcpy(events->flags, flags, flags_size);
    return unpack_codes(events, packed, codes) &&
           unpack_steps(events, packed, codes + all_codes_size);
}

bool events_unpack(Events *events, const Chunk *chunk, const void *payload) {
    const FtEventsHeader *header = payload;
    const void *body = header + 1;
    size_t size = chunk->size - sizeof *header;
    events->context_count = header->context_count;
    events->start_ticks = header->start_ticks;
    bool readable = chunk->header.kind == FT_CHUNK_EVENTS ? read_slots(events, body, size)
                                                          : unpack_columns(events, body, size);
    return readable && events->context_count <= events->count;
}
