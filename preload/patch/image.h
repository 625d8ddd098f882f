/* A loaded module, as its headers in memory describe it. It need not be relocated yet. */
#ifndef PRELOAD_PATCH_IMAGE_H
#define PRELOAD_PATCH_IMAGE_H

#include "base/system.h"
#include "names/dynamic.h"
#include "names/eh_frame.h"

typedef struct {
    const struct link_map *map;
    const char *path;
    bool is_executable;
    bool is_for_values; /* only the functions that take values are to be patched */
    bool ignores_hooks; /* which it is known to have */
    const Elf64_Phdr *headers;
    size_t header_count;
    uintptr_t bias;
    uintptr_t begin, end;           /* of all segments */
    uintptr_t file_end;             /* of what comes from the file */
    uintptr_t code_begin, code_end; /* of the executable segments, with any gaps between them */
    EhFrame unwind;                 /* with no functions, if there are no usable tables */
} Image;

/* False if its program headers cannot be found. The executable is the one with no name. */
bool image_open(Image *image, const struct link_map *map);

/* The bytes from `address` to the end of its segment, which has all of `flags` (PF_*). A failed
 * cursor if there is no such segment. */
EhCursor image_bytes_at(const Image *image, uintptr_t address, unsigned flags);

const char *image_soname(const Image *image); /* or "" */

/* The contents of a note, or a failed cursor. */
EhCursor image_note(const Image *image, const char *owner, uint32_t type);

static inline bool image_holds(const Image *image, uintptr_t address) {
    return address >= image->begin && address < image->end;
}

#define IMAGE_EACH_HEADER(header, image, type)                                                     \
    for (const Elf64_Phdr *(header) = (image)->headers;                                            \
         (header) < (image)->headers + (image)->header_count; (header)++)                          \
        if ((header)->p_type == (type))

/* Gives its code these rights beside its own. It stays executable throughout, because the patcher
 * may itself be running some of it. */
bool image_protect_code(const Image *image, int extra);

#endif
