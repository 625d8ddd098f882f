#include "names/module_file.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/text.h"
#include "names/holdings.h"
#include "store/descriptor.h"

typedef struct {
    ModuleFile *file;
    const Loaded *loaded;
    Mapping mapping;
} Reading;

static bool is_executable(const Loaded *loaded) {
    return loaded->map->l_name[0] == '\0';
}

/* A build id is proof. Without one it takes the kernel's word or, where there is no /proc, an equal
 * header, which holds the sizes of what comes before the table of sections. */
static int check_is_loaded(const ElfImage *image, const Reading *reading) {
    const void *header = (const void *)reading->loaded->header;
    if (reading->loaded->build_id.size)
        return 0;
    if (!reading->mapping.file.inode)
        return memcmp(&image->header, header, sizeof image->header) == 0 ? 0 : -ESTALE;
    FileNumber number = {0};
    int result = mapping_number_of(image->fd, &number);
    return result != 0 || same_file_number(number, reading->mapping.file) ? result : -ESTALE;
}

static int read_at_path(Reading *reading, const char *path) {
    static ElfImage image;
    ModuleFile *file = reading->file;
    int result = elf_image_open(&image, path, &file->build_id);
    if (result != 0)
        return result;
    if ((result = check_is_loaded(&image, reading)) == 0) {
        image.is_loaded = true;
        file->size = image.size;
        file->mtime_ns = image.mtime_ns;
        if (elf_file_read(&file->elf, &image, file->path, &file->build_id))
            file->number = reading->mapping.file; /* the mapping of its symbols holds it */
    }
    system_close(image.fd);
    return result;
}

/* Linkers put the table of sections last, so the header tells how much to map. */
static bool read_through_mapping(Reading *reading) {
    const ElfW(Ehdr) *header = (const void *)reading->loaded->header;
    if (!reading->mapping.file.inode || !elf_is_native(header) || header->e_shnum == 0)
        return false;
    static ElfImage image;
    image = (ElfImage){.size = header->e_shoff + header->e_shnum * sizeof(ElfW(Shdr)),
                       .header = *header};
    if (!(image.bytes = mapping_duplicate(reading->loaded->header, image.size)))
        return false;
    ModuleFile *file = reading->file;
    bool found = elf_file_read(&file->elf, &image, file->path, &file->build_id);
    /* One page stays, so that the file's number is not given to another. */
    size_t page_size = getauxval(AT_PAGESZ);
    if (image.size > page_size)
        system_unmap((char *)image.bytes + page_size, image.size - page_size);
    holdings_add_mapping(image.bytes, page_size);
    file->number = reading->mapping.file;
    return found;
}

/* The loader's name may be relative to a directory that the program has left, or name a descriptor
 * that it has closed; the kernel's does neither. */
static bool needs_kernels_path(const char *name) {
    return name[0] != '/' || strncmp(name, "/proc/", strlen("/proc/")) == 0 ||
           strncmp(name, "/dev/fd/", strlen("/dev/fd/")) == 0;
}

static int find_mapping(void *data) {
    Reading *reading = data;
    return mapping_at(reading->loaded->header, &reading->mapping);
}

static int read_file(void *data) {
    Reading *reading = data;
    const Loaded *loaded = reading->loaded;
    const char *name = loaded->map->l_name;
    bool is_plain = !needs_kernels_path(name);
    if (is_plain && loaded->build_id.size && read_at_path(reading, name) == 0)
        return 0; /* as it mostly is, without the cost of reading the maps */

    if (find_mapping(reading) == -EMFILE)
        return -EMFILE;
    const char *kernels = reading->mapping.path;
    const char *copy = !is_plain && *kernels ? holdings_copy(kernels, strlen(kernels)) : NULL;
    reading->file->path = copy ? copy : reading->file->path;
    const char *const paths[] = {reading->file->path, kernels,
                                 is_executable(loaded) ? "/proc/self/exe" : name};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        int result = read_at_path(reading, paths[i]);
        if (result == 0 || result == -EMFILE)
            return result;
    }
    return read_through_mapping(reading) ? 0 : -ENOENT;
}

void module_file_read(ModuleFile *file, const Loaded *loaded) {
    const char *name =
        is_executable(loaded) ? (const char *)getauxval(AT_EXECFN) : loaded->map->l_name;
    const char *copy = name ? holdings_copy(name, strlen(name)) : NULL;
    *file = (ModuleFile){.path = copy ? copy : "", .build_id = loaded->build_id};
    if (descriptor_borrow(read_file, &(Reading){.file = file, .loaded = loaded}) != 0)
        elf_file_from_memory(&file->elf, loaded->map);
    if (file->size == 0 && file->build_id.size == 0)
        file->mtime_ns = elf_file_checksum(&file->elf);
}

static bool is_unchanged(const ModuleFile *file, const char *path) {
    static struct statx status;
    return system_stat(path, &status) == 0 && status.stx_size == file->size &&
           status.stx_mtime.tv_sec * NS_PER_SECOND + status.stx_mtime.tv_nsec == file->mtime_ns;
}

bool module_file_is_of(const ModuleFile *file, const Loaded *loaded) {
    if (memcmp(&file->build_id, &loaded->build_id, sizeof file->build_id) != 0)
        return false;
    if (loaded->build_id.size || is_executable(loaded))
        return true;
    Reading reading = {.loaded = loaded};
    descriptor_borrow(find_mapping, &reading);
    if (!reading.mapping.file.inode)
        return is_unchanged(file, file->path);
    /* A file that is overwritten keeps its number. */
    return same_file_number(file->number, reading.mapping.file) &&
           (reading.mapping.is_deleted || is_unchanged(file, reading.mapping.path));
}
