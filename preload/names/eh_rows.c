/* Runs a function's CFA program, keeping only the rules for the CFA, the return address and the
 * frame pointer. */
#include "names/eh_frame.h"

enum {
    CFA_NOP,
    CFA_SET_LOC,
    CFA_ADVANCE_LOC1,
    CFA_ADVANCE_LOC2,
    CFA_ADVANCE_LOC4,
    CFA_OFFSET_EXTENDED,
    CFA_RESTORE_EXTENDED,
    CFA_UNDEFINED,
    CFA_SAME_VALUE,
    CFA_REGISTER,
    CFA_REMEMBER_STATE,
    CFA_RESTORE_STATE,
    CFA_DEF_CFA,
    CFA_DEF_CFA_REGISTER,
    CFA_DEF_CFA_OFFSET,
    CFA_DEF_CFA_EXPRESSION,
    CFA_EXPRESSION,
    CFA_OFFSET_EXTENDED_SF,
    CFA_DEF_CFA_SF,
    CFA_DEF_CFA_OFFSET_SF,
    CFA_VAL_OFFSET,
    CFA_VAL_OFFSET_SF,
    CFA_VAL_EXPRESSION,
    CFA_NEGATE_RA_STATE = 0x2d,
    CFA_ARGS_SIZE,
    CFA_NEGATIVE_OFFSET_EXTENDED,
    /* These three hold an operand in their low six bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    CFA_OPERAND = 0x3f,
};

enum { OP_DEREF = 0x06, OP_BREG0 = 0x70, OP_BREG31 = 0x8f };

static void fail(EhRows *rows) {
    rows->program = (EhCursor){0};
}

static uint64_t scaled(const EhRows *rows, uint64_t number) {
    return number * (uint64_t)rows->function->data_factor;
}

static void set_offset(EhRows *rows, uint64_t offset) {
    if ((int64_t)offset != (int32_t)offset)
        fail(rows);
    rows->register_offset = (int32_t)offset;
    if (rows->rule.kind == EH_CFA_REGISTER)
        rows->rule.offset = rows->register_offset;
}

static void set_base(EhRows *rows, uint64_t base) {
    if (base > UINT8_MAX)
        fail(rows);
    rows->rule.kind = EH_CFA_REGISTER;
    rows->rule.base = (uint8_t)base;
    rows->rule.offset = rows->register_offset;
}

static void set_expression(EhRows *rows, EhCursor expression) {
    uint8_t first = eh_read_byte(&expression);
    int64_t offset = eh_read_sleb(&expression);
    bool is_saved = first >= OP_BREG0 && first <= OP_BREG31 && offset == (int32_t)offset &&
                    eh_read_byte(&expression) == OP_DEREF && expression.at == expression.end;
    rows->rule.kind = is_saved ? EH_CFA_SAVED : EH_CFA_UNKNOWN;
    rows->rule.base = is_saved ? first - OP_BREG0 : 0;
    rows->rule.offset = is_saved ? (int32_t)offset : 0;
}

typedef struct {
    enum { PLACE_ON_STACK, PLACE_AS_AT_FIRST, PLACE_UNCHANGED, PLACE_UNDEFINED, PLACE_OTHER } kind;
    uint64_t offset; /* from the CFA */
} Place;

/* Reads the rest of an instruction that says where a register is. */
static Place read_place(EhRows *rows, uint8_t opcode) {
    EhCursor *program = &rows->program;
    switch (opcode) {
    case CFA_OFFSET:
    case CFA_OFFSET_EXTENDED:
        return (Place){PLACE_ON_STACK, scaled(rows, eh_read_uleb(program))};
    case CFA_OFFSET_EXTENDED_SF:
        return (Place){PLACE_ON_STACK, scaled(rows, (uint64_t)eh_read_sleb(program))};
    case CFA_NEGATIVE_OFFSET_EXTENDED:
        return (Place){PLACE_ON_STACK, -scaled(rows, eh_read_uleb(program))};
    case CFA_RESTORE:
    case CFA_RESTORE_EXTENDED:
        return (Place){.kind = PLACE_AS_AT_FIRST};
    case CFA_UNDEFINED:
        return (Place){.kind = PLACE_UNDEFINED};
    case CFA_SAME_VALUE:
        return (Place){.kind = PLACE_UNCHANGED};
    case CFA_REGISTER:
    case CFA_VAL_OFFSET:
    case CFA_VAL_OFFSET_SF:
        eh_read_uleb(program);
        break;
    case CFA_EXPRESSION:
    case CFA_VAL_EXPRESSION:
        eh_skip(program, eh_read_uleb(program));
        break;
    default:
        fail(rows);
    }
    return (Place){.kind = PLACE_OTHER};
}

static EhReturnPlace return_place(const EhRows *rows, Place place) {
    if (place.kind == PLACE_AS_AT_FIRST)
        return rows->first_return_place;
    if (place.kind == PLACE_ON_STACK && place.offset + sizeof(uintptr_t) == 0)
        return EH_RETURN_BELOW_CFA;
    return place.kind == PLACE_UNDEFINED ? EH_RETURN_UNDEFINED : EH_RETURN_ELSEWHERE;
}

static int16_t fp_offset(Place place) {
    if (place.kind == PLACE_AS_AT_FIRST || place.kind == PLACE_UNCHANGED)
        return EH_FP_UNCHANGED;
    bool fits = place.kind == PLACE_ON_STACK && -place.offset - 1 < INT16_MAX;
    return fits ? (int16_t)place.offset : EH_FP_ELSEWHERE;
}

static void place_register(EhRows *rows, uint8_t opcode, uint64_t number) {
    Place place = read_place(rows, opcode);
    if (number == rows->function->return_register)
        rows->rule.return_place = return_place(rows, place);
    else if (number == EH_REGISTER_FP)
        rows->rule.fp_offset = fp_offset(place);
}

static void remember(EhRows *rows) {
    if (rows->depth == sizeof rows->remembered / sizeof *rows->remembered)
        fail(rows);
    else
        rows->remembered[rows->depth++] = rows->rule;
}

static void recall(EhRows *rows) {
    if (!rows->depth)
        fail(rows);
    else
        rows->rule = rows->remembered[--rows->depth];
    if (rows->rule.kind == EH_CFA_REGISTER)
        rows->register_offset = rows->rule.offset;
}

/* Runs one instruction. Returns by how many bytes of code it advances. */
static uint64_t step(EhRows *rows) {
    EhCursor *program = &rows->program;
    uint64_t code_factor = rows->function->code_factor;
    uint8_t byte = eh_read_byte(program), opcode = byte > CFA_OPERAND ? byte & ~CFA_OPERAND : byte;
    switch (opcode) {
    case CFA_ADVANCE_LOC:
        return (byte & CFA_OPERAND) * code_factor;
    case CFA_ADVANCE_LOC1:
        return eh_read_fixed(program, 1) * code_factor;
    case CFA_ADVANCE_LOC2:
        return eh_read_fixed(program, 2) * code_factor;
    case CFA_ADVANCE_LOC4:
        return eh_read_fixed(program, 4) * code_factor;
    case CFA_SET_LOC:
        return eh_read_encoded(program, rows->function->address_encoding) - rows->start;
    case CFA_OFFSET:
    case CFA_RESTORE:
        place_register(rows, opcode, byte & CFA_OPERAND);
        break;
    case CFA_REMEMBER_STATE:
        remember(rows);
        break;
    case CFA_RESTORE_STATE:
        recall(rows);
        break;
    case CFA_DEF_CFA:
        set_base(rows, eh_read_uleb(program));
        set_offset(rows, eh_read_uleb(program));
        break;
    case CFA_DEF_CFA_SF:
        set_base(rows, eh_read_uleb(program));
        set_offset(rows, scaled(rows, (uint64_t)eh_read_sleb(program)));
        break;
    case CFA_DEF_CFA_REGISTER:
        set_base(rows, eh_read_uleb(program));
        break;
    case CFA_DEF_CFA_OFFSET:
        set_offset(rows, eh_read_uleb(program));
        break;
    case CFA_DEF_CFA_OFFSET_SF:
        set_offset(rows, scaled(rows, (uint64_t)eh_read_sleb(program)));
        break;
    case CFA_DEF_CFA_EXPRESSION:
        set_expression(rows, eh_take(program, eh_read_uleb(program)));
        break;
    case CFA_ARGS_SIZE:
        eh_read_uleb(program);
        break;
    case CFA_NOP:
    case CFA_NEGATE_RA_STATE:
        break;
    default:
        place_register(rows, opcode, eh_read_uleb(program));
    }
    return 0;
}

void eh_rows_begin(EhRows *rows, const EhFunction *function) {
    rows->start = rows->end = function->start;
    rows->rule.bits = 0;
    rows->rule.is_signal_frame = function->is_signal_frame;
    rows->function = function;
    rows->program = function->common_program;
    rows->register_offset = rows->depth = 0;
    rows->first_return_place = EH_RETURN_ELSEWHERE;
    while (rows->program.at < rows->program.end)
        step(rows);
    rows->first_return_place = rows->rule.return_place;
    if (!eh_failed(&rows->program))
        rows->program = function->program;
}

bool eh_rows_next(EhRows *rows) {
    uintptr_t left = rows->function->start + rows->function->size - rows->end;
    if (!left)
        return false;
    rows->start = rows->end;
    uint64_t advance = 0;
    while (!advance && rows->program.at < rows->program.end)
        advance = step(rows);
    if (eh_failed(&rows->program))
        rows->rule.bits = advance = 0;
    rows->end += advance && advance < left ? (uintptr_t)advance : left;
    return true;
}

EhRule eh_frame_rule_in(const EhFunction *function, uintptr_t pc) {
    EhRows rows;
    for (eh_rows_begin(&rows, function); eh_rows_next(&rows);)
        if (pc >= rows.start && pc < rows.end)
            return rows.rule;
    return (EhRule){0};
}
