#include "patch/x86_64/shape.h"

#include "patch/list.h"

#include <Zydis/Zydis.h>
#include <sys/mman.h>

uint16_t shape_nodes[SHAPE_NODES][256] __attribute__((aligned(PAGE_BYTES)));
Shape shape_kinds[SHAPE_KINDS]; /* a hash table */
static size_t node_count = 1, kind_count;

static Flow flow_of_transfer(const ZydisDecodedInstruction *instruction, Flow direct,
                             Flow indirect) {
    if (instruction->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
        return FLOW_FIXED;
    return instruction->raw.imm[0].is_relative ? direct : indirect;
}

static Flow flow_of(const ZydisDecodedInstruction *instruction) {
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        return FLOW_NOP;
    case ZYDIS_MNEMONIC_ENDBR64:
        return FLOW_ENDBR;
    case ZYDIS_MNEMONIC_JMP:
        return flow_of_transfer(instruction, FLOW_JUMP, FLOW_INDIRECT_JUMP);
    case ZYDIS_MNEMONIC_CALL:
        return flow_of_transfer(instruction, FLOW_CALL, FLOW_INDIRECT_CALL);
    case ZYDIS_MNEMONIC_RET:
        return instruction->opcode == 0xc3 ? FLOW_RETURN : FLOW_ODD_RETURN;
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
        return FLOW_ODD_RETURN;
    case ZYDIS_MNEMONIC_INT3:
        return FLOW_BREAKPOINT;
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
        return FLOW_TRAP;
    case ZYDIS_MNEMONIC_SYSCALL:
    case ZYDIS_MNEMONIC_SYSENTER:
    case ZYDIS_MNEMONIC_INT:
    case ZYDIS_MNEMONIC_INT1:
        return FLOW_SYSTEM;
    default:
        if (!instruction->raw.imm[0].is_relative)
            return FLOW_NEXT;
        return instruction->raw.imm[0].size == 16 ? FLOW_FIXED : FLOW_BRANCH;
    }
}

static uint8_t traits_of(const ZydisDecodedInstruction *instruction) {
    ZydisMnemonic mnemonic = instruction->mnemonic;
    ZydisInstructionCategory category = instruction->meta.category;
    bool reads_flags = category == ZYDIS_CATEGORY_CMOV || category == ZYDIS_CATEGORY_SETCC ||
                       mnemonic == ZYDIS_MNEMONIC_ADC || mnemonic == ZYDIS_MNEMONIC_SBB ||
                       (category == ZYDIS_CATEGORY_COND_BR && instruction->cpu_flags->tested);
    bool loads_constant = (mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_PUSH) &&
                          instruction->raw.imm[0].size >= 32;
    return (mnemonic == ZYDIS_MNEMONIC_LEA ? TRAIT_ADDRESS_ONLY : 0) |
           (instruction->attributes & ZYDIS_ATTRIB_HAS_LOCK ? TRAIT_LOCKED : 0) |
           (reads_flags ? TRAIT_READS_FLAGS : 0) |
           (category == ZYDIS_CATEGORY_POP ? TRAIT_POPS : 0) |
           (loads_constant ? TRAIT_LOADS_CONSTANT : 0);
}

static Base base_of(ZydisRegister base) {
    switch (base) {
    case ZYDIS_REGISTER_RIP:
        return BASE_RIP;
    case ZYDIS_REGISTER_RSP:
        return BASE_RSP;
    case ZYDIS_REGISTER_RBP:
        return BASE_RBP;
    case ZYDIS_REGISTER_NONE:
        return BASE_ABSOLUTE;
    default:
        return BASE_OTHER;
    }
}

static void describe_memory(Shape *shape, const ZydisDecodedInstruction *instruction,
                            const ZydisDecodedOperandMem *memory) {
    shape->base = base_of(memory->base);
    if (memory->base == ZYDIS_REGISTER_EIP)
        shape->flow = FLOW_FIXED;
    /* EVEX scales a short displacement. */
    if (memory->index != ZYDIS_REGISTER_NONE ||
        (instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX && shape->displacement_size == 1))
        shape->traits |= TRAIT_INEXACT;
}

/* 0 if the table is full. */
static unsigned leaf_of(Shape shape) {
    size_t kind = (shape.bits * UINT64_C(0x9e3779b97f4a7c15) >> 32) % SHAPE_KINDS;
    while (shape_kinds[kind].bits && shape_kinds[kind].bits != shape.bits)
        kind = (kind + 1) % SHAPE_KINDS;
    if (!shape_kinds[kind].bits) {
        if (kind_count == SHAPE_KINDS - 1)
            return 0;
        kind_count++;
        shape_kinds[kind] = shape;
    }
    return SHAPE_LEAF + (unsigned)kind * SHAPE_LENGTHS + shape.length;
}

static void remember(const uint8_t *beginning, size_t size, Shape shape) {
    uint16_t *cell = &shape_nodes[0][beginning[0]];
    for (size_t i = 1; i < size; i++) {
        if (*cell & SHAPE_LEAF || (!*cell && node_count == SHAPE_NODES))
            return;
        if (!*cell)
            *cell = (uint16_t)node_count++;
        cell = &shape_nodes[*cell][beginning[i]];
    }
    *cell = (uint16_t)leaf_of(shape);
}

static Shape decode(uintptr_t at, uintptr_t end) {
    /* Static, because the stack may be a small one. */
    static ZydisDecoder decoder;
    static ZydisDecoderContext context;
    static ZydisDecodedInstruction instruction;
    static ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT_VISIBLE];
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, &context, (const void *)at, end - at,
                                                  &instruction)))
        return (Shape){0};

    const ZydisDecodedInstructionRaw *raw = &instruction.raw;
    Shape shape = {.length = instruction.length,
                   .flow = flow_of(&instruction),
                   .traits = traits_of(&instruction),
                   .modrm_offset = raw->modrm.offset,
                   .displacement_offset = raw->disp.offset,
                   .displacement_size = raw->disp.size / 8,
                   .immediate_size = raw->imm[1].size ? 0 : raw->imm[0].size / 8};
    if (instruction.attributes & ZYDIS_ATTRIB_HAS_MODRM && raw->modrm.mod != 3 &&
        shape.flow != FLOW_NOP) {
        uint8_t count = instruction.operand_count_visible;
        if (ZYAN_FAILED(
                ZydisDecoderDecodeOperands(&decoder, &context, &instruction, operands, count)))
            return (Shape){0};
        for (uint8_t i = 0; i < count; i++)
            if (operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
                describe_memory(&shape, &instruction, &operands[i].mem);
    }

    /* 3DNow! has its opcode at the end. */
    size_t deciding = raw->disp.size     ? raw->disp.offset
                      : raw->imm[0].size ? raw->imm[0].offset
                                         : instruction.length;
    if (instruction.encoding != ZYDIS_INSTRUCTION_ENCODING_3DNOW)
        remember((const uint8_t *)at, deciding, shape);
    return shape;
}

const Shape *shape_decode(uintptr_t at, uintptr_t end) {
    static Shape latest;
    latest = decode(at, end);
    return &latest;
}

void shapes_forget(void) {
    enum { WORTH_KEEPING = 512 }; /* enough for one small library after another */
    size_t size = round_up(node_count * sizeof *shape_nodes, PAGE_BYTES);
    if (node_count > WORTH_KEEPING && SYSTEM_CALL(madvise, shape_nodes, size, MADV_DONTNEED) == 0)
        node_count = 1;
}
