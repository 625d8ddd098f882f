/* Reads FT_VALUE events. Any thread may. `cursor` stands just after the one with that code. */
#ifndef CALLS_VALUE_EVENTS_H
#define CALLS_VALUE_EVENTS_H

#include "calls/process.h"
#include "trace/events.h"

static inline uint32_t value_event_place(uint32_t code) {
    return (code & FT_OPERAND_MASK) >> FT_VALUE_PLACE_SHIFT;
}

/* Adds it to the values of the innermost frame, whose function has that id; unless it is a counter,
 * or void. */
void value_event_add(Values **values, const Process *process, uint32_t id, uint32_t code,
                     const EventCursor *cursor);

/* The label, or NULL if it is no counter. */
const Function *value_event_counter(const Process *process, uint32_t code,
                                    const EventCursor *cursor, int64_t *number);

#endif
