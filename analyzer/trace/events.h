/* An events chunk, packed or not, as two plain columns. */
#ifndef TRACE_EVENTS_H
#define TRACE_EVENTS_H

#include "trace/trace.h"

/* Large: allocate it, and use it again. */
typedef struct {
    uint32_t context_count; /* the first codes are the context, and have no ticks */
    uint32_t count;         /* context included */
    uint32_t codes[FT_MAX_SLOTS];
    uint64_t ticks[FT_MAX_SLOTS]; /* never falling, nor below the chunk's start */

    /* Private. */
    uint16_t narrow_codes[FT_MAX_SLOTS];
    uint8_t steps[FT_MAX_SLOTS + 1];
} Events;

/* False if the payload is malformed. */
bool events_unpack(Events *events, const Chunk *chunk, const void *payload);

#endif
