/* The code that the patcher writes. Each processor's folder provides this, and the planner. */
#ifndef PRELOAD_PATCH_MACHINE_H
#define PRELOAD_PATCH_MACHINE_H

#include "patch/interface.h"

#include <stddef.h>

enum {
    TRAMPOLINE_SIZE = 64,  /* and its alignment */
    TRAMPOLINE_MOVED = 30, /* where the moved instructions start */
    LONG_JUMP_SIZE = 5,
    SHORT_JUMP_SIZE = 2,
    /* A gate takes the room of a trampoline. */
    GATE_MOVED = 46,
    GATE_ADDRESS = 56, /* of a word that holds the gate's own */
};

#define JUMP_REACH (UINT64_C(1) << 31)

typedef struct {
    uintptr_t function;
    size_t skipped, moved;
    uintptr_t address;      /* where the trampoline will run */
    const uintptr_t *thunk; /* within its reach */
} Move;

/* Fills TRAMPOLINE_SIZE bytes. False if the instructions cannot run there. */
bool machine_write_trampoline(uint8_t *trampoline, const Move *move);

/* What a gate reads, from writable memory within its reach. */
typedef struct {
    uintptr_t next; /* the gate's head, or its GATE_MOVED to let calls pass */
    uintptr_t thunk, function;
} GateWay;

/* Fills TRAMPOLINE_SIZE bytes, and sets `way->next`. The gate ends in a jump to `entry` or, if that
 * is 0, through `slot`. False if those are out of reach. */
bool machine_write_gate(uint8_t *gate, GateWay *way, uintptr_t slot, uintptr_t entry);

/* From a gate's GATE_MOVED. */
GateWay *machine_gate_way(uintptr_t moved);

/* Writes a long or a short jump that will run at `address`. */
void machine_write_jump(uint8_t *code, size_t size, uintptr_t address, uintptr_t target);

/* Gives the branch that ends at `end`, and is as long or short as a jump of `size`, a new target.
 */
void machine_retarget(uintptr_t end, size_t size, uintptr_t target);

void machine_write_stub(uint8_t *stub, const uintptr_t *return_address, const uintptr_t *thunk);

bool machine_has_shadow_stack(void);

/* Writable at first, aligned to a page, and covered by one unwind entry. */
extern uint8_t machine_stubs[PATCH_STUBS_SIZE] __asm__("ftrace_return_stub");

/* Each stub's return address. */
extern uintptr_t machine_returns[PATCH_STUB_COUNT];

/* Makes that unwind entry suit the libunwind of nongnu.org too, at the price of another frame. */
extern bool machine_stubs_are_two_frames;

/* A .eh_frame_hdr for any trampoline and any island; and one for any gate. */
extern const uint8_t machine_trampoline_unwind[];
extern const uint8_t machine_gate_unwind[];

/* Thunks of the patcher's own. One puts the true return address in place of a stub's; the other
 * calls modules_loader_event(). */
void machine_unwrap_thunk(void);
void machine_loader_thunk(void);

#endif
