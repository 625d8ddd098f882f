#include "patch/symbols.h"

#include "names/slots.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

static void visit_table(const Elf64_Sym *symbols, size_t count, const char *names,
                        size_t names_size, SymbolVisitor *visit, void *data) {
    if (!names_size || names[names_size - 1])
        return;
    for (size_t i = 1; i < count; i++)
        if (symbols[i].st_name < names_size)
            visit(&symbols[i], names + symbols[i].st_name, data);
}

/* In a module that defines nothing, the table ends with the last import. */
static size_t count_dynamic(const Exports *exports) {
    size_t count = exports_count(exports);
    if (count)
        return count;
    EACH_SLOT (slot, exports)
        count = slot.index < count ? count : slot.index + 1;
    return count;
}

void symbols_visit_dynamic(const Image *image, SymbolVisitor *visit, void *data) {
    Exports exports = exports_of(image->map);
    if (exports.symbols && exports.names)
        visit_table(exports.symbols, count_dynamic(&exports), exports.names,
                    dynamic_value(image->map, DT_STRSZ), visit, data);
}

typedef struct {
    const char *bytes;
    size_t size;
} File;

static const void *file_part(File file, uint64_t offset, uint64_t size) {
    return offset <= file.size && size <= file.size - offset ? file.bytes + offset : NULL;
}

static bool file_has(File file, uint64_t offset, const void *bytes, size_t size) {
    const void *part = file_part(file, offset, size);
    return part && memcmp(part, bytes, size) == 0;
}

static bool is_loaded_file(const Image *image, File file, const Elf64_Ehdr *elf) {
    if (!file_has(file, elf->e_phoff, image->headers, image->header_count * sizeof(Elf64_Phdr)))
        return false;
    IMAGE_EACH_HEADER (header, image, PT_NOTE) {
        EhCursor notes = image_bytes_at(image, image->bias + header->p_vaddr, PF_R);
        if (notes.at && notes.end - notes.at >= header->p_filesz &&
            !file_has(file, header->p_offset, (const void *)notes.at, header->p_filesz))
            return false;
    }
    return true;
}

static void visit_file(const Image *image, File file, SymbolVisitor *visit, void *data) {
    const Elf64_Ehdr *elf = file_part(file, 0, sizeof *elf);
    if (!elf || !is_loaded_file(image, file, elf))
        return;
    const Elf64_Shdr *sections = file_part(file, elf->e_shoff, elf->e_shnum * sizeof *sections);
    for (size_t i = 0; sections && i < elf->e_shnum; i++) {
        const Elf64_Shdr *table = &sections[i];
        if (table->sh_type != SHT_SYMTAB || table->sh_link >= elf->e_shnum)
            continue;
        const Elf64_Shdr *strings = &sections[table->sh_link];
        const Elf64_Sym *symbols = file_part(file, table->sh_offset, table->sh_size);
        const char *names = file_part(file, strings->sh_offset, strings->sh_size);
        if (symbols && names)
            visit_table(symbols, table->sh_size / sizeof *symbols, names, strings->sh_size, visit,
                        data);
    }
}

void symbols_visit_static(const Image *image, SymbolVisitor *visit, void *data) {
    int fd = system_open(image->path, O_RDONLY | O_NONBLOCK);
    if (fd < 0)
        return;
    struct statx status;
    File file = {0};
    if (system_fstat(fd, &status) == 0)
        file = (File){system_map(fd, 0, status.stx_size, PROT_READ, MAP_PRIVATE), status.stx_size};
    system_close(fd);
    if (!file.bytes)
        return;
    visit_file(image, file, visit, data);
    system_unmap((void *)file.bytes, file.size);
}
