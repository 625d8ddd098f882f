/* Reads the values of a call from its registers and from memory, into the log. What cannot be read
 * is left out, and so unknown. Anywhere. */
#ifndef PRELOAD_CAPTURE_H
#define PRELOAD_CAPTURE_H

#include "values/encoding.h"
#include "values/signature.h"

enum { SMALLEST_PAGE = 4096 };

void capture_arguments(Thread *thread, const Signature *signature, const Registers *registers);
void capture_result(Thread *thread, const Signature *signature, const Registers *registers);

ALWAYS_INLINE uint64_t capture_shift(const Value *value, uint64_t word) {
    return (word + (uint64_t)value->place.addend) >> value->place.shift;
}

/* The value's own bits, extended to 64. */
ALWAYS_INLINE uint64_t capture_extend(const Value *value, uint64_t word) {
    return ((word & value->mask) ^ value->sign_bit) - value->sign_bit;
}

/* Replaces the stack pointer with a word above it, if that is in the same page. */
ALWAYS_INLINE bool capture_from_stack(uint64_t *word, int32_t offset) {
    uint64_t address = *word + (uint64_t)(int64_t)offset;
    if (address < *word || (*word ^ (address + sizeof *word - 1)) >= SMALLEST_PAGE)
        return false;
    __builtin_memcpy(word, (const void *)(uintptr_t)address, sizeof *word);
    return true;
}

/* For values that are near, from the place `first` on. It calls nothing, and gives up at the first
 * surprise. */
ALWAYS_INLINE bool capture_try(Thread *thread, const Value *values, uint32_t count, uint32_t first,
                               const Registers *registers) {
    LogRun run;
    if (!log_begin_run(thread, &run))
        return false;
    for (const Value *value = values; value < values + count; value++, first++) {
        uint64_t word = registers->values[value->place.base];
        if (UNLIKELY(!value->is_plain)) {
            if (value->type == FT_TYPE_UNKNOWN)
                continue;
            if (value->place.load_count && !capture_from_stack(&word, value->place.offsets[0]))
                return false;
            word = capture_shift(value, word);
        }
        if (!encoding_try_number(&run, first, capture_extend(value, word)))
            return false;
    }
    cursor_store(thread, run.cursor);
    return true;
}

#endif
