/* Run under the shim. Loads a library, and checks each of its patched functions against the file,
 * by decoding both with Zydis alone. Prints what is wrong, then how many functions it checked. */
#include "find_patcher.h"
#include "names/eh_frame.h"

#include <Zydis/Zydis.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    ZydisDecodedInstruction is;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    uintptr_t end;
    uintptr_t target; /* of its relative operand, or 0 */
    char text[96];    /* with absolute addresses */
} Instruction;

static ZydisDecoder decoder;
static ZydisFormatter formatter;
static uintptr_t bias, function;
static const uint8_t *file;

#define CHECK(condition) ((condition) ? 0 : printf("%lx: not %s\n", function - bias, #condition))

static const uint8_t *in_file(uintptr_t address) {
    const Elf64_Phdr *segment = (const Elf64_Phdr *)(file + ((const Elf64_Ehdr *)file)->e_phoff);
    while (segment->p_type != PT_LOAD || address - bias - segment->p_vaddr >= segment->p_filesz)
        segment++;
    return file + segment->p_offset + (address - bias - segment->p_vaddr);
}

static Instruction decode(const uint8_t *bytes, uintptr_t address) {
    Instruction it = {0};
    CHECK(ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, 15, &it.is, it.operands)));
    it.end = address + it.is.length;
    ZydisFormatterFormatInstruction(&formatter, &it.is, it.operands, it.is.operand_count_visible,
                                    it.text, sizeof it.text, address, NULL);
    for (int i = 0; i < it.is.operand_count_visible; i++)
        if (it.is.attributes & ZYDIS_ATTRIB_IS_RELATIVE && !it.target &&
            (it.operands[i].type != ZYDIS_OPERAND_TYPE_IMMEDIATE || it.operands[i].imm.is_relative))
            ZydisCalcAbsoluteAddress(&it.is, &it.operands[i], address, &it.target);
    return it;
}

static Instruction live(uintptr_t address) {
    return decode((const uint8_t *)address, address);
}

static uintptr_t follow_jump(uintptr_t address) {
    Instruction jump = live(address);
    CHECK(jump.is.mnemonic == ZYDIS_MNEMONIC_JMP && jump.is.raw.imm[0].is_relative);
    return jump.target;
}

static void check_call(const Instruction *old, Instruction call) {
    Instruction add = live(call.target), jump = live(add.end);
    CHECK(call.is.mnemonic == ZYDIS_MNEMONIC_CALL && call.target != call.end);
    CHECK(strncmp(add.text, "add qword ptr [rsp], ", 21) == 0);
    CHECK(call.end + add.operands[1].imm.value.s == old->end);
    CHECK(jump.is.mnemonic == ZYDIS_MNEMONIC_JMP);
    CHECK(strcmp(strchr(jump.text, ' '), strchr(old->text, ' ')) == 0);
}

static void check_moved(const PatchSite *site, uintptr_t moved) {
    uintptr_t from = site->address, to = moved;
    while (from < site->address + site->size) {
        Instruction old = decode(in_file(from), from), new = live(to);
        if (old.is.mnemonic == ZYDIS_MNEMONIC_CALL) {
            CHECK(old.end >= site->address + site->size);
            check_call(&old, new);
            return;
        }
        if (old.is.raw.imm[0].is_relative) {
            uintptr_t target = new.is.raw.imm[0].size == 8 ? follow_jump(new.target) : new.target;
            bool is_loop = old.target == function || old.target == site->address;
            CHECK(new.is.mnemonic == old.is.mnemonic &&target == (is_loop ? moved : old.target));
        } else {
            CHECK(strcmp(new.text, old.text) == 0);
        }
        if (old.is.mnemonic == ZYDIS_MNEMONIC_JMP || old.is.mnemonic == ZYDIS_MNEMONIC_RET)
            return;
        from = old.end;
        to = new.end;
    }
    CHECK(follow_jump(to) == from);
}

static void check_site(const Patcher *patcher, const PatchSite *site) {
    CHECK(memcmp(site->original, in_file(site->address), site->size) == 0);
    CHECK(memcmp(site->patched, (const void *)site->address, site->size) == 0);
    uintptr_t head = follow_jump(site->address);
    if (site->size == 2) {
        EhFunction owner;
        CHECK(patcher->holds(head) && !eh_frame_find_loaded(head + 4, &owner));
        head = follow_jump(head);
    }
    CHECK(patcher->holds(head) && !patcher->holds(site->address));
    Instruction rax = live(head), rdx = live(rax.end), named = live(rdx.end);
    Instruction moved = live(named.end);
    CHECK(strcmp(rax.text, "mov qword ptr [rsp-0x08], rax") == 0);
    CHECK(strcmp(rdx.text, "mov qword ptr [rsp-0x10], rdx") == 0);
    CHECK(strncmp(named.text, "lea rax", 7) == 0 && named.target == function);
    CHECK(strncmp(moved.text, "lea rdx", 7) == 0);
    CHECK(live(moved.end).is.mnemonic == ZYDIS_MNEMONIC_JMP);
    check_moved(site, moved.target);
}

/* No branch of the file may lead into the middle of a new jump. */
static void check_branches(const EhFunction *unwind, const uint8_t *is_inside_jump, size_t size) {
    const uint8_t *bytes = in_file(unwind->start);
    ZydisDecodedInstruction is;
    for (size_t at = 0; at < unwind->size; at += is.length) {
        if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes + at, 15, &is)))
            return;
        uintptr_t target = unwind->start + at + is.length + is.raw.imm[0].value.s - bias;
        CHECK(!(is.raw.imm[0].is_relative && target < size && is_inside_jump[target]));
    }
}

int main(int count, char **arguments) {
    const Patcher *patcher = find_patcher(arguments[1]);
    struct link_map *map;
    struct dl_find_object object;
    EhFrame frame;
    if (count != 3 || dlinfo(dlopen(arguments[2], RTLD_LAZY), RTLD_DI_LINKMAP, &map) ||
        _dl_find_object(map->l_ld, &object) ||
        !eh_frame_open(&frame, (uintptr_t)object.dlfo_eh_frame, (uintptr_t)object.dlfo_map_start,
                       (uintptr_t)object.dlfo_map_end))
        return 1;
    int fd = open(map->l_name, O_RDONLY);
    file = mmap(NULL, lseek(fd, 0, SEEK_END), PROT_READ, MAP_PRIVATE, fd, 0);
    bias = map->l_addr;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_FORCE_SIZE, ZYAN_TRUE);

    size_t size = frame.end - bias, checked = 0;
    uint8_t *is_inside_jump = calloc(size, 1);
    EhFunction unwind;
    PatchSite site;
    for (size_t i = 0; i < frame.count && eh_frame_function(&frame, i, &unwind); i++)
        if (unwind.size && patcher->find_site(function = unwind.start, &site)) {
            check_site(patcher, &site);
            memset(is_inside_jump + site.address + 1 - bias, true, site.size - 1);
            checked += function != (uintptr_t)_dl_find_object; /* which is not traced */
        }
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    for (size_t i = 0; i < frame.count && eh_frame_function(&frame, i, &unwind); i++) {
        function = unwind.start;
        check_branches(&unwind, is_inside_jump, size);
    }
    printf("%zu\n", checked);
}
