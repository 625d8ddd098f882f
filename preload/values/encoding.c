#include "values/encoding.h"

void encoding_add_number(Thread *thread, uint32_t place, uint32_t label, uint64_t number) {
    uint32_t codes[4], count = 1;
    if (label)
        codes[count++] = ft_code(FT_VALUE_PART, label);
    number = ft_zigzag(number);
    for (uint64_t rest = number >> FT_VALUE_FIRST_BITS; rest; rest >>= FT_OPERAND_BITS)
        codes[count++] = ft_code(FT_VALUE_PART, (uint32_t)rest);
    codes[0] = ft_value_code(place, count - 1, number & ((1 << FT_VALUE_FIRST_BITS) - 1));
    log_add_together(thread, codes, count);
}

/* A value has the time of the event before it. This one changes nothing else. */
void encoding_add_counter(Thread *thread, uint32_t label, uint64_t number) {
    log_add(thread, ft_code(FT_STATE, FT_STATE_RUNNING), NULL);
    encoding_add_number(thread, FT_PLACE_COUNTER, label, number);
}

void encoding_add_text(Thread *thread, uint32_t place, uint32_t label, const char *text,
                       size_t length) {
    uint32_t codes[3 + FT_LONGEST_TEXT / FT_TEXT_BYTES_PER_PART], count = 1;
    uint32_t flags = !text ? FT_TEXT_IS_NULL : length > FT_LONGEST_TEXT ? FT_TEXT_IS_CUT : 0;
    length = !text ? 0 : length > FT_LONGEST_TEXT ? FT_LONGEST_TEXT : length;
    if (label)
        codes[count++] = ft_code(FT_VALUE_PART, label);
    for (size_t at = 0; at < length; at += FT_TEXT_BYTES_PER_PART) {
        uint32_t bytes = 0;
        for (size_t i = 0; i < FT_TEXT_BYTES_PER_PART && at + i < length; i++)
            bytes |= (uint32_t)(uint8_t)text[at + i] << 8 * i;
        codes[count++] = ft_code(FT_VALUE_PART, bytes);
    }
    codes[0] = ft_value_code(place, count - 1, (uint32_t)length | flags) | FT_VALUE_IS_TEXT;
    log_add_together(thread, codes, count);
}

/* Each slot goes the way of log_retract()'s one, and a signal handler stops that likewise. */
bool encoding_retract(Thread *thread) {
    log_settle(thread);
    Cursor cursor = cursor_read(thread);
    const uint64_t *enter = log_last_before_values(thread);
    Reading now = reading_of(clock_ticks());
    if (!enter || (uint32_t)*enter != cursor_top(thread, cursor)->verdict.log.function_id ||
        now.high != thread->epoch || (uint32_t)(now.low - (*enter >> 32)) >= log_min_ticks)
        return false;
    for (; cursor_slot(thread, cursor) - 1 > enter; cursor -= CURSOR_SLOT) {
        Cursor before = cursor - CURSOR_SLOT;
        uint64_t value = *cursor_slot(thread, before);
        if (!cursor_is_settled(thread, cursor) || !swap_if(&thread->cursor, cursor, before) ||
            !swap_if(cursor_slot(thread, before), value, (uint32_t)before))
            return false;
    }
    return true;
}
