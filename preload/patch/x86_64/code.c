/* Writes trampolines, gates, stubs and jumps. The unwind rules in thunks.S depend on their
 * layout.
 *
 * Moved instructions keep their offsets from each other. After them come the jump back, then a long
 * jump for each short branch. The last byte says where in the function the moved code began, and at
 * which offset it has a call. */
#include "patch/machine.h"
#include "patch/redirects.h"
#include "patch/x86_64/layout.h"
#include "patch/x86_64/shape.h"

#include <string.h>

enum { INT3 = 0xcc, SHORT_JUMP = 0xeb, MOST_BRANCHES = 3 };

_Static_assert(LAYOUT_SIZE == TRAMPOLINE_SIZE && LAYOUT_MOVED == TRAMPOLINE_MOVED, "one layout");

/* Bytes are written to `code`, and will run at `address`. */
typedef struct {
    uint8_t *code;
    uintptr_t address;
    size_t size, capacity;
    bool has_failed;
} Writer;

ALWAYS_INLINE void put(Writer *writer, const void *bytes, size_t count) {
    if (count > writer->capacity - writer->size) {
        writer->has_failed = true;
        return;
    }
    memcpy(writer->code + writer->size, bytes, count);
    writer->size += count;
}

#define PUT(writer, ...)                                                                           \
    put(writer, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static bool fits(uintptr_t distance) {
    return (intptr_t)distance == (int32_t)distance;
}

/* Sets the four bytes that start `back` before the end of the latest instruction. */
static void set_distance(Writer *writer, size_t back, uintptr_t distance) {
    writer->has_failed |= !fits(distance);
    if (!writer->has_failed)
        memcpy(writer->code + writer->size - back, &distance, 4);
}

static void aim(Writer *writer, size_t back, uintptr_t target) {
    set_distance(writer, back, target - (writer->address + writer->size));
}

static void put_jump(Writer *writer, uintptr_t target) {
    PUT(writer, LAYOUT_LONG_JUMP, 0, 0, 0, 0);
    aim(writer, 4, target);
}

/* Six bytes either way. */
static void put_jump_to_thunk(Writer *writer, const uintptr_t *thunk) {
    if (fits(*thunk - (writer->address + writer->size + LONG_JUMP_SIZE))) {
        put_jump(writer, *thunk);
        PUT(writer, INT3);
    } else {
        PUT(writer, 0xff, 0x25, 0, 0, 0, 0); /* jmp *thunk(%rip) */
        aim(writer, 4, (uintptr_t)thunk);
    }
}

static void put_saving(Writer *writer) {
    PUT(writer, 0x48, 0x89, 0x44, 0x24, (uint8_t)PATCH_SAVED_RAX); /* mov %rax, N(%rsp) */
    PUT(writer, 0x48, 0x89, 0x54, 0x24, (uint8_t)PATCH_SAVED_RDX); /* mov %rdx, N(%rsp) */
}

static void put_head(Writer *writer, const Move *move) {
    put_saving(writer);
    PUT(writer, 0x48, 0x8d, 0x05, 0, 0, 0, 0); /* lea N(%rip), %rax */
    aim(writer, 4, move->function);
    PUT(writer, 0x48, 0x8d, 0x15, 0, 0, 0, 0); /* lea N(%rip), %rdx */
    aim(writer, 4, move->address + TRAMPOLINE_MOVED);
    put_jump_to_thunk(writer, move->thunk);
}

static void put_copy(Writer *writer, Shape shape, uintptr_t at) {
    put(writer, (const void *)at, shape.length);
    if (shape.base == BASE_RIP)
        aim(writer, shape.length - shape.displacement_offset,
            redirects_target(at + shape.length, shape_operand(shape, at)));
}

/* The callee must see the original return address. A real call keeps the processor's stack of
 * return addresses level, provided that it skips something; its address is then corrected. */
static void put_call(Writer *writer, Shape shape, uintptr_t at) {
    enum { MODRM_CALL_TO_JUMP = (0x2 ^ 0x4) << 3 };
    PUT(writer, 0xe8, 1, 0, 0, 0);
    uintptr_t pushed = writer->address + writer->size;
    PUT(writer, INT3, 0x48, 0x81, 0x04, 0x24, 0, 0, 0, 0); /* addq $N, (%rsp) */
    set_distance(writer, 4, at + shape.length - pushed);
    if (shape.flow == FLOW_CALL) {
        put_jump(writer, redirects_target(at + shape.length, shape_target(shape, at)));
        return;
    }
    writer->has_failed |= shape.base == BASE_RSP;
    put_copy(writer, shape, at);
    if (!writer->has_failed)
        writer->code[writer->size - shape.length + shape.modrm_offset] ^= MODRM_CALL_TO_JUMP;
}

typedef struct {
    size_t ends[MOST_BRANCHES];
    uintptr_t targets[MOST_BRANCHES];
    size_t count;
} ShortBranches;

static void put_branch(Writer *writer, Shape shape, uintptr_t at, const Move *move,
                       ShortBranches *branches) {
    uintptr_t target = redirects_target(at + shape.length, shape_target(shape, at));
    if (target == move->function || target == move->function + move->skipped)
        target = move->address + TRAMPOLINE_MOVED;
    put_copy(writer, shape, at);
    if (shape.immediate_size == 4) {
        aim(writer, 4, target);
    } else if (branches->count < MOST_BRANCHES) {
        branches->ends[branches->count] = writer->size;
        branches->targets[branches->count++] = target;
    } else {
        writer->has_failed = true;
    }
}

static bool is_movable(Shape shape) {
    return shape.length && shape.flow <= FLOW_RETURN;
}

bool machine_write_trampoline(uint8_t *trampoline, const Move *move) {
    memset(trampoline, INT3, TRAMPOLINE_SIZE);
    Writer writer = {.code = trampoline, .address = move->address, .capacity = LAYOUT_NOTE};
    put_head(&writer, move);

    uintptr_t start = move->function + move->skipped, end = start + move->moved;
    size_t call_offset = LAYOUT_NO_CALL;
    ShortBranches branches = {.count = 0};
    Shape shape = {0};
    for (uintptr_t at = start; at < end; at += shape.length) {
        shape = shape_at(at, end);
        if (!is_movable(shape) || (shape_is_call(shape) && at + shape.length != end))
            return false;
        if (shape_is_call(shape)) {
            call_offset = at - start;
            put_call(&writer, shape, at);
        } else if (shape.flow == FLOW_BRANCH || shape.flow == FLOW_JUMP) {
            put_branch(&writer, shape, at, move, &branches);
        } else {
            put_copy(&writer, shape, at);
        }
    }
    if (!shape_is_last(shape) && !shape_is_call(shape))
        put_jump(&writer, end);
    for (size_t i = 0; i < branches.count; i++) {
        trampoline[branches.ends[i] - 1] = (uint8_t)(writer.size - branches.ends[i]);
        put_jump(&writer, branches.targets[i]);
    }
    trampoline[LAYOUT_NOTE] = (uint8_t)(call_offset << LAYOUT_CALL_SHIFT | move->skipped);
    return !writer.has_failed;
}

static void put_jump_through(Writer *writer, uintptr_t slot) {
    PUT(writer, 0xff, 0x25, 0, 0, 0, 0); /* jmp *slot(%rip) */
    aim(writer, 4, slot);
}

enum { GATE_HEAD = 6 };

bool machine_write_gate(uint8_t *gate, GateWay *way, uintptr_t slot, uintptr_t entry) {
    memset(gate, INT3, TRAMPOLINE_SIZE);
    Writer writer = {.code = gate, .address = (uintptr_t)gate, .capacity = GATE_ADDRESS};
    put_jump_through(&writer, (uintptr_t)&way->next);
    put_saving(&writer);
    PUT(&writer, 0x48, 0x8b, 0x15, 0, 0, 0, 0); /* mov N(%rip), %rdx */
    aim(&writer, 4, (uintptr_t)&way->thunk);
    PUT(&writer, 0x48, 0x89, 0x54, 0x24, (uint8_t)PATCH_MOVED); /* mov %rdx, N(%rsp) */
    PUT(&writer, 0x48, 0x8b, 0x05, 0, 0, 0, 0);                 /* mov N(%rip), %rax */
    aim(&writer, 4, (uintptr_t)&way->function);
    PUT(&writer, 0x48, 0x8d, 0x15, 0, 0, 0, 0); /* lea N(%rip), %rdx */
    aim(&writer, 4, writer.address + GATE_MOVED);
    PUT(&writer, 0xff, 0x64, 0x24, (uint8_t)PATCH_MOVED); /* jmp *N(%rsp) */
    if (entry)
        put_jump(&writer, entry);
    else
        put_jump_through(&writer, slot);
    memcpy(gate + GATE_ADDRESS, &writer.address, sizeof writer.address);
    way->next = writer.address + GATE_HEAD;
    return !writer.has_failed;
}

GateWay *machine_gate_way(uintptr_t moved) {
    uintptr_t head = moved - GATE_MOVED + GATE_HEAD;
    return (GateWay *)(head + (uintptr_t)shape_read_signed(head - 4, 4));
}

static void write_distance(uint8_t *end, size_t jump_size, uintptr_t distance) {
    if (jump_size == SHORT_JUMP_SIZE)
        end[-1] = (uint8_t)distance;
    else
        memcpy(end - 4, &distance, 4);
}

void machine_write_jump(uint8_t *code, size_t size, uintptr_t address, uintptr_t target) {
    code[0] = size == SHORT_JUMP_SIZE ? SHORT_JUMP : LAYOUT_LONG_JUMP;
    write_distance(code + size, size, target - (address + size));
}

void machine_retarget(uintptr_t end, size_t size, uintptr_t target) {
    write_distance((uint8_t *)end, size, target - end);
}

void machine_write_stub(uint8_t *stub, const uintptr_t *return_address, const uintptr_t *thunk) {
    Writer writer = {.code = stub, .address = (uintptr_t)stub, .capacity = PATCH_STUB_SIZE};
    PUT(&writer, 0xff, 0x54, 0x24, (uint8_t)(PATCH_MOVED - 8)); /* call *N(%rsp) */
    PUT(&writer, 0xff, 0x35, 0, 0, 0, 0);                       /* push N(%rip) */
    aim(&writer, 4, (uintptr_t)return_address);
    put_jump_to_thunk(&writer, thunk);
}

bool machine_has_shadow_stack(void) {
    uint64_t pointer = 0;
    __asm__ volatile("rdsspq %0" : "+r"(pointer)); /* does nothing without one */
    return pointer;
}
