#include "names/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>

#include "base/arena.h"
#include "base/text.h"

enum { BUCKET_BITS = 8, MOST_BUCKETS = 1 << 24, LARGEST_FUNCTION = 1 << 22 };

/* An open ELF file. Only the parts that are needed get read: debug information can be huge. */
typedef struct {
    int fd;
    bool loaded;
    struct statx status;
    ElfW(Ehdr) header;
} Image;

static bool is_native(const ElfW(Ehdr) * header) {
    return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_ehsize == sizeof *header;
}

static BuildId find_build_id(const char *notes, size_t size, size_t alignment) {
    BuildId id = {0};
    alignment = alignment == 8 ? 8 : 4;
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        if (note->n_namesz > size || note->n_descsz > size)
            break;
        size_t description = round_up(at + sizeof *note + note->n_namesz, alignment);
        at = round_up(description + note->n_descsz, alignment);
        if (at <= size && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
            memcmp(note + 1, "GNU", sizeof "GNU") == 0) {
            id.size = note->n_descsz < sizeof id.bytes ? note->n_descsz : sizeof id.bytes;
            memcpy(id.bytes, notes + description, id.size);
        }
    }
    return id;
}

BuildId elf_loaded_build_id(const void *start, uintptr_t bias) {
    const ElfW(Ehdr) *header = start;
    BuildId id = {0};
    if (!is_native(header) || header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > 4096)
        return id;
    const ElfW(Phdr) *segments = (const void *)((const char *)start + header->e_phoff);
    for (size_t i = 0; i < header->e_phnum && !id.size; i++)
        if (segments[i].p_type == PT_NOTE)
            id = find_build_id((const char *)(bias + segments[i].p_vaddr), segments[i].p_memsz,
                               segments[i].p_align);
    return id;
}

/* False past the last section. One that reaches outside the file comes back empty. */
static bool read_section(const Image *image, size_t index, ElfW(Shdr) * section) {
    if (index >= image->header.e_shnum ||
        system_read_at(image->fd, section, sizeof *section,
                       image->header.e_shoff + index * sizeof *section) != sizeof *section)
        return false;
    uint64_t size = image->status.stx_size;
    if (section->sh_offset > size || section->sh_size > size - section->sh_offset)
        *section = (ElfW(Shdr)){0};
    return true;
}

static bool has_build_id(const Image *image, const BuildId *wanted) {
    ElfW(Shdr) section;
    _Alignas(8) char notes[256];
    BuildId id = {0};
    for (size_t i = 0; !id.size && read_section(image, i, &section); i++) {
        size_t size = section.sh_size < sizeof notes ? section.sh_size : sizeof notes;
        if (section.sh_type == SHT_NOTE &&
            system_read_at(image->fd, notes, size, section.sh_offset) == (long)size)
            id = find_build_id(notes, size, section.sh_addralign);
    }
    return memcmp(&id, wanted, sizeof id) == 0;
}

static int open_image(Image *image, const char *path, const BuildId *build_id) {
    image->fd = system_open(path, O_RDONLY | O_NONBLOCK);
    if (image->fd < 0)
        return image->fd;
    if (system_fstat(image->fd, &image->status) == 0 &&
        system_read_at(image->fd, &image->header, sizeof image->header, 0) ==
            sizeof image->header &&
        is_native(&image->header) && has_build_id(image, build_id))
        return 0;
    system_close(image->fd);
    return -ENOEXEC;
}

/* A debug file is copied: a build may overwrite it while the program runs, and a mapping of it
 * would then bring a SIGBUS. A loaded module is mapped already, so one more mapping adds no such
 * risk. */
static const void *load_section(const Image *image, const ElfW(Shdr) * section) {
    if (image->loaded) {
        size_t skipped = section->sh_offset % LARGEST_PAGE;
        char *pages = system_map(image->fd, section->sh_offset - skipped,
                                 skipped + section->sh_size, PROT_READ, MAP_PRIVATE);
        return pages ? pages + skipped : NULL;
    }
    void *copy = arena_allocate(section->sh_size);
    bool whole = copy && system_read_at(image->fd, copy, section->sh_size, section->sh_offset) ==
                             (long)section->sh_size;
    return whole ? copy : NULL;
}

static bool read_symbols(ElfFile *file, const Image *image, uint32_t type) {
    ElfW(Shdr) symbols, names;
    for (size_t i = 0; read_section(image, i, &symbols); i++)
        if (symbols.sh_type == type && read_section(image, symbols.sh_link, &names) &&
            (file->symbols = load_section(image, &symbols)) &&
            (file->names = load_section(image, &names)) && names.sh_size > 0 &&
            file->names[names.sh_size - 1] == '\0') {
            file->symbol_count = symbols.sh_size / sizeof *file->symbols;
            file->names_size = names.sh_size;
            return true;
        }
    return false;
}

static void read_debug_link(const Image *image, char *link, size_t capacity) {
    const char wanted[] = ".gnu_debuglink";
    char name[sizeof wanted];
    ElfW(Shdr) names, section;
    memset(link, 0, capacity);
    if (!read_section(image, image->header.e_shstrndx, &names))
        return;
    for (size_t i = 0; read_section(image, i, &section); i++)
        if (system_read_at(image->fd, name, sizeof name, names.sh_offset + section.sh_name) ==
                sizeof name &&
            memcmp(name, wanted, sizeof name) == 0)
            system_read_at(image->fd, link, capacity - 1, section.sh_offset);
}

static bool read_debug_symbols(ElfFile *file, const char *path, const BuildId *build_id) {
    static Image image;
    if (open_image(&image, path, build_id) != 0)
        return false;
    bool found = read_symbols(file, &image, SHT_SYMTAB);
    system_close(image.fd);
    return found;
}

static bool find_debug_symbols(ElfFile *file, const Image *image, const char *path,
                               const BuildId *build_id) {
    static char link[NAME_MAX + 1], candidate[PATH_MAX];
    if (!build_id->size)
        return false; /* the analyzer can check the link's CRC instead */
    Text text = TEXT_IN(candidate);
    TEXT_ADD(&text, "/usr/lib/debug/.build-id/");
    for (size_t i = 0; i < build_id->size; i++) {
        TEXT_ADD(&text, i == 1 ? "/" : "", build_id->bytes[i] < 16 ? "0" : "");
        text_add_number(&text, build_id->bytes[i], 16);
    }
    TEXT_ADD(&text, ".debug");
    bool found = read_debug_symbols(file, candidate, build_id);

    const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {"/usr/lib/debug", ""}};
    read_debug_link(image, link, sizeof link);
    for (size_t i = 0; i < COUNT_OF(places) && link[0] && !found; i++) {
        text = TEXT_IN(candidate);
        TEXT_ADD(&text, places[i][0]);
        text_add_bytes(&text, path, (size_t)(text_file_name(path) - path));
        TEXT_ADD(&text, places[i][1], link);
        found = read_debug_symbols(file, candidate, build_id);
    }
    return found;
}

/* An undefined function with an address is a PLT slot that stands for it in a non-PIE program. */
static bool is_function(const ElfW(Sym) * symbol) {
    return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_value != 0;
}

static void index_symbols(ElfFile *file) {
    uintptr_t lowest = UINTPTR_MAX, highest = 0;
    for (size_t i = 0; i < file->symbol_count; i++)
        if (is_function(&file->symbols[i])) {
            uintptr_t start = file->symbols[i].st_value;
            lowest = start < lowest ? start : lowest;
            highest = start > highest ? start : highest;
        }
    size_t bucket_count = ((highest - lowest) >> BUCKET_BITS) + 1;
    if (lowest > highest || bucket_count > MOST_BUCKETS ||
        !(file->links = arena_allocate(file->symbol_count * sizeof *file->links)) ||
        !(file->buckets = arena_allocate(bucket_count * sizeof *file->buckets)))
        return;
    file->lowest = lowest;
    file->bucket_count = bucket_count;
    for (uint32_t i = 1, unit = 0; i < file->symbol_count; i++) {
        const ElfW(Sym) *symbol = &file->symbols[i];
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FILE)
            unit = i;
        if (!is_function(symbol))
            continue;
        uint32_t *bucket = &file->buckets[(symbol->st_value - lowest) >> BUCKET_BITS];
        file->links[i] = (SymbolLinks){
            .next = *bucket, .unit = ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ? unit : 0};
        *bucket = i;
    }
}

int elf_file_open(ElfFile *file, const char *path, const BuildId *build_id) {
    static Image image = {.loaded = true};
    int result = open_image(&image, path, build_id);
    if (result != 0)
        return result;
    file->file_size = image.status.stx_size;
    file->file_mtime_ns =
        image.status.stx_mtime.tv_sec * NS_PER_SECOND + image.status.stx_mtime.tv_nsec;
    if (read_symbols(file, &image, SHT_SYMTAB) ||
        find_debug_symbols(file, &image, path, build_id) || read_symbols(file, &image, SHT_DYNSYM))
        index_symbols(file);
    system_close(image.fd);
    return 0;
}

void elf_file_from_memory(ElfFile *file, const struct link_map *map) {
    uintptr_t symbols = 0, names = 0, names_size = 0;
    for (const ElfW(Dyn) *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        symbols = entry->d_tag == DT_SYMTAB ? entry->d_un.d_ptr : symbols;
        names = entry->d_tag == DT_STRTAB ? entry->d_un.d_ptr : names;
        names_size = entry->d_tag == DT_STRSZ ? entry->d_un.d_val : names_size;
    }
    /* Nothing gives the number of symbols, but the GNU linkers put the names right behind them. */
    if (symbols <= map->l_addr || names <= symbols ||
        (names - symbols) % sizeof *file->symbols != 0)
        return;
    const char *copy = arena_copy((const char *)symbols, names + names_size - symbols);
    if (!copy)
        return;
    file->symbols = (const void *)copy;
    file->symbol_count = (names - symbols) / sizeof *file->symbols;
    file->names = copy + (names - symbols);
    file->names_size = names_size;
    index_symbols(file);
}

const char *elf_file_name(const ElfFile *file, uint32_t symbol) {
    if (!symbol || file->symbols[symbol].st_name >= file->names_size)
        return "";
    return file->names + file->symbols[symbol].st_name;
}

/* Among aliases, the name that the source most likely used: global, with few
 * leading underscores. */
static bool is_better(const ElfFile *file, uint32_t candidate, uint32_t best) {
    const ElfW(Sym) *left = &file->symbols[candidate], *right = &file->symbols[best];
    if (left->st_value != right->st_value)
        return left->st_value > right->st_value;
    bool left_local = ELF64_ST_BIND(left->st_info) == STB_LOCAL;
    if (left_local != (ELF64_ST_BIND(right->st_info) == STB_LOCAL))
        return !left_local;
    const char *left_name = elf_file_name(file, candidate), *right_name = elf_file_name(file, best);
    size_t left_marks = strspn(left_name, "_"), right_marks = strspn(right_name, "_");
    if (left_marks != right_marks)
        return left_marks < right_marks;
    if (ELF64_ST_BIND(left->st_info) != ELF64_ST_BIND(right->st_info))
        return ELF64_ST_BIND(left->st_info) == STB_GLOBAL;
    return strcmp(left_name, right_name) < 0;
}

uint32_t elf_file_symbol_at(const ElfFile *file, uintptr_t offset) {
    if (!file->bucket_count || offset < file->lowest)
        return 0;
    size_t own = (offset - file->lowest) >> BUCKET_BITS;
    size_t bucket = own < file->bucket_count ? own + 1 : file->bucket_count;
    uint32_t best = 0;
    while (!best && bucket-- > 0 && own - bucket <= LARGEST_FUNCTION >> BUCKET_BITS)
        for (uint32_t i = file->buckets[bucket]; i; i = file->links[i].next)
            if (file->symbols[i].st_value <= offset && (!best || is_better(file, i, best)))
                best = i;
    uintptr_t distance = offset - file->symbols[best].st_value;
    return distance == 0 || distance < file->symbols[best].st_size ? best : 0;
}

uint32_t elf_file_symbol_named(const ElfFile *file, const char *name) {
    size_t length = strcspn(name, "@");
    for (uint32_t i = 1; file->bucket_count && i < file->symbol_count; i++) {
        const char *own = elf_file_name(file, i);
        if (is_function(&file->symbols[i]) && file->symbols[i].st_shndx != SHN_UNDEF &&
            ELF64_ST_BIND(file->symbols[i].st_info) != STB_LOCAL &&
            strncmp(own, name, length) == 0 && (own[length] == '\0' || own[length] == '@'))
            return i;
    }
    return 0;
}
