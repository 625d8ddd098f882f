/* An ELF file on disk, read through libbfd: its identity and what it holds. */
#ifndef SYMBOLS_BINARY_H
#define SYMBOLS_BINARY_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

typedef struct {
    char *path;
    int fd;
    char *build_id; /* hexadecimal, or "" */
    uint64_t file_size;
    uint64_t file_mtime_ns;
    bool has_code; /* false in a separate debug file */
    bool has_symbol_table;
    bool has_debug_info;
    bool is_from_gold;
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
Binary *binary_adopt(int fd, const char *path, GError **error); /* takes over `fd` */
void binary_close(Binary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binary, binary_close)

/* The checksum of the whole file, as a debug link holds it. */
uint32_t binary_crc(const Binary *binary);

/* The small file of symbols that a stripped binary may hold in .gnu_debugdata. NULL without an
 * error if there is none. */
Binary *binary_open_mini_debug_info(const Binary *binary, GError **error);

#endif
