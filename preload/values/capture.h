/* Reads the values of a call from its registers and from memory, into the log. What cannot be read
 * is left out, and so unknown. Anywhere. */
#ifndef PRELOAD_CAPTURE_H
#define PRELOAD_CAPTURE_H

#include "record/log.h"
#include "values/encoding.h"
#include "values/signature.h"

enum { SMALLEST_PAGE = 4096 };

void capture_arguments(Thread *thread, const Signature *signature, const Registers *registers);
void capture_result(Thread *thread, const Signature *signature, const Registers *registers);

/* The value's own bits, extended to 64. */
ALWAYS_INLINE uint64_t capture_extend(const Value *value, uint64_t word) {
    unsigned spare = 64 - value->bits;
    word = (word + (uint64_t)value->place.addend) >> value->place.shift << spare;
    return value->type == FT_TYPE_SIGNED ? (uint64_t)((int64_t)word >> spare) : word >> spare;
}

/* For a value_is_near(). It calls nothing, and gives up at the first surprise. */
ALWAYS_INLINE bool capture_try(Thread *thread, uint32_t index, const Value *value,
                               const Registers *registers) {
    if (UNLIKELY(value->type == FT_TYPE_UNKNOWN))
        return true;
    uint64_t word = registers->values[value->place.base];
    if (UNLIKELY(value->place.load_count)) {
        uint64_t address = word + (uint64_t)(int64_t)value->place.offsets[0];
        if (address < word || (word ^ (address + sizeof word - 1)) >= SMALLEST_PAGE)
            return false;
        __builtin_memcpy(&word, (const void *)(uintptr_t)address, sizeof word);
    }
    uint32_t codes[NUMBER_CODES];
    uint32_t count = encode_number(codes, index, 0, capture_extend(value, word));
    return log_try_together(thread, codes, count);
}

#endif
