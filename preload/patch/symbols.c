#include "patch/symbols.h"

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

static size_t count_relocated(const Image *image, int64_t tag, int64_t size_tag, size_t count) {
    const Elf64_Rela *relocations = (const Elf64_Rela *)image_dynamic_address(image, tag);
    size_t size = relocations ? image_dynamic_value(image, size_tag) : 0;
    for (size_t i = 0; i < size / sizeof *relocations; i++)
        if (ELF64_R_SYM(relocations[i].r_info) >= count)
            count = ELF64_R_SYM(relocations[i].r_info) + 1;
    return count;
}

/* Nothing states the table's size: it ends with the last hash chain, or with the last import. */
static size_t count_dynamic(const Image *image) {
    const uint32_t *hash = (const uint32_t *)image_dynamic_address(image, DT_HASH);
    if (hash)
        return hash[1];
    hash = (const uint32_t *)image_dynamic_address(image, DT_GNU_HASH);
    if (hash) {
        uint32_t bucket_count = hash[0], first_hashed = hash[1], filter_words = hash[2], last = 0;
        const uint32_t *buckets = hash + 4 + 2 * filter_words, *chains = buckets + bucket_count;
        for (uint32_t i = 0; i < bucket_count; i++)
            last = buckets[i] > last ? buckets[i] : last;
        while (last && !(chains[last - first_hashed] & 1))
            last++;
        if (last)
            return last + 1;
    }
    return count_relocated(image, DT_RELA, DT_RELASZ,
                           count_relocated(image, DT_JMPREL, DT_PLTRELSZ, 0));
}

void symbols_visit_dynamic(const Image *image, SymbolVisitor *visit, void *data) {
    const Elf64_Sym *symbols = (const Elf64_Sym *)image_dynamic_address(image, DT_SYMTAB);
    const char *names = (const char *)image_dynamic_address(image, DT_STRTAB);
    if (symbols && names)
        visit_table(symbols, count_dynamic(image), names, image_dynamic_value(image, DT_STRSZ),
                    visit, data);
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
