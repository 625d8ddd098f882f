/* Values as events: see FT_VALUE. Anywhere. */
#ifndef PRELOAD_ENCODING_H
#define PRELOAD_ENCODING_H

#include "record/thread.h"

enum { NUMBER_CODES = 4 }; /* at most, with a label */

/* `label` is 0 but for a tag or a counter. Returns how many codes there are. */
ALWAYS_INLINE uint32_t encode_number(uint32_t *codes, uint32_t place, uint32_t label,
                                     uint64_t number) {
    uint32_t count = 1;
    if (label)
        codes[count++] = ft_code(FT_VALUE_PART, label);
    number = ft_zigzag(number);
    for (uint64_t rest = number >> FT_VALUE_FIRST_BITS; rest; rest >>= FT_OPERAND_BITS)
        codes[count++] = ft_code(FT_VALUE_PART, (uint32_t)rest);
    codes[0] = ft_value_code(place, count - 1, number & ((1 << FT_VALUE_FIRST_BITS) - 1));
    return count;
}

/* These three only where the sink is a log. */
void encoding_add_number(Thread *thread, uint32_t place, uint32_t label, uint64_t number);
void encoding_add_counter(Thread *thread, uint32_t label, uint64_t number);

/* `text` may be NULL. One that is longer than FT_LONGEST_TEXT is cut. */
void encoding_add_text(Thread *thread, uint32_t place, uint32_t label, const char *text,
                       size_t length);

/* Takes back the values of the top frame if it is too short for FTRACE_MIN_TIME, and they are all
 * that would keep it. */
bool encoding_retract(Thread *thread);

#endif
