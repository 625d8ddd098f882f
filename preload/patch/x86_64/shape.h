/* What the patcher needs to know about an instruction. It follows from the bytes before the
 * displacement and the immediate, so Zydis is asked only once about each such beginning. */
#ifndef PRELOAD_PATCH_SHAPE_H
#define PRELOAD_PATCH_SHAPE_H

#include "base/system.h"

typedef enum {
    FLOW_NEXT,
    FLOW_NOP,
    FLOW_ENDBR,
    FLOW_BRANCH, /* conditional */
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_INDIRECT_JUMP,
    FLOW_INDIRECT_CALL,
    FLOW_RETURN,
    FLOW_BREAKPOINT,
    FLOW_TRAP,       /* ud2, hlt */
    FLOW_SYSTEM,     /* syscall, int: the kernel sees its address */
    FLOW_FIXED,      /* any other that cannot be moved */
    FLOW_ODD_RETURN, /* far, or popping arguments */
} Flow;

/* Of the memory operand. "Other" includes having none. */
typedef enum { BASE_OTHER, BASE_RIP, BASE_RSP, BASE_RBP, BASE_ABSOLUTE } Base;

enum {
    TRAIT_ADDRESS_ONLY = 1, /* lea */
    TRAIT_INEXACT = 2,      /* the address is not just the base plus the displacement */
    TRAIT_LOCKED = 4,
    TRAIT_READS_FLAGS = 8,
    TRAIT_POPS = 16,
    TRAIT_LOADS_CONSTANT = 32, /* a mov or push of an immediate that could be an address */
};

typedef union {
    struct {
        uint8_t length; /* 0 if it is no instruction */
        uint8_t flow, base, traits;
        uint8_t modrm_offset, displacement_offset, displacement_size;
        uint8_t immediate_size; /* at its end; for a direct branch, the distance */
    };
    uint64_t bits;
} Shape;

/* A trie of beginnings. A cell is 0, a node's number, or a leaf: SHAPE_LEAF, a shape's number, and
 * in the low bits its length, which the next instruction is waiting for. */
enum { SHAPE_LEAF = 0x8000, SHAPE_NODES = 0x4000, SHAPE_KINDS = 0x800, SHAPE_LENGTHS = 16 };
extern uint16_t shape_nodes[SHAPE_NODES][256];
extern Shape shape_kinds[SHAPE_KINDS];

const Shape *shape_decode(uintptr_t at, uintptr_t end);

/* Reads nothing from `end` on, which must be above `at`. Needs the host's lock. The answer lasts
 * until the next call. */
ALWAYS_INLINE const Shape *shape_find(uintptr_t at, uintptr_t end, size_t *length) {
    size_t cell = 0;
    for (uintptr_t byte = at; byte < end && (cell = shape_nodes[cell][*(const uint8_t *)byte]);
         byte++) {
        *length = cell % SHAPE_LENGTHS;
        if (cell < SHAPE_LEAF)
            continue;
        if (*length <= end - at)
            return &shape_kinds[(cell - SHAPE_LEAF) / SHAPE_LENGTHS];
        break;
    }
    const Shape *shape = shape_decode(at, end);
    *length = shape->length;
    return shape;
}

ALWAYS_INLINE Shape shape_at(uintptr_t at, uintptr_t end) {
    size_t length;
    return *shape_find(at, end, &length);
}

/* Gives the trie's memory back. */
void shapes_forget(void);

ALWAYS_INLINE intptr_t shape_read_signed(uintptr_t at, size_t size) {
    typedef int32_t Unaligned32 __attribute__((aligned(1)));
    typedef int64_t Unaligned64 __attribute__((aligned(1)));
    if (size == 1)
        return *(const int8_t *)at;
    return size == 4 ? *(const Unaligned32 *)at : size == 8 ? *(const Unaligned64 *)at : 0;
}

ALWAYS_INLINE intptr_t shape_displacement(Shape shape, uintptr_t at) {
    return shape_read_signed(at + shape.displacement_offset, shape.displacement_size);
}

ALWAYS_INLINE intptr_t shape_immediate(Shape shape, uintptr_t at) {
    return shape_read_signed(at + shape.length - shape.immediate_size, shape.immediate_size);
}

/* Of a direct branch, jump or call. */
ALWAYS_INLINE uintptr_t shape_target(Shape shape, uintptr_t at) {
    return at + shape.length + (uintptr_t)shape_immediate(shape, at);
}

/* Of an operand with BASE_RIP. */
ALWAYS_INLINE uintptr_t shape_operand(Shape shape, uintptr_t at) {
    return at + shape.length + (uintptr_t)shape_displacement(shape, at);
}

ALWAYS_INLINE bool shape_is_call(Shape shape) {
    return shape.flow == FLOW_CALL || shape.flow == FLOW_INDIRECT_CALL;
}

/* Whether the next instruction is never reached from this one. */
ALWAYS_INLINE bool shape_is_last(Shape shape) {
    return shape.flow == FLOW_JUMP || shape.flow == FLOW_INDIRECT_JUMP ||
           shape.flow == FLOW_RETURN || shape.flow == FLOW_TRAP;
}

#endif
