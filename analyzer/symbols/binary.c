#include "symbols/binary.h"

#define PACKAGE "ftrace" /* bfd.h refuses to compile without it */
#include <bfd.h>
#include <dwarf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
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
    if (fd < 0)
        return NULL;
    bfd_init();
    bfd_set_error_handler(ignore_complaint);
    Binary *binary = g_new0(Binary, 1);
    binary->bfd = bfd_fdopenr(path, NULL, fd);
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

/* ---- Symbols ----
 * libbfd does not publish the sizes of symbols. So each is given the rest of its section, and the
 * next one in the map ends it; the unwind table adds the starts of functions that were stripped. */

static uint64_t rest_of_section(const asection *section, uint64_t address) {
    uint64_t inside = address - section->vma;
    return inside < section->size ? section->size - inside : 0;
}

/* Of several names for one address, people know the one with the fewest leading underscores. */
static void add_symbol(RangeMap *map, const Symbol *symbol) {
    const Symbol *rival = range_map_find(map, symbol->range.start);
    if (rival && rival->range.start == symbol->range.start && rival->name &&
        strspn(rival->name, "_") < strspn(symbol->name, "_"))
        return;
    range_map_put(map, symbol, sizeof *symbol);
}

/* .eh_frame_hdr lists the start of every function, relative to itself. */
static bool add_unwind_starts(RangeMap *map, bfd *file) {
    enum { TABLE_ENCODING_AT = 3, TABLE_AT = 12, ENTRY_SIZE = 8 };
    asection *section = bfd_get_section_by_name(file, ".eh_frame_hdr");
    const asection *text = bfd_get_section_by_name(file, ".text");
    g_autofree bfd_byte *index = NULL;
    if (!section || !text || section->size < TABLE_AT + ENTRY_SIZE ||
        !bfd_malloc_and_get_section(file, section, &index) ||
        index[TABLE_ENCODING_AT] != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return false;
    for (size_t at = TABLE_AT; at + ENTRY_SIZE <= section->size; at += ENTRY_SIZE) {
        uint64_t start = section->vma + bfd_get_signed_32(file, index + at);
        Symbol nameless = {{start, rest_of_section(text, start)}, NULL, ""};
        range_map_put(map, &nameless, sizeof nameless);
    }
    return true;
}

typedef struct {
    asymbol **symbols;
    long count;
} Table;

static Table read_table(bfd *file, bool dynamic) {
    long size =
        dynamic ? bfd_get_dynamic_symtab_upper_bound(file) : bfd_get_symtab_upper_bound(file);
    Table table = {size > 0 ? g_try_malloc(size) : NULL, 0};
    if (table.symbols)
        table.count = dynamic ? bfd_canonicalize_dynamic_symtab(file, table.symbols)
                              : bfd_canonicalize_symtab(file, table.symbols);
    return table;
}

static bool is_function(const asymbol *symbol) {
    if (symbol->flags & (BSF_FUNCTION | BSF_GNU_INDIRECT_FUNCTION))
        return true;
    /* Assembly code often leaves the type out. */
    return (symbol->flags & BSF_GLOBAL) && !(symbol->flags & BSF_OBJECT) &&
           (symbol->section->flags & SEC_CODE);
}

/* An undefined function has an address if a non-PIE program takes it: that of its PLT slot.
 * `complete` tells whether the map will hold the start of every function. */
static void add_table(RangeMap *map, Table table, bool complete) {
    const char *unit = "";
    for (long i = 0; i < table.count; i++) {
        const asymbol *entry = table.symbols[i];
        uint64_t start = bfd_asymbol_value(entry);
        if (entry->flags & BSF_FILE)
            unit = entry->name;
        if (!is_function(entry) || start == 0 || !*entry->name)
            continue;
        uint64_t size = complete ? rest_of_section(entry->section, start) : 0;
        add_symbol(map,
                   &(Symbol){{start, size}, entry->name, entry->flags & BSF_LOCAL ? unit : ""});
    }
}

static void add_plt_slots(RangeMap *map, bfd *file, Table dynamic) {
    g_autofree asymbol *slots = NULL;
    long count = bfd_get_synthetic_symtab(file, 0, NULL, dynamic.count, dynamic.symbols, &slots);
    for (long i = 0; i < count; i++) {
        uint64_t start = bfd_asymbol_value(&slots[i]);
        const Symbol *known = range_map_find(map, start);
        bool is_named = known && known->name && known->range.start == start;
        const char *name = is_named ? known->name : g_intern_string(slots[i].name);
        Symbol slot = {{start, rest_of_section(slots[i].section, start)}, name, ""};
        range_map_put(map, &slot, sizeof slot);
    }
}

RangeMap *binary_read_symbols(const Binary *code, const Binary *debug) {
    RangeMap *map = range_map_new();
    bool has_starts = code && add_unwind_starts(map, code->bfd);
    const Binary *unstripped = debug && debug->has_symbol_table ? debug : code;
    Table dynamic = code ? read_table(code->bfd, true) : (Table){0};
    Table full = unstripped ? read_table(unstripped->bfd, false) : (Table){0};
    add_table(map, dynamic, has_starts || full.count > 0);
    add_table(map, full, true);
    if (dynamic.count > 0)
        add_plt_slots(map, code->bfd, dynamic);
    g_free(dynamic.symbols);
    g_free(full.symbols);
    return map;
}
