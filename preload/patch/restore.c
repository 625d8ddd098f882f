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
static void replace(uintptr_t address, const uint8_t *bytes, size_t size) {
    size_t offset = is_in_one_fetch(address, sizeof(Word)) ? 0 : address % sizeof(Word);
    volatile Word *word = (volatile Word *)(address - offset);
    uint64_t value = *word;
    for (size_t i = 0; i < size; i++)
        value = (value & ~(UINT64_C(0xff) << 8 * (offset + i))) | (uint64_t)bytes[i]
                                                                      << 8 * (offset + i);
    *word = value;
}

/* What is writable until restore_finish(). Changing that costs far more than restoring does. */
static struct {
    const Area *area;
    Image image;
    bool has_code, has_trampolines;
} opened;

static bool protect_trampolines(int extra) {
    uintptr_t page = (uintptr_t)opened.area->trampolines & -(uintptr_t)PAGE_BYTES;
    uintptr_t end = (uintptr_t)opened.area->trampolines + opened.area->site_count * TRAMPOLINE_SIZE;
    return SYSTEM_CALL(mprotect, page, end - page, PROT_READ | PROT_EXEC | extra) == 0;
}

static bool open_code(void) {
    if (opened.has_code || !image_open(&opened.image, opened.area->map))
        return opened.has_code;
    opened.has_code = image_protect_code(&opened.image, PROT_READ | PROT_WRITE);
    if (!opened.has_code)
        image_protect_code(&opened.image, 0);
    return opened.has_code;
}

static bool open_trampolines(void) {
    opened.has_trampolines = opened.has_trampolines || protect_trampolines(PROT_WRITE);
    return opened.has_trampolines;
}

void restore_finish(void) {
    if (opened.has_code)
        image_protect_code(&opened.image, 0);
    if (opened.has_trampolines)
        protect_trampolines(0);
    opened.has_code = opened.has_trampolines = false;
}

bool restore_function(uintptr_t function) {
    const Area *area;
    const AreaSite *site = areas_site_of(function, &area);
    if (!site)
        return false;
    if (area != opened.area)
        restore_finish();
    opened.area = area;
    uintptr_t address = function + site->skipped;
    if (is_in_one_fetch(address, site->size)) {
        if (open_code())
            replace(address, site->original, site->size);
        return opened.has_code;
    }

    /* Another thread might run half of each. So the jump stays, and the trampoline's head goes. */
    uintptr_t head = (uintptr_t)area->trampolines + (size_t)(site - area->sites) * TRAMPOLINE_SIZE;
    uint8_t jump[SHORT_JUMP_SIZE];
    machine_write_jump(jump, sizeof jump, head, head + TRAMPOLINE_MOVED);
    if (open_trampolines())
        replace(head, jump, sizeof jump);
    return opened.has_trampolines;
}

void restore_area(const Area *area) {
    for (const AreaSite *site = area->sites; site < area->sites + area->site_count; site++)
        if (site->is_traced)
            restore_function(area->base + site->function);
}
