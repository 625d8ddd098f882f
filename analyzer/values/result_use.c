#include "values/result_use.h"

#include <gelf.h>

enum { LOOKED_AT_BYTES = 24, REX_R = 4, REX_B = 1, MODRM_REGISTERS = 0xC0 };

typedef struct {
    const void *function, *origin; /* the entries by which a call may name it */
    const void *declaration;
    Elf *code;
    bool is_vector;
} Search;

static const uint8_t *code_at(Elf *elf, uint64_t address) {
    size_t count = 0, size = 0;
    const char *file = elf ? elf_rawfile(elf, &size) : NULL;
    GElf_Phdr segment;
    for (int i = 0; file && elf_getphdrnum(elf, &count) == 0 && (size_t)i < count; i++)
        if (gelf_getphdr(elf, i, &segment) && segment.p_type == PT_LOAD &&
            address - segment.p_vaddr < segment.p_filesz) {
            uint64_t offset = segment.p_offset + (address - segment.p_vaddr);
            return offset < size && size - offset >= LOOKED_AT_BYTES
                       ? (const uint8_t *)file + offset
                       : NULL;
        }
    return NULL;
}

static bool is_one_of(uint8_t byte, const char *bytes) {
    return byte && strchr(bytes, byte);
}

/* Knows only the instructions that commonly follow a call: moves, arithmetic and tests. */
static bool reads_result(const uint8_t *at, bool is_vector) {
    if (memcmp(at, "\x48\x83\xc4", 3) == 0) /* takes the arguments off the stack */
        at += 4;
    at += is_one_of(*at, "\x66\xf2\xf3");
    uint8_t rex = (*at & 0xF0) == 0x40 ? *at++ : 0;
    bool is_escaped = *at == 0x0F;
    uint8_t opcode = at[is_escaped], modrm = at[is_escaped + 1];
    bool is_first = (modrm & 0x38) == 0 && !(rex & REX_R);
    bool is_second = (modrm & 0xC7) == MODRM_REGISTERS && !(rex & REX_B);
    if (is_vector)
        return is_escaped && ((is_first && is_one_of(opcode, "\x11\x29\x2e\x58\x59\x5c\x5e\x7e")) ||
                              (is_second && is_one_of(opcode, "\x28\x2c\x2e\x58\x59\x5a\x5c\x5e")));
    if (is_escaped)
        return is_second && is_one_of(opcode, "\x2a\xaf\xb6\xb7\xbe\xbf");
    return is_one_of(opcode, "\x05\x24\x25\x34\x3c\x3d\x98\xa8") ||
           (is_first && is_one_of(opcode, "\x01\x03\x09\x21\x39\x3b\x84\x85\x88\x89")) ||
           (is_first != is_second && is_one_of(opcode, "\x29\x31")) ||
           (is_second && is_one_of(opcode, "\x01\x39\x63\x69\x6b\x81\x83\xc1"));
}

static bool is_call_that_reads(Dwarf_Die *site, const Search *search) {
    Dwarf_Attribute attribute;
    Dwarf_Die callee;
    Dwarf_Addr next;
    bool is_gnu = dwarf_tag(site) == DW_TAG_GNU_call_site;
    if (!dwarf_formref_die(
            dwarf_attr(site, is_gnu ? DW_AT_abstract_origin : DW_AT_call_origin, &attribute),
            &callee) ||
        (callee.addr != search->function && callee.addr != search->origin &&
         callee.addr != search->declaration) ||
        dwarf_hasattr(site, DW_AT_GNU_tail_call) ||
        dwarf_formaddr(dwarf_attr(site, is_gnu ? DW_AT_low_pc : DW_AT_call_return_pc, &attribute),
                       &next) != 0)
        return false;
    const uint8_t *code = code_at(search->code, next);
    return code && reads_result(code, search->is_vector);
}

static bool search_in(Dwarf_Die *scope, const Search *search, int depth) {
    Dwarf_Die child;
    EACH_CHILD (&child, scope) {
        int tag = dwarf_tag(&child);
        bool is_scope = tag == DW_TAG_subprogram || tag == DW_TAG_namespace ||
                        tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine;
        if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site
                ? is_call_that_reads(&child, search)
                : is_scope && depth < MOST_TYPE_DEPTH && search_in(&child, search, depth + 1))
            return true;
    }
    return false;
}

static const void *entry_named_by(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Die other;
    return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), &other) ? other.addr
                                                                                  : NULL;
}

bool result_is_used(Dwarf_Die *function, Elf *code, bool is_vector) {
    Search search = {function->addr, entry_named_by(function, DW_AT_abstract_origin),
                     entry_named_by(function, DW_AT_specification), code, is_vector};
    Dwarf_Die unit;
    return dwarf_diecu(function, &unit, NULL, NULL) && search_in(&unit, &search, 0);
}
