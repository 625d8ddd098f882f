#include "calls/value_events.h"

typedef struct {
    Value value;
    const Function *label;
    char text[FT_VALUE_MOST_PARTS * FT_TEXT_BYTES_PER_PART + 1];
} Decoded;

static bool read_parts(EventCursor cursor, uint32_t *parts, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t code = cursor.slot < cursor.events->count ? event_cursor_next(&cursor).code : 0;
        if (ft_code_kind(code) != FT_VALUE_PART)
            return false;
        parts[i] = code & FT_OPERAND_MASK;
    }
    return true;
}

static bool decode_text(Decoded *decoded, uint32_t first, const uint32_t *parts, uint32_t count) {
    Value *value = &decoded->value;
    value->type = FT_TYPE_TEXT;
    if (first & FT_TEXT_IS_NULL)
        return true;
    value->length = first & FT_TEXT_LENGTH_MASK;
    value->is_cut = first & FT_TEXT_IS_CUT;
    if (value->length > count * FT_TEXT_BYTES_PER_PART)
        return false;
    for (uint32_t i = 0; i < value->length; i++)
        decoded->text[i] =
            (char)(parts[i / FT_TEXT_BYTES_PER_PART] >> i % FT_TEXT_BYTES_PER_PART * 8);
    const char *end = decoded->text + value->length;
    const char *last = value->is_cut ? g_utf8_find_prev_char(decoded->text, end) : NULL;
    if (last && g_utf8_get_char_validated(last, end - last) == (gunichar)-2 && *last)
        value->length = (uint32_t)(last - decoded->text); /* the cut fell inside a character */
    decoded->text[value->length] = '\0';
    value->text = decoded->text;
    return true;
}

static bool decode(Decoded *decoded, const Process *process, uint32_t code,
                   const EventCursor *cursor) {
    uint32_t all[FT_VALUE_MOST_PARTS], *parts = all;
    uint32_t count = code >> FT_VALUE_FIRST_BITS & FT_VALUE_MOST_PARTS;
    uint32_t first = code & ((1 << FT_VALUE_FIRST_BITS) - 1);
    decoded->value = (Value){.place = value_event_place(code), .type = FT_TYPE_SIGNED};
    if (!read_parts(*cursor, all, count))
        return false;
    if (decoded->value.place > FT_PLACE_RESULT) {
        const Location *label = count-- ? process_location(process, *parts++) : NULL;
        if (!label || !label->function)
            return false;
        decoded->label = label->function;
        decoded->value.name = label->function->name;
    }
    if (code & FT_VALUE_IS_TEXT)
        return decode_text(decoded, first, parts, count);
    uint64_t number = first;
    for (uint32_t i = 0; i < MIN(count, 2); i++)
        number |= (uint64_t)parts[i] << (FT_VALUE_FIRST_BITS + i * FT_OPERAND_BITS);
    decoded->value.number = number >> 1 ^ -(number & 1);
    return count <= 2;
}

void value_event_add(Values **values, const Process *process, uint32_t id, uint32_t code,
                     const EventCursor *cursor) {
    Decoded decoded;
    Value *value = &decoded.value;
    if (value_event_place(code) == FT_PLACE_COUNTER || !decode(&decoded, process, code, cursor))
        return;
    const Location *location = process_location(process, id);
    const Signature *signature = location ? location->signature : NULL;
    if (value->place != FT_PLACE_TAG) {
        const ValueField *field = signature ? &signature->fields[value->place] : NULL;
        if (!field || field->type == FT_TYPE_UNKNOWN ||
            (field->type == FT_TYPE_TEXT) != (value->type == FT_TYPE_TEXT))
            return;
        value->name = field->name;
        value->type = field->type;
        if (field->enumerators && field->type != FT_TYPE_TEXT)
            value->enumerator = g_hash_table_lookup(field->enumerators, &value->number);
    }
    values_add(values, signature, value);
}

const Function *value_event_counter(const Process *process, uint32_t code,
                                    const EventCursor *cursor, int64_t *number) {
    Decoded decoded;
    if (value_event_place(code) != FT_PLACE_COUNTER || !decode(&decoded, process, code, cursor))
        return NULL;
    *number = (int64_t)decoded.value.number;
    return decoded.label;
}
