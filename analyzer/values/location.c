#include "values/location.h"

#include "values/convention.h"

enum { WORD = 8, RBP = 6, RSP = 7 };

static const char *register_of(const Dwarf_Op *operation) {
    if (operation->atom >= DW_OP_reg0 && operation->atom <= DW_OP_reg31)
        return convention_register(operation->atom - DW_OP_reg0);
    return operation->atom == DW_OP_regx ? convention_register((unsigned)operation->number) : NULL;
}

/* Pieces that are not whole words in registers are left out. */
static EntryLocation from_pieces(const Dwarf_Op *operations, size_t count) {
    EntryLocation location = {.kind = LOCATION_NONE};
    uint64_t offset = 0;
    for (size_t i = 0, start = 0; i < count; i++) {
        if (operations[i].atom == DW_OP_bit_piece)
            break;
        if (operations[i].atom != DW_OP_piece)
            continue;
        const char *name = i == start + 1 ? register_of(&operations[start]) : NULL;
        if (name && operations[i].number == WORD && (offset == 0 || offset == WORD)) {
            location.kind = LOCATION_REGISTERS;
            location.registers[offset / WORD] = name;
        }
        offset += operations[i].number;
        start = i + 1;
    }
    return location;
}

static bool frame_starts_at_caller(Dwarf_Die *function) {
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    return dwarf_attr(function, DW_AT_frame_base, &attribute) &&
           dwarf_getlocation(&attribute, &operations, &count) == 0 && count == 1 &&
           operations->atom == DW_OP_call_frame_cfa;
}

static EntryLocation from_expression(const Dwarf_Op *operations, size_t count,
                                     Dwarf_Die *function) {
    uint8_t first = operations->atom;
    int64_t offset = (int64_t)operations->number;
    if (count == 1 && register_of(operations))
        return (EntryLocation){LOCATION_REGISTERS, {register_of(operations)}, 0};
    if (first == DW_OP_fbreg && count == 1 && offset >= 0 && offset < INT32_MAX &&
        frame_starts_at_caller(function))
        return (EntryLocation){LOCATION_STACK, .number = WORD + offset};
    if (operations[count - 1].atom == DW_OP_piece)
        return from_pieces(operations, count);
    if (first == DW_OP_fbreg || first == DW_OP_breg0 + RBP || first == DW_OP_breg0 + RSP)
        return (EntryLocation){.kind = LOCATION_FRAME};
    const char *base = first >= DW_OP_breg0 && first <= DW_OP_breg31 && !offset
                           ? convention_register(first - DW_OP_breg0)
                           : NULL;
    if (base)
        return (EntryLocation){
            count == 1 ? LOCATION_BEHIND_REGISTER : LOCATION_COMPUTED, {base}, 0};
    return (EntryLocation){.kind = LOCATION_NONE};
}

/* The first statement may change a parameter without an instruction. Then the first entry of its
 * list covers no address, and yet is the right one. */
EntryLocation location_at_entry(Dwarf_Die *parameter, Dwarf_Die *function, uint64_t entry) {
    Dwarf_Attribute attribute;
    Dwarf_Word constant;
    if (dwarf_formudata(dwarf_attr(parameter, DW_AT_const_value, &attribute), &constant) == 0)
        return (EntryLocation){LOCATION_CONSTANT, .number = (int64_t)constant};
    if (!dwarf_attr(parameter, DW_AT_location, &attribute))
        return (EntryLocation){.kind = LOCATION_NONE};
    Dwarf_Addr base, start, end;
    Dwarf_Op *operations;
    size_t count;
    for (ptrdiff_t at = 0;
         (at = dwarf_getlocations(&attribute, at, &base, &start, &end, &operations, &count)) > 0;)
        if (count && (start == entry || (start < entry && entry < end)))
            return from_expression(operations, count, function);
    return (EntryLocation){.kind = LOCATION_NONE};
}
