#include "symbols/binary.h"

#define PACKAGE "ftrace" /* bfd.h refuses to compile without it */
#include <bfd.h>
#include <errno.h>
#include <fcntl.h>
#include <lzma.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "base/error.h"

int open_regular_file(const char *path, GError **error) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        fail(error, "not a regular file");
        return -1;
    }
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        fail(error, "%s", g_strerror(errno));
    return fd;
}

uint64_t file_mtime_ns(const struct stat *status) {
    return status->st_mtim.tv_sec * UINT64_C(1000000000) + status->st_mtim.tv_nsec;
}

static void ignore_complaint(G_GNUC_UNUSED const char *format, G_GNUC_UNUSED va_list arguments) {
}

static char *read_build_id(const bfd *file) {
    GString *text = g_string_new("");
    for (size_t i = 0; file->build_id && i < file->build_id->size; i++)
        g_string_append_printf(text, "%02x", file->build_id->data[i]);
    return g_string_free(text, FALSE);
}

static bool has_contents(bfd *file, const char *section_name) {
    const asection *section = bfd_get_section_by_name(file, section_name);
    return section && (section->flags & SEC_HAS_CONTENTS);
}

/* The link is a file name, padding, and a checksum in the last four bytes. */
static void read_debug_link(Binary *binary) {
    asection *section = bfd_get_section_by_name(binary->bfd, ".gnu_debuglink");
    g_autofree bfd_byte *link = NULL;
    if (!section || section->size <= sizeof(uint32_t) ||
        !bfd_malloc_and_get_section(binary->bfd, section, &link))
        return;
    size_t name_size = section->size - sizeof(uint32_t);
    binary->debug_link = g_strndup((const char *)link, name_size);
    binary->debug_link_crc = bfd_get_32(binary->bfd, link + name_size);
}

Binary *binary_open(const char *path, GError **error) {
    int fd = open_regular_file(path, error);
    return fd < 0 ? NULL : binary_adopt(fd, path, error);
}

Binary *binary_adopt(int fd, const char *path, GError **error) {
    bfd_init();
    bfd_set_error_handler(ignore_complaint);
    Binary *binary = g_new0(Binary, 1);
    lseek(fd, 0, SEEK_SET);
    binary->bfd = bfd_fopen(path, NULL, "rb", fd);
    struct stat status;
    if (!binary->bfd || fstat(fd, &status) != 0 || !bfd_check_format(binary->bfd, bfd_object) ||
        bfd_get_flavour(binary->bfd) != bfd_target_elf_flavour) {
        fail(error, "not a readable ELF file");
        binary_close(binary);
        return NULL;
    }
    binary->path = g_strdup(path);
    binary->fd = fd;
    binary->build_id = read_build_id(binary->bfd);
    binary->file_size = status.st_size;
    binary->file_mtime_ns = file_mtime_ns(&status);
    binary->has_code = has_contents(binary->bfd, ".text");
    binary->has_symbol_table = bfd_get_symtab_upper_bound(binary->bfd) > (long)sizeof(asymbol *);
    binary->has_debug_info =
        has_contents(binary->bfd, ".debug_info") || has_contents(binary->bfd, ".zdebug_info");
    binary->is_from_gold = bfd_get_section_by_name(binary->bfd, ".note.gnu.gold-version");
    read_debug_link(binary);
    return binary;
}

void binary_close(Binary *binary) {
    if (!binary)
        return;
    if (binary->bfd)
        bfd_close(binary->bfd);
    g_free(binary->path);
    g_free(binary->build_id);
    g_free(binary->debug_link);
    g_free(binary);
}

uint32_t binary_crc(const Binary *binary) {
    Bytef block[1 << 16];
    uLong crc = 0;
    off_t offset = 0;
    for (ssize_t size; (size = pread(binary->fd, block, sizeof block, offset)) > 0; offset += size)
        crc = crc32_z(crc, block, size);
    return crc;
}

/* Whether all of the xz data could be written to `fd`. */
static bool unpack_xz(const uint8_t *packed, size_t size, int fd) {
    enum { MOST_BYTES = 1 << 30 };
    uint8_t block[1 << 16];
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret result = lzma_stream_decoder(&stream, MOST_BYTES, 0);
    stream.next_in = packed;
    stream.avail_in = size;
    while (result == LZMA_OK && stream.total_out < MOST_BYTES) {
        stream.next_out = block;
        stream.avail_out = sizeof block;
        result = lzma_code(&stream, LZMA_FINISH);
        if (write(fd, block, stream.next_out - block) != stream.next_out - block)
            result = LZMA_MEM_ERROR;
    }
    lzma_end(&stream);
    return result == LZMA_STREAM_END;
}

Binary *binary_open_mini_debug_info(const Binary *binary, GError **error) {
    asection *section = bfd_get_section_by_name(binary->bfd, ".gnu_debugdata");
    if (!section)
        return NULL;
    g_autofree bfd_byte *packed = NULL;
    int fd = memfd_create("ftrace-symbols", MFD_CLOEXEC);
    if (fd >= 0 && bfd_malloc_and_get_section(binary->bfd, section, &packed) &&
        unpack_xz(packed, section->size, fd))
        return binary_adopt(fd, binary->path, error);
    fail(error, "%s", fd < 0 ? g_strerror(errno) : "its xz data are damaged");
    if (fd >= 0)
        close(fd);
    return NULL;
}
