#include "names/elf_image.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "names/holdings.h"

bool elf_is_native(const ElfW(Ehdr) * header) {
    return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_ehsize == sizeof *header;
}

/* Linkers disagree on the padding between notes, and mold mixes two kinds in one segment. So this
 * looks for the note's header at every word, and does not step from note to note. */
static BuildId find_build_id(const char *notes, size_t size) {
    const size_t header_size = sizeof(ElfW(Nhdr)) + sizeof "GNU";
    BuildId id = {0};
    for (size_t at = 0; !id.size && at + header_size <= size; at += sizeof(ElfW(Word))) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
            memcmp(note + 1, "GNU", sizeof "GNU") == 0 &&
            note->n_descsz <= size - at - header_size) {
            id.size = note->n_descsz < sizeof id.bytes ? note->n_descsz : sizeof id.bytes;
            memcpy(id.bytes, notes + at + header_size, id.size);
        }
    }
    return id;
}

BuildId elf_loaded_build_id(const void *start, uintptr_t bias) {
    const ElfW(Ehdr) *header = start;
    BuildId id = {0};
    if (!elf_is_native(header) || header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > 4096)
        return id;
    const ElfW(Phdr) *segments = (const void *)((const char *)start + header->e_phoff);
    for (size_t i = 0; i < header->e_phnum && !id.size; i++)
        if (segments[i].p_type == PT_NOTE)
            id = find_build_id((const char *)(bias + segments[i].p_vaddr), segments[i].p_memsz);
    return id;
}

static bool elf_image_read(const ElfImage *image, void *data, size_t size, uint64_t offset) {
    if (offset > image->size || size > image->size - offset)
        return false;
    if (!image->bytes)
        return system_read_at(image->fd, data, size, offset) == (long)size;
    memcpy(data, image->bytes + offset, size);
    return true;
}

bool elf_image_section(const ElfImage *image, size_t index, ElfW(Shdr) * section) {
    if (index < image->kept_count)
        *section = image->kept[index];
    else if (index >= image->header.e_shnum ||
             !elf_image_read(image, section, sizeof *section,
                             image->header.e_shoff + index * sizeof *section))
        return false;
    if (section->sh_offset > image->size || section->sh_size > image->size - section->sh_offset)
        *section = (ElfW(Shdr)){0};
    return true;
}

static bool has_build_id(const ElfImage *image, const BuildId *wanted) {
    ElfW(Shdr) section;
    static _Alignas(8) char notes[256];
    BuildId id = {0};
    for (size_t i = 0; !id.size && elf_image_section(image, i, &section); i++) {
        size_t size = section.sh_size < sizeof notes ? section.sh_size : sizeof notes;
        if (section.sh_type == SHT_NOTE && elf_image_read(image, notes, size, section.sh_offset))
            id = find_build_id(notes, size);
    }
    return memcmp(&id, wanted, sizeof id) == 0;
}

static bool read_headers(ElfImage *image) {
    if (!elf_image_read(image, &image->header, sizeof image->header, 0) ||
        !elf_is_native(&image->header))
        return false;
    size_t count = image->header.e_shnum;
    count = count < COUNT_OF(image->kept) ? count : COUNT_OF(image->kept);
    if (elf_image_read(image, image->kept, count * sizeof *image->kept, image->header.e_shoff))
        image->kept_count = count;
    return true;
}

int elf_image_open(ElfImage *image, const char *path, const BuildId *build_id) {
    static struct statx status;
    *image = (ElfImage){.fd = system_open(path, O_RDONLY | O_NONBLOCK)};
    if (image->fd < 0)
        return image->fd;
    if (system_fstat(image->fd, &status) == 0 && S_ISREG(status.stx_mode)) {
        image->size = status.stx_size;
        image->mtime_ns = status.stx_mtime.tv_sec * NS_PER_SECOND + status.stx_mtime.tv_nsec;
    }
    if (read_headers(image) && has_build_id(image, build_id))
        return 0;
    system_close(image->fd);
    return -ENOEXEC;
}

/* A debug file is copied: a build may overwrite it while the program runs, and a mapping of it
 * would then bring a SIGBUS. A loaded module is mapped already, so one more mapping adds no such
 * risk. */
const void *elf_image_load(const ElfImage *image, const ElfW(Shdr) * section) {
    if (image->is_loaded) {
        size_t skipped = section->sh_offset % LARGEST_PAGE;
        char *pages = system_map(image->fd, section->sh_offset - skipped,
                                 skipped + section->sh_size, PROT_READ, MAP_PRIVATE);
        holdings_add_mapping(pages, skipped + section->sh_size);
        return pages ? pages + skipped : NULL;
    }
    void *copy = holdings_allocate(section->sh_size);
    return copy && elf_image_read(image, copy, section->sh_size, section->sh_offset) ? copy : NULL;
}

bool elf_image_has_name(const ElfImage *image, const char *name) {
    static char piece[32 << 10];
    ElfW(Shdr) symbols = {0}, names;
    for (size_t i = 0; symbols.sh_type != SHT_SYMTAB; i++)
        if (!elf_image_section(image, i, &symbols))
            return false;
    if (!elf_image_section(image, symbols.sh_link, &names))
        return false;
    size_t length = strlen(name) + 1;
    for (size_t at = 0; at < names.sh_size; at += sizeof piece - length) {
        size_t size = names.sh_size - at < sizeof piece ? names.sh_size - at : sizeof piece;
        if (elf_image_read(image, piece, size, names.sh_offset + at) &&
            memmem(piece, size, name, length))
            return true;
    }
    return false;
}

void elf_image_debug_link(const ElfImage *image, char *link, size_t capacity) {
    const char wanted[] = ".gnu_debuglink";
    char name[sizeof wanted];
    ElfW(Shdr) names, section;
    memset(link, 0, capacity);
    if (!elf_image_section(image, image->header.e_shstrndx, &names))
        return;
    /* From the end, where it is added. */
    for (size_t i = image->header.e_shnum; !*link && elf_image_section(image, --i, &section);)
        if (section.sh_type == SHT_PROGBITS && !(section.sh_flags & SHF_ALLOC) &&
            elf_image_read(image, name, sizeof name, names.sh_offset + section.sh_name) &&
            memcmp(name, wanted, sizeof name) == 0)
            elf_image_read(image, link, section.sh_size < capacity ? section.sh_size : capacity - 1,
                           section.sh_offset);
}
