#include "patch/x86_64/flow.h"

#include "patch/x86_64/shape.h"
#include "patch/x86_64/survey.h"

#include <Zydis/Zydis.h>

typedef uint16_t Registers;

#define ONLY(name) (1 << (ZYDIS_REGISTER_##name - ZYDIS_REGISTER_RAX))

enum {
    FIRST_THREE = ONLY(RDI) | ONLY(RSI) | ONLY(RDX),
    ARGUMENTS = FIRST_THREE | ONLY(RCX) | ONLY(R8) | ONLY(R9) | ONLY(R10),
    PRESERVED = ONLY(RBX) | ONLY(RBP) | ONLY(R12) | ONLY(R13) | ONLY(R14) | ONLY(R15),
    MOST_VISITS = 1 << 16,
};

/* What an instruction does to the general registers. */
typedef struct {
    Registers read, overwritten;
    Registers source; /* of a copy of a whole register, or the target of a call or a jump */
    bool is_move;
} Effect;

static Registers register_of(ZydisRegister name) {
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
               ? (Registers)(1 << (whole - ZYDIS_REGISTER_RAX))
               : 0;
}

static bool is_whole_register(const ZydisDecodedOperand *operand) {
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->size == 64 &&
           register_of(operand->reg.value);
}

/* A compiler that writes the low part of a register, as in `sete %al`, is done with the rest. */
static bool find_effect(Effect *effect, uintptr_t at, Shape shape) {
    /* Static, because the stack may be a small one. */
    static ZydisDecoder decoder;
    static ZydisDecodedInstruction instruction;
    static ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    *effect = (Effect){0};
    if (shape.flow == FLOW_NOP)
        return true;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, (const void *)at, shape.length, &instruction,
                                           operands)))
        return false;
    for (const ZydisDecodedOperand *operand = operands;
         operand < operands + instruction.operand_count; operand++) {
        Registers own =
            operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? register_of(operand->reg.value) : 0;
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            effect->read |= register_of(operand->mem.base) | register_of(operand->mem.index);
        effect->read |= operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? own : 0;
        effect->overwritten |= operand->actions & ZYDIS_OPERAND_ACTION_WRITE ? own : 0;
    }
    ZydisMnemonic mnemonic = instruction.mnemonic;
    bool is_transfer = shape.flow == FLOW_INDIRECT_CALL || shape.flow == FLOW_INDIRECT_JUMP;
    effect->is_move = mnemonic == ZYDIS_MNEMONIC_MOV && is_whole_register(&operands[0]);
    if ((is_transfer || effect->is_move) && is_whole_register(&operands[effect->is_move]))
        effect->source = register_of(operands[effect->is_move].reg.value);
    bool only_clears = (mnemonic == ZYDIS_MNEMONIC_XOR || mnemonic == ZYDIS_MNEMONIC_SUB ||
                        mnemonic == ZYDIS_MNEMONIC_SBB) &&
                       operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                       operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                       operands[0].reg.value == operands[1].reg.value;
    effect->read &= only_clears ? 0 : ~effect->source;
    return true;
}

typedef struct {
    Flows *flows;
    const Image *image;
    const EhFunction *function;
    Registers own_arguments; /* of the function whose address it is */
    bool is_called;
} Walk;

static uintptr_t end_of(const Walk *walk) {
    return walk->function->start + walk->function->size;
}

/* All of these return false if the value may be seen. */
static bool go_to(Walk *walk, uintptr_t at, Registers held) {
    uintptr_t offset = at - walk->function->start;
    if (!held || offset >= walk->function->size)
        return !held;
    Registers *known = (Registers *)walk->flows->held.items + offset;
    if (held & ~*known) {
        uintptr_t *visit = list_extend(&walk->flows->visits, 1, sizeof at);
        if (!visit)
            return false;
        *visit = at;
        *known |= held;
    }
    return true;
}

static void add_cases(Walk *walk, uintptr_t table) {
    EhCursor entries = image_bytes_at(walk->image, table, PF_R);
    for (;;) {
        uintptr_t target = table + (uintptr_t)(int32_t)eh_read_fixed(&entries, 4);
        /* A case that cannot happen may lead to the function's end. */
        if (eh_failed(&entries) || target - walk->function->start > walk->function->size)
            return;
        if (target < end_of(walk))
            LIST_ADD(&walk->flows->cases, uintptr_t, target);
    }
}

/* Any of the function's tables may be the one. A table of absolute addresses is not understood. */
static bool go_to_cases(Walk *walk, uintptr_t jump, Registers held) {
    Flows *flows = walk->flows;
    if (flows->cases_of != walk->function->start) {
        flows->cases_of = walk->function->start;
        flows->cases.count = 0;
        for (uintptr_t at = walk->function->start; at < end_of(walk);) {
            Shape shape = shape_at(at, end_of(walk));
            if (shape.base == BASE_RIP && shape.traits & TRAIT_ADDRESS_ONLY)
                add_cases(walk, shape_operand(shape, at));
            at += shape.length ? shape.length : 1;
        }
    }
    const uint8_t *add = (const uint8_t *)jump - 3; /* of the table's address to its entry */
    bool is_safe =
        flows->cases.count && !flows->cases.is_short && (add[0] & 0xf8) == 0x48 && add[1] == 0x01;
    LIST_EACH (const uintptr_t, target, &flows->cases)
        is_safe = is_safe && go_to(walk, *target, held);
    return is_safe;
}

/* A call does not return if a landing pad, a trap or the function's end follows it. */
static bool go_past_call(Walk *walk, uintptr_t next, Registers held) {
    bool returns = next < end_of(walk), is_safe = true;
    CallSites sites = held ? pointers_call_sites(walk->image, walk->function) : (CallSites){0};
    for (CallSite site; pointers_next_call_site(&sites, &site);) {
        returns &= site.pad != next;
        if (site.pad && next - 1 - site.start < site.size)
            is_safe &= go_to(walk, site.pad, held & PRESERVED);
    }
    return is_safe && (!returns || go_to(walk, next, held));
}

static bool step(Walk *walk, uintptr_t at, Registers held) {
    Shape shape = shape_at(at, end_of(walk));
    Effect effect;
    if (!shape.length || !find_effect(&effect, at, shape) || effect.read & held)
        return false;
    bool uses_it = effect.source & held;
    uintptr_t next = at + shape.length;
    held = uses_it && effect.is_move ? held | effect.overwritten : held & ~effect.overwritten;
    walk->is_called |= uses_it && !effect.is_move;
    switch (shape.flow) {
    case FLOW_NEXT:
    case FLOW_NOP:
    case FLOW_ENDBR:
        return go_to(walk, next, held);
    case FLOW_BRANCH:
        return go_to(walk, next, held) && go_to(walk, shape_target(shape, at), held);
    case FLOW_JUMP:
        return go_to(walk, shape_target(shape, at), held);
    case FLOW_CALL: /* the compiler may know that the callee keeps more than it must */
        return !(held & ARGUMENTS) && go_past_call(walk, next, held);
    case FLOW_INDIRECT_CALL:
        return !(held & (uses_it ? walk->own_arguments : ARGUMENTS)) &&
               go_past_call(walk, next, held & PRESERVED);
    case FLOW_INDIRECT_JUMP:
        return uses_it || shape.base == BASE_RIP ? !(held & (ARGUMENTS | PRESERVED))
                                                 : go_to_cases(walk, at, held);
    case FLOW_TRAP:
    case FLOW_BREAKPOINT:
        return shape.flow == FLOW_TRAP || next == end_of(walk) || go_to(walk, next, held);
    default:
        return false;
    }
}

bool flow_is_only_called(Flows *flows, const Image *image, const EhFunction *function,
                         uintptr_t load, bool takes_three) {
    Walk walk = {.flows = flows,
                 .image = image,
                 .function = function,
                 .own_arguments = takes_three ? FIRST_THREE : ARGUMENTS};
    Shape shape = shape_at(load, end_of(&walk));
    Effect effect;
    flows->held.count = flows->visits.count = 0;
    if (!find_effect(&effect, load, shape) || !effect.is_move ||
        !list_extend(&flows->held, function->size, sizeof(Registers)))
        return false;
    Registers *held = flows->held.items;
    bool is_safe = go_to(&walk, load + shape.length, effect.overwritten);
    for (size_t i = 0; is_safe && i < flows->visits.count; i++) {
        uintptr_t at = ((const uintptr_t *)flows->visits.items)[i];
        is_safe = i < MOST_VISITS && step(&walk, at, held[at - function->start]);
    }
    LIST_EACH (const uintptr_t, at, &flows->visits)
        held[*at - function->start] = 0;
    return is_safe && walk.is_called;
}

void flows_free(Flows *flows) {
    list_free(&flows->held);
    list_free(&flows->visits);
    list_free(&flows->cases);
}
