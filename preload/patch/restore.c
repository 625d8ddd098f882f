#include "patch/restore.h"

#include "patch/area.h"
#include "patch/list.h"

#include <sys/mman.h>

/* A processor fetches this much code at once. */
enum { FETCH_BYTES = 16 };

typedef uint64_t __attribute__((aligned(1))) Word;

static bool is_in_one_fetch(uintptr_t address, size_t size) {
    return address % FETCH_BYTES + size <= FETCH_BYTES;
}

/* With one store, and never by memcpy(), which may be what is changed. */
static bool replace(uintptr_t address, const uint8_t *bytes, size_t size, int protection) {
    uintptr_t page = address & -(uintptr_t)PAGE_BYTES;
    if (SYSTEM_CALL(mprotect, page, PAGE_BYTES, protection | PROT_READ | PROT_WRITE) != 0)
        return false;
    size_t offset = is_in_one_fetch(address, sizeof(Word)) ? 0 : address % sizeof(Word);
    volatile Word *word = (volatile Word *)(address - offset);
    uint64_t value = *word;
    for (size_t i = 0; i < size; i++)
        value = (value & ~(UINT64_C(0xff) << 8 * (offset + i))) | (uint64_t)bytes[i]
                                                                      << 8 * (offset + i);
    *word = value;
    SYSTEM_CALL(mprotect, page, PAGE_BYTES, protection);
    return true;
}

static int protection_at(const Area *area, uintptr_t address) {
    Image image;
    if (!image_open(&image, area->map))
        return PROT_READ | PROT_EXEC;
    IMAGE_EACH_HEADER (segment, &image, PT_LOAD)
        if (address - image.bias - segment->p_vaddr < segment->p_memsz && segment->p_flags & PF_W)
            return PROT_READ | PROT_WRITE | PROT_EXEC;
    return PROT_READ | PROT_EXEC;
}

bool restore_function(uintptr_t function) {
    const Area *area;
    const AreaSite *site = areas_site_of(function, &area);
    if (!site)
        return false;
    uintptr_t address = function + site->skipped;
    if (is_in_one_fetch(address, site->size))
        return replace(address, site->original, site->size, protection_at(area, address));

    /* Another thread might run half of each. So the jump stays, and the trampoline's head goes. */
    uintptr_t head = (uintptr_t)area->trampolines + (size_t)(site - area->sites) * TRAMPOLINE_SIZE;
    uint8_t jump[SHORT_JUMP_SIZE];
    machine_write_jump(jump, sizeof jump, head, head + TRAMPOLINE_MOVED);
    return replace(head, jump, sizeof jump, PROT_READ | PROT_EXEC);
}
