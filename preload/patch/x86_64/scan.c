/* One pass over a function's instructions, in step with its unwind rows. */
#include "patch/x86_64/shape.h"
#include "patch/x86_64/survey.h"

enum { WORD = 8 };

typedef struct {
    Survey *survey;
    Function *function;
    bool has_entry_frame; /* the return address is on top of the stack */
    uint8_t slot_base;    /* with `slot_offset`, where the return address is */
    intptr_t slot_offset;
    bool has_indirect_jump;
    uintptr_t latest; /* instruction */
} Scan;

static void enter_row(Scan *scan, const EhRows *rows) {
    EhRule rule = rows->rule;
    bool is_on_rsp = rule.kind == EH_CFA_REGISTER && rule.base == EH_REGISTER_SP;
    scan->has_entry_frame =
        is_on_rsp && rule.offset == WORD && rule.return_place == EH_RETURN_BELOW_CFA;
    scan->slot_base = is_on_rsp                                                    ? BASE_RSP
                      : rule.kind != EH_CFA_UNKNOWN && rule.base == EH_REGISTER_FP ? BASE_RBP
                                                                                   : BASE_OTHER;
    /* A frame that has realigned the stack keeps a copy above its frame pointer. */
    scan->slot_offset = rule.kind == EH_CFA_SAVED ? WORD : (intptr_t)rule.offset - WORD;

    Function *function = scan->function;
    /* A part that would start with a landing pad starts with a nop, and its frame after that. */
    bool is_first = rows->start == function->start ||
                    (rows->start == function->start + 1 &&
                     shape_at(function->start, function->end).flow == FLOW_NOP);
    if (rule.is_signal_frame || (is_first && !scan->has_entry_frame))
        function->facts |= FACT_NO_ENTRY;
    else if (rule.return_place != EH_RETURN_BELOW_CFA)
        function->facts |= FACT_CONVENTION;
}

static void note_stack_operand(Scan *scan, Shape shape, uintptr_t at) {
    intptr_t displacement = shape_displacement(shape, at);
    if (shape.base == BASE_RSP && displacement < 0)
        scan->function->facts |= FACT_USES_RED_ZONE;
    /* A locked `or $0` on the top of the stack is a fence. */
    if (shape.base == scan->slot_base && (uintptr_t)(displacement - scan->slot_offset) < WORD &&
        !(shape.traits & (TRAIT_INEXACT | TRAIT_LOCKED)))
        scan->function->facts |= FACT_READS_RETURN;
}

static void note_operands(Scan *scan, Shape shape, uintptr_t at) {
    Survey *survey = scan->survey;
    if (shape.base == BASE_RSP || shape.base == BASE_RBP) {
        note_stack_operand(scan, shape, at);
    } else if (shape.base == BASE_RIP && shape.traits & TRAIT_ADDRESS_ONLY) {
        marks_set(&survey->named, shape_operand(shape, at));
        LIST_ADD(&survey->tables, JumpTable, scan->function, shape_operand(shape, at), false);
    } else if (shape.base == BASE_ABSOLUTE && shape.traits & TRAIT_INEXACT &&
               !survey->image->bias) {
        uintptr_t table = (uintptr_t)shape_displacement(shape, at);
        marks_set(&survey->named, table);
        LIST_ADD(&survey->tables, JumpTable, scan->function, table, true);
    }
    if (shape.traits & TRAIT_LOADS_CONSTANT && !survey->image->bias)
        marks_set(&survey->named, (uintptr_t)shape_immediate(shape, at));
    if (shape.traits & TRAIT_POPS && scan->has_entry_frame)
        scan->function->facts |= FACT_READS_RETURN;
}

static void note_jump(Scan *scan, Shape shape, uintptr_t at) {
    Survey *survey = scan->survey;
    Function *function = scan->function;
    uintptr_t target = shape_target(shape, at);
    marks_set(&survey->reached, target);
    /* A branch that cannot be taken may lead to the function's end. */
    if (target < function->start || target > function->end - (shape.flow == FLOW_JUMP))
        LIST_ADD(&survey->crossings, Crossing, function, target,
                 shape.flow == FLOW_JUMP && scan->has_entry_frame);
    else if (target == function->start || target == function->start + function->skipped)
        LIST_ADD(&survey->loops, Loop, at + shape.length, shape.immediate_size == 1);
}

static void note_call(Scan *scan, Shape shape, uintptr_t at) {
    Survey *survey = scan->survey;
    Function *function = scan->function;
    uintptr_t target = shape_target(shape, at), next = at + shape.length;
    marks_set(&survey->named, target);
    /* A retpoline, or another way of getting at a return address. */
    if (target > function->start + function->skipped && target < function->end)
        function->facts |= FACT_CONVENTION;
    /* The callee answers in the flags, which the thunks do not keep. */
    if (next < function->end && shape_at(next, function->end).traits & TRAIT_READS_FLAGS &&
        !marks_have(&survey->reached, next)) {
        Function *callee = survey_function_at(survey, target);
        if (callee)
            callee->facts |= FACT_CONVENTION;
    }
}

static void note_flow(Scan *scan, Shape shape, uintptr_t at) {
    Function *function = scan->function;
    uintptr_t next = at + shape.length;
    switch (shape.flow) {
    case FLOW_BRANCH:
    case FLOW_JUMP:
        note_jump(scan, shape, at);
        break;
    case FLOW_CALL:
        note_call(scan, shape, at);
        break;
    case FLOW_INDIRECT_JUMP:
        scan->has_indirect_jump |= shape.base != BASE_RIP;
        break;
    case FLOW_SYSTEM:
        if (next < function->end && next - function->start <= UINT8_MAX &&
            shape_at(next, function->end).flow == FLOW_RETURN)
            function->after_syscall = (uint8_t)(next - function->start);
        break;
    case FLOW_ODD_RETURN:
        function->facts |= FACT_CONVENTION;
        break;
    default:
        break;
    }
}

static void note_first_instruction(Function *function) {
    Shape first = shape_at(function->start, function->end);
    if (first.flow == FLOW_ENDBR && first.length < function->end - function->start) {
        function->skipped = first.length;
        first = shape_at(function->start + first.length, function->end);
    }
    if (first.traits & TRAIT_READS_FLAGS)
        function->facts |= FACT_CONVENTION;
    /* The entries of a PLT are padded; a function that only jumps through the GOT is not. */
    if (first.flow == FLOW_INDIRECT_JUMP && first.base == BASE_RIP &&
        function->start + function->skipped + first.length < function->end &&
        (function->end - function->start) % WORD == 0)
        function->facts |= FACT_NO_ENTRY;
}

uintptr_t scan_padding(uintptr_t at, uintptr_t end) {
    while (at < end) {
        Shape shape = shape_at(at, end);
        if (shape.flow != FLOW_NOP && shape.flow != FLOW_BREAKPOINT)
            break;
        at += shape.length;
    }
    return at;
}

/* Returns where the last instruction that starts before `end` ends. */
static uintptr_t scan_row(Scan *scan, uintptr_t at, uintptr_t end) {
    uintptr_t function_end = scan->function->end;
    for (size_t length; at < end; at += length) {
        const Shape *shape = shape_find(at, function_end, &length);
        if (UNLIKELY(!length)) {
            scan->function->facts |= FACT_UNDECODABLE;
            length = 1;
        }
        scan->latest = at;
        if (shape->base | (shape->traits & (TRAIT_POPS | TRAIT_LOADS_CONSTANT)))
            note_operands(scan, *shape, at);
        if (shape->flow >= FLOW_BRANCH)
            note_flow(scan, *shape, at);
    }
    return at;
}

void scan_function(Survey *survey, Function *function, const EhFunction *unwind) {
    Scan scan = {.survey = survey, .function = function};
    size_t table_count = survey->tables.count;
    note_first_instruction(function);
    uintptr_t at = function->start, end = function->end;
    EhRows rows;
    for (eh_rows_begin(&rows, unwind); eh_rows_next(&rows);) {
        enter_row(&scan, &rows);
        at = scan_row(&scan, at, rows.end);
    }
    if (!scan.has_indirect_jump)
        survey->tables.count = table_count;

    /* A compiler ends a function with a call only if that does not return. */
    function->padding = function->padding_end = end;
    Shape last = shape_at(scan.latest, end);
    if (shape_is_last(last) || shape_is_call(last))
        function->padding_end = scan_padding(end, function->next);
}

void scan_gap(Survey *survey, Function *function) {
    for (uintptr_t at = function->padding_end; at < function->next;) {
        Shape shape = shape_at(at, function->next);
        if (shape.flow == FLOW_BRANCH || shape.flow == FLOW_JUMP)
            marks_set(&survey->reached, shape_target(shape, at));
        else if (shape.flow == FLOW_CALL)
            marks_set(&survey->named, shape_target(shape, at));
        else if (shape.base == BASE_RIP && shape.traits & TRAIT_ADDRESS_ONLY)
            marks_set(&survey->named, shape_operand(shape, at));
        at += shape.length ? shape.length : 1;
    }
}
