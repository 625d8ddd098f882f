#include "names/slots.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#if defined(__x86_64__)
typedef Elf64_Rela Relocation;
enum { TABLE = DT_RELA, TABLE_SIZE = DT_RELASZ, RELATIVE_COUNT = DT_RELACOUNT };
enum { CALL_SLOT = R_X86_64_JUMP_SLOT, ADDRESS_SLOT = R_X86_64_GLOB_DAT, DATA_SLOT = R_X86_64_64 };
#elif defined(__aarch64__)
typedef Elf64_Rela Relocation;
enum { TABLE = DT_RELA, TABLE_SIZE = DT_RELASZ, RELATIVE_COUNT = DT_RELACOUNT };
enum { CALL_SLOT = R_AARCH64_JUMP_SLOT, ADDRESS_SLOT = R_AARCH64_GLOB_DAT };
enum { DATA_SLOT = R_AARCH64_ABS64 };
#else
typedef Elf32_Rel Relocation;
enum { TABLE = DT_REL, TABLE_SIZE = DT_RELSZ, RELATIVE_COUNT = DT_RELCOUNT };
enum { CALL_SLOT = R_386_JMP_SLOT, ADDRESS_SLOT = R_386_GLOB_DAT, DATA_SLOT = R_386_32 };
#endif

#define SYMBOL_OF(info) _ElfW(ELF, __ELF_NATIVE_CLASS, R_SYM)(info)
#define TYPE_OF(info) _ElfW(ELF, __ELF_NATIVE_CLASS, R_TYPE)(info)

/* ---- Listing ---- */

/* The relative relocations come first and name no symbol. Those for calls may be listed again. */
Slot slots_begin(const Exports *exports) {
    const struct link_map *map = exports->map;
    uintptr_t calls = (uintptr_t)dynamic_table(map, DT_JMPREL);
    uintptr_t others = (uintptr_t)dynamic_table(map, TABLE);
    uintptr_t calls_end = calls ? calls + dynamic_value(map, DT_PLTRELSZ) : 0;
    uintptr_t others_end = others ? others + dynamic_value(map, TABLE_SIZE) : 0;
    return (Slot){.exports = exports,
                  .lists = {{calls, calls_end},
                            {others + dynamic_value(map, RELATIVE_COUNT) * sizeof(Relocation),
                             others_end == calls_end ? calls : others_end}}};
}

bool slots_next(Slot *slot) {
    const Exports *exports = slot->exports;
    for (size_t list = 0; list < COUNT_OF(slot->lists); list++)
        while (slot->lists[list].next < slot->lists[list].end) {
            const Relocation *entry = (const Relocation *)slot->lists[list].next;
            slot->lists[list].next += sizeof *entry;
            size_t type = TYPE_OF(entry->r_info);
            slot->index = (uint32_t)SYMBOL_OF(entry->r_info);
            if (!slot->index || (type != CALL_SLOT && type != ADDRESS_SLOT && type != DATA_SLOT))
                continue;
            slot->word = (uintptr_t *)(exports->map->l_addr + entry->r_offset);
            slot->kind = type == CALL_SLOT      ? SLOT_FOR_CALLS
                         : type == ADDRESS_SLOT ? SLOT_FOR_ADDRESS
                                                : SLOT_IN_DATA;
            slot->symbol = &exports->symbols[slot->index];
            slot->name = exports->names + slot->symbol->st_name;
            return true;
        }
    return false;
}

/* ---- Writing ---- */

/* Of a library, whose header is at its start. The loader protects only whole pages. */
static bool is_read_only(uintptr_t page, size_t page_size, const struct dl_find_object *object) {
    const ElfW(Ehdr) *header = object->dlfo_map_start;
    const ElfW(Phdr) *segments = (const void *)((const char *)header + header->e_phoff);
    for (size_t i = 0; i < header->e_phnum; i++) {
        uintptr_t start = object->dlfo_link_map->l_addr + segments[i].p_vaddr;
        if (segments[i].p_type == PT_GNU_RELRO)
            return page + page_size > start && page + page_size <= start + segments[i].p_memsz;
    }
    return false;
}

/* With text relocations, a slot may be part of the code. */
static bool is_in_data(uintptr_t address, const struct dl_find_object *object) {
    const ElfW(Ehdr) *header = object->dlfo_map_start;
    const ElfW(Phdr) *segments = (const void *)((const char *)header + header->e_phoff);
    for (size_t i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == PT_LOAD && segments[i].p_flags & PF_W &&
            address - object->dlfo_link_map->l_addr - segments[i].p_vaddr < segments[i].p_memsz)
            return true;
    return false;
}

bool slots_write(uintptr_t *word, uintptr_t value) {
    struct dl_find_object object;
    size_t page_size = getauxval(AT_PAGESZ);
    if (_dl_find_object(word, &object) != 0)
        return false;
    if (!object.dlfo_link_map->l_name[0]) /* an executable's segments may be reported one by one */
        object.dlfo_map_start = (void *)(getauxval(AT_PHDR) & ~(page_size - 1));
    const ElfW(Ehdr) *header = object.dlfo_map_start;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > page_size)
        return false;
    uintptr_t page = (uintptr_t)word & ~(page_size - 1);
    if (!is_in_data((uintptr_t)word, &object))
        return false;
    bool is_protected = is_read_only(page, page_size, &object);
    if (is_protected && SYSTEM_CALL(mprotect, page, page_size, PROT_READ | PROT_WRITE) != 0)
        return false;
    __atomic_store_n(word, value, __ATOMIC_RELAXED);
    if (is_protected)
        SYSTEM_CALL(mprotect, page, page_size, PROT_READ);
    return true;
}
