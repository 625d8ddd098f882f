/* An events chunk, packed or not, as columns; and a cursor that reads events from them. */
#ifndef TRACE_EVENTS_H
#define TRACE_EVENTS_H

#include "trace/trace.h"

enum {
    STEP_IS_LONG = 0x80, /* stands for the next of the long steps; all others are smaller */
    COLUMN_SLACK = 8,    /* so many entries past the end of a column may be read */
};

/* Close to a packed chunk's own columns, so that unpacking does little for each event. Large:
 * allocate it, and use it again. */
typedef struct {
    uint32_t context_count; /* the first slots are the context, and have no time */
    uint32_t count;         /* context included */
    unsigned shift;         /* from steps to ticks */
    uint64_t start_ticks;
    uint8_t flags[FT_MAX_SLOTS / 8 +
                  COLUMN_SLACK]; /* a bit for each slot: 0 an exit, 1 the next code */
    uint16_t codes[FT_MAX_SLOTS + COLUMN_SLACK]; /* FT_WIDE_CODE: the next wide one */
    uint8_t steps[FT_MAX_SLOTS + COLUMN_SLACK];  /* since the slot before */
    uint32_t wide_codes[FT_MAX_SLOTS];
    uint32_t long_steps[FT_MAX_SLOTS];
} Events;

/* False if the payload is malformed. */
bool events_unpack(Events *events, const Chunk *chunk, const void *payload);

typedef struct {
    uint32_t code;
    uint64_t ticks; /* never falling, nor below the chunk's start */
} Event;

/* May be copied, to look ahead. */
typedef struct {
    const Events *events;
    uint32_t slot;
    const uint16_t *code;
    const uint32_t *wide_code, *long_step;
    uint64_t reading; /* the clock as the last slot has it, which may lie before `now` */
    uint64_t now;
} EventCursor;

/* Starts at the context. */
EventCursor event_cursor_new(const Events *events);

/* Only while `slot` is below `count`. */
static inline Event event_cursor_next(EventCursor *cursor) {
    const Events *events = cursor->events;
    uint32_t slot = cursor->slot++, is_code = events->flags[slot / 8] >> slot % 8 & 1;
    uint32_t code = *cursor->code * is_code, step = events->steps[slot];
    cursor->code += is_code;
    if (G_UNLIKELY(step & STEP_IS_LONG))
        step = *cursor->long_step++;
    uint64_t epoch = cursor->reading >> 32;
    if (G_UNLIKELY(code == FT_WIDE_CODE)) {
        code = *cursor->wide_code++;
        if (ft_code_kind(code) == FT_EPOCH && slot >= events->context_count)
            epoch = (epoch & ~(uint64_t)FT_OPERAND_MASK) | (code & FT_OPERAND_MASK);
    }
    cursor->reading = epoch << 32 | ((uint32_t)cursor->reading + (step << events->shift));
    if (slot >= events->context_count)
        cursor->now = MAX(cursor->now, cursor->reading);
    return (Event){code, cursor->now};
}

/* __builtin_popcount() is a call, on a processor that may lack the instruction. */
extern const uint8_t bits_in_byte[256];

#endif
