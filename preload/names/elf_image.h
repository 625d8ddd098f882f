/* The sections and the build id of an ELF file. Only the parts that are needed get read: debug
 * information can be huge. */
#ifndef PRELOAD_ELF_IMAGE_H
#define PRELOAD_ELF_IMAGE_H

#include <link.h>

#include "base/system.h"
#include "ftrace_record_format.h"

typedef struct {
    uint32_t size;
    uint8_t bytes[FT_MAX_BUILD_ID];
} BuildId;

typedef struct {
    int fd;
    const char *bytes; /* in place of `fd`, for a file that can no longer be opened */
    bool is_loaded;    /* the program has the file mapped */
    uint64_t size;
    uint64_t mtime_ns;
    ElfW(Ehdr) header;
    size_t kept_count; /* the first sections, read at once */
    ElfW(Shdr) kept[80];
} ElfImage;

bool elf_is_native(const ElfW(Ehdr) * header);

/* The build id of an image that is loaded at `start`. Its size is 0 if there is none. */
BuildId elf_loaded_build_id(const void *start, uintptr_t bias);

/* Refuses a file with another build id. Returns 0 or -errno; the caller closes `fd`. */
int elf_image_open(ElfImage *image, const char *path, const BuildId *build_id);

/* False past the last section. One that reaches outside the file comes back empty. */
bool elf_image_section(const ElfImage *image, size_t index, ElfW(Shdr) * section);

/* The section's contents, which last as long as the module is known, or NULL. */
const void *elf_image_load(const ElfImage *image, const ElfW(Shdr) * section);

/* Whether its full symbol table has a name that ends in `name`. With the lock held. */
bool elf_image_has_name(const ElfImage *image, const char *name);

/* The name of its separate debug file, or "". */
void elf_image_debug_link(const ElfImage *image, char *link, size_t capacity);

#endif
