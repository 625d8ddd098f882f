#include "patch/image.h"

#include "patch/list.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

static bool has_own_dynamic_section(const Image *image) {
    IMAGE_EACH_HEADER (header, image, PT_DYNAMIC)
        return image->bias + header->p_vaddr == (uintptr_t)image->map->l_ld;
    return false;
}

/* Wakes and moves nobody. valgrind would print a warning for each system_is_readable(). */
static bool is_readable(uintptr_t address) {
    uint32_t other = 0;
    return SYSTEM_CALL(futex, address & -sizeof other, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, &other,
                       0) != -EFAULT;
}

static bool find_headers_at(Image *image, uintptr_t address) {
    const Elf64_Ehdr *file = (const Elf64_Ehdr *)address;
    if (!address || !is_readable(address) || memcmp(file->e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    uintptr_t first = address + file->e_phoff;
    if (!is_readable(first) ||
        !is_readable(first + file->e_phnum * sizeof(Elf64_Phdr) - sizeof(uint64_t)))
        return false;
    image->headers = (const Elf64_Phdr *)first;
    image->header_count = file->e_phnum;
    return has_own_dynamic_section(image);
}

/* dl_iterate_phdr() would take a lock whose holder may be waiting for the host's. */
static bool find_headers(Image *image) {
    if (image->is_executable) {
        image->headers = (const Elf64_Phdr *)getauxval(AT_PHDR);
        image->header_count = getauxval(AT_PHNUM);
        return has_own_dynamic_section(image);
    }
    if (find_headers_at(image, image->bias))
        return true;
    /* It was linked for an address other than 0. Its header is somewhere below its data. */
    uintptr_t page = (uintptr_t)image->map->l_ld & -(uintptr_t)PAGE_BYTES;
    for (; is_readable(page); page -= PAGE_BYTES)
        if (find_headers_at(image, page))
            return true;
    return false;
}

static const char *executable_path(void) {
    static char path[PATH_MAX];
    /* With no interpreter, the loader itself was started, and given the program's name. */
    if (!path[0] && getauxval(AT_BASE))
        system_read_link("/proc/self/exe", path, sizeof path);
    return path[0] ? path : (const char *)getauxval(AT_EXECFN);
}

static void widen(uintptr_t *begin, uintptr_t *end, uintptr_t start, size_t size) {
    if (!*end || start < *begin)
        *begin = start;
    if (start + size > *end)
        *end = start + size;
}

/* .eh_frame lies in the segment of its header, except where it is writable. */
static void open_unwind_tables(Image *image, uintptr_t address) {
    IMAGE_EACH_HEADER (segment, image, PT_LOAD) {
        uintptr_t start = image->bias + segment->p_vaddr;
        if (address - start < segment->p_filesz && segment->p_flags & PF_R)
            eh_frame_open(&image->unwind, address, start, start + segment->p_filesz);
    }
}

bool image_open(Image *image, const struct link_map *map) {
    *image = (Image){.map = map, .bias = map->l_addr, .is_executable = !map->l_name[0]};
    image->path = image->is_executable ? executable_path() : map->l_name;
    if (!find_headers(image))
        return false;
    IMAGE_EACH_HEADER (segment, image, PT_LOAD) {
        uintptr_t start = image->bias + segment->p_vaddr;
        widen(&image->begin, &image->end, start, segment->p_memsz);
        if (segment->p_filesz && start + segment->p_filesz > image->file_end)
            image->file_end = start + segment->p_filesz;
        if (segment->p_flags & PF_X)
            widen(&image->code_begin, &image->code_end, start, segment->p_filesz);
    }
    IMAGE_EACH_HEADER (header, image, PT_GNU_EH_FRAME)
        open_unwind_tables(image, image->bias + header->p_vaddr);
    return true;
}

EhCursor image_bytes_at(const Image *image, uintptr_t address, unsigned flags) {
    IMAGE_EACH_HEADER (segment, image, PT_LOAD) {
        uintptr_t start = image->bias + segment->p_vaddr;
        if (address - start < segment->p_filesz && (segment->p_flags & flags) == flags)
            return (EhCursor){address, start + segment->p_filesz};
    }
    return (EhCursor){0};
}

const char *image_soname(const Image *image) {
    const Elf64_Dyn *entry = dynamic_entry(image->map, DT_SONAME);
    return entry ? (const char *)dynamic_table(image->map, DT_STRTAB) + entry->d_un.d_val : "";
}

static EhCursor find_note(EhCursor notes, size_t alignment, const char *owner, uint32_t type) {
    size_t owner_size = strlen(owner) + 1;
    while (notes.at < notes.end) {
        uint64_t name_size = eh_read_fixed(&notes, 4), size = eh_read_fixed(&notes, 4);
        uint64_t found_type = eh_read_fixed(&notes, 4);
        EhCursor name = eh_take(&notes, name_size);
        eh_skip(&notes, -notes.at % alignment);
        EhCursor contents = eh_take(&notes, size);
        if (!eh_failed(&contents) && found_type == type && name_size >= owner_size &&
            memcmp((const void *)name.at, owner, owner_size) == 0)
            return contents;
        eh_skip(&notes, -notes.at % alignment);
    }
    return (EhCursor){0};
}

EhCursor image_note(const Image *image, const char *owner, uint32_t type) {
    IMAGE_EACH_HEADER (header, image, PT_NOTE) {
        EhCursor bytes = image_bytes_at(image, image->bias + header->p_vaddr, PF_R);
        EhCursor note =
            find_note(eh_take(&bytes, header->p_filesz), header->p_align == 8 ? 8 : 4, owner, type);
        if (!eh_failed(&note))
            return note;
    }
    return (EhCursor){0};
}

bool image_protect_code(const Image *image, int extra) {
    bool is_done = true;
    IMAGE_EACH_HEADER (segment, image, PT_LOAD) {
        if (!(segment->p_flags & PF_X))
            continue;
        uintptr_t start = image->bias + segment->p_vaddr, page = start & -(uintptr_t)PAGE_BYTES;
        int protection = PROT_EXEC | (segment->p_flags & PF_R ? PROT_READ : 0) |
                         (segment->p_flags & PF_W ? PROT_WRITE : 0);
        is_done &=
            SYSTEM_CALL(mprotect, page, start + segment->p_memsz - page, protection | extra) == 0;
    }
    return is_done;
}
