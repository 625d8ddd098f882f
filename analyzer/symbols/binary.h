/* An ELF file on disk, read through libbfd: its identity and its function symbols. */
#ifndef SYMBOLS_BINARY_H
#define SYMBOLS_BINARY_H

#include <stdbool.h>
#include <sys/stat.h>

#include "symbols/range_map.h"

/* A stretch of code. One that only the unwind table knows has no name. */
typedef struct {
    Range range;
    const char *name; /* or NULL */
    const char *unit; /* the source file of a static function, or "" */
} Symbol;

typedef struct {
    char *path;
    int fd;
    char *build_id; /* hexadecimal, or "" */
    uint64_t file_size;
    uint64_t file_mtime_ns;
    bool has_code; /* false in a separate debug file */
    bool has_symbol_table;
    bool has_debug_info;
    char *debug_link; /* the name of its separate debug file, or NULL */
    uint32_t debug_link_crc;
    struct bfd *bfd;
} Binary;

/* Opens `path` for reading, or returns -1. Anything but a regular file is refused unopened, because
 * opening a FIFO blocks and opening a device can have effects. */
int open_regular_file(const char *path, GError **error);

uint64_t file_mtime_ns(const struct stat *status);

/* The error's message says what is wrong with the file, without naming it. */
Binary *binary_open(const char *path, GError **error);
void binary_close(Binary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binary, binary_close)

/* The checksum of the whole file, as a debug link holds it. */
uint32_t binary_crc(const Binary *binary);

/* The Symbols of a binary and of its debug file, either of which may be NULL. The strings last
 * while the files are open. */
RangeMap *binary_read_symbols(const Binary *code, const Binary *debug);

#endif
