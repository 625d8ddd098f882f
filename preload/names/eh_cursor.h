/* Reads the numbers and pointers of unwind tables. A read past the end gives 0 and marks the cursor
 * as failed, so that a caller checks once, after several reads. */
#ifndef PRELOAD_EH_CURSOR_H
#define PRELOAD_EH_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* DW_EH_PE_*: a format in the low four bits, and what the value is relative to in the next three.
 */
enum {
    EH_POINTER = 0x00,
    EH_ULEB = 0x01,
    EH_U16 = 0x02,
    EH_U32 = 0x03,
    EH_U64 = 0x04,
    EH_SLEB = 0x09,
    EH_S16 = 0x0a,
    EH_S32 = 0x0b,
    EH_S64 = 0x0c,
    EH_FORMAT = 0x0f,
    EH_FROM_HERE = 0x10,
    EH_FROM_HEADER = 0x30,
    EH_BASE = 0x70,
    EH_INDIRECT = 0x80,
    EH_OMITTED = 0xff,
};

/* Addresses, because damaged tables lead outside any object. All zero once it has failed. */
typedef struct {
    uintptr_t at, end;
} EhCursor;

static inline bool eh_failed(const EhCursor *cursor) {
    return !cursor->at;
}

static inline bool eh_skip(EhCursor *cursor, uint64_t size) {
    if (size > cursor->end - cursor->at)
        *cursor = (EhCursor){0};
    else
        cursor->at += size;
    return !eh_failed(cursor);
}

/* The next `size` bytes, as a cursor of their own. */
static inline EhCursor eh_take(EhCursor *cursor, uint64_t size) {
    uintptr_t start = cursor->at;
    return eh_skip(cursor, size) ? (EhCursor){start, cursor->at} : (EhCursor){0};
}

static inline uint64_t eh_read_fixed(EhCursor *cursor, size_t size) {
    const void *bytes = (const void *)cursor->at;
    uint64_t value = 0;
    if (eh_skip(cursor, size))
        __builtin_memcpy(&value, bytes, size);
    return value;
}

static inline uint8_t eh_read_byte(EhCursor *cursor) {
    return (uint8_t)eh_read_fixed(cursor, 1);
}

uint64_t eh_read_uleb(EhCursor *cursor);
int64_t eh_read_sleb(EhCursor *cursor);

/* An absolute value, or one relative to its own place; other bases fail. Zero stays zero, and an
 * indirect pointer is not followed. */
uintptr_t eh_read_encoded(EhCursor *cursor, uint8_t encoding);

#endif
