#include "symbols/dwarf_file.h"

#include <gelf.h>
#include <stdlib.h>
#include <zstd.h>

#include "symbols/debuginfod.h"
#include "symbols/die.h"

enum { COMPRESSED_WITH_ZLIB = 1, COMPRESSED_WITH_ZSTD = 2 };

static const char *name_of(Elf *elf, Elf_Scn *section) {
    size_t names;
    GElf_Shdr header;
    const char *name = elf_getshdrstrndx(elf, &names) == 0 && gelf_getshdr(section, &header)
                           ? elf_strptr(elf, names, header.sh_name)
                           : NULL;
    return name ? name : "";
}

/* ---- Compression ---- */

/* libelf knows zstd only from 0.189 on, and only if it was built with it. */
static const char *unpack_zstd(DwarfFile *file, Elf_Scn *section, GElf_Shdr *header, size_t size) {
    Elf_Data *data = elf_getdata(section, NULL);
    size_t skipped = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
    void *contents = data && data->d_size > skipped ? g_try_malloc(size) : NULL;
    if (!contents)
        return "its size is impossible";
    g_ptr_array_add(file->unpacked, contents);
    size_t got =
        ZSTD_decompress(contents, size, (char *)data->d_buf + skipped, data->d_size - skipped);
    if (got != size)
        return "its zstd data are damaged";
    *data = (Elf_Data){.d_buf = contents,
                       .d_type = ELF_T_BYTE,
                       .d_version = EV_CURRENT,
                       .d_size = size,
                       .d_align = 1};
    header->sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    return gelf_update_shdr(section, header) ? NULL : elf_errmsg(-1);
}

/* Returns what went wrong, or NULL. libdw would pass over such a section in silence. */
static const char *unpack(DwarfFile *file, Elf_Scn *section) {
    GElf_Shdr header;
    GElf_Chdr packing;
    if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED))
        return NULL;
    if (!gelf_getchdr(section, &packing))
        return elf_errmsg(-1);
    if (packing.ch_type == COMPRESSED_WITH_ZSTD)
        return unpack_zstd(file, section, &header, packing.ch_size);
    if (packing.ch_type != COMPRESSED_WITH_ZLIB)
        return "it is compressed with neither zlib nor zstd";
    return elf_compress(section, 0, 0) < 0 ? "its zlib data are damaged" : NULL;
}

static DwarfFile *begin(const Binary *binary) {
    DwarfFile *file = g_new0(DwarfFile, 1);
    file->unpacked = g_ptr_array_new_with_free_func(g_free);
    elf_version(EV_CURRENT);
    file->elf = elf_begin(binary->fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        const char *name = name_of(file->elf, section);
        const char *fault = g_str_has_prefix(name, ".debug_") ? unpack(file, section) : NULL;
        if (fault && !file->problem)
            file->problem = g_strdup_printf("The section %s of %s cannot be read: %s.", name,
                                            binary->path, fault);
    }
    return file;
}

static void finish(DwarfFile *file, const Binary *binary) {
    file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    if (!file->dwarf && !file->problem)
        file->problem = g_strdup_printf("The debug information of %s cannot be read: %s.",
                                        binary->path, dwarf_errmsg(-1));
}

/* ---- The file that dwz shares among several ---- */

typedef struct {
    char *path;
    char *id;       /* hexadecimal */
    Elf_Data *data; /* of the section that says so */
} Link;

static void clear_link(Link *link) {
    g_free(link->path);
    g_free(link->id);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Link, clear_link)

/* .gnu_debugaltlink is a path and a build id. DWARF 5's .debug_sup has a version and a flag before
 * the path, and a length before the id; the shared file has that section too, without a path. */
static Link read_link(Elf *elf) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        bool is_standard = g_str_equal(name_of(elf, section), ".debug_sup");
        if (!is_standard && !g_str_equal(name_of(elf, section), ".gnu_debugaltlink"))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        size_t at = is_standard ? 3 : 0;
        if (!data || !data->d_buf || data->d_size <= at)
            continue;
        const char *bytes = data->d_buf;
        char *path = g_strndup(bytes + at, data->d_size - at);
        GString *id = g_string_new(NULL);
        for (at += strlen(path) + 1 + is_standard; at < data->d_size; at++)
            g_string_append_printf(id, "%02x", (unsigned char)bytes[at]);
        return (Link){path, g_string_free(id, FALSE), data};
    }
    return (Link){0};
}

static void try_shared(DwarfFile *file, const Link *link, Binary *candidate) {
    g_autoptr(Binary) binary = candidate;
    if (!binary || file->shared)
        return;
    g_autoptr(DwarfFile) shared = begin(binary);
    g_auto(Link) own = read_link(shared->elf);
    if (!g_str_equal(own.path && !*own.path ? own.id : binary->build_id, link->id))
        return;
    finish(shared, binary);
    file->shared_binary = g_steal_pointer(&binary);
    file->shared = g_steal_pointer(&shared);
}

static void try_shared_at(DwarfFile *file, const Link *link, const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (!file->shared)
        try_shared(file, link, binary_open(path, NULL));
}

static void find_shared(DwarfFile *file, const Link *link, const Binary *binary,
                        const char *const *directories) {
    g_autofree char *real = realpath(binary->path, NULL);
    g_autofree char *beside = g_path_get_dirname(real ? real : binary->path);
    g_autofree char *name = g_path_get_basename(link->path);
    g_autofree char *by_id =
        g_strdup_printf(".build-id/%.2s/%s.debug", link->id, link->id + MIN(strlen(link->id), 2));
    try_shared_at(file, link, g_path_is_absolute(link->path) ? "/" : beside, link->path);
    try_shared_at(file, link, beside, name);
    for (; directories && *directories; directories++) {
        try_shared_at(file, link, *directories, name);
        try_shared_at(file, link, *directories, link->path);
        try_shared_at(file, link, *directories, by_id);
    }
    try_shared_at(file, link, SYSTEM_DEBUG_DIRECTORY, by_id);
    if (!file->shared)
        try_shared(file, link, debuginfod_fetch(FETCH_DEBUG_FILE, link->id));
}

DwarfFile *dwarf_file_open(const Binary *binary, const char *const *directories) {
    DwarfFile *file = begin(binary);
    g_auto(Link) link = read_link(file->elf);
    if (link.path) {
        find_shared(file, &link, binary, directories);
        link.data->d_size = 0; /* or libdw would take whatever lies at that path */
    }
    finish(file, binary);
    if (file->dwarf && file->shared && file->shared->dwarf)
        dwarf_setalt(file->dwarf, file->shared->dwarf);
    if (!file->problem && file->shared)
        file->problem = g_strdup(file->shared->problem);
    else if (!file->problem && link.path)
        file->problem = g_strdup_printf(
            "A part of the debug information of %s is in %s (made by dwz, id %.8s), which is "
            "missing or of another build. Pass --symbols DIR with it.",
            binary->path, link.path, link.id);
    return file;
}

void dwarf_file_note_unsplit(DwarfFile *file, Dwarf_Die *unit, const char *path) {
    const char *name = die_string(unit, DW_AT_dwo_name);
    name = name ? name : die_string(unit, DW_AT_GNU_dwo_name);
    if (!name || file->problem)
        return;
    g_autofree char *package = g_strconcat(path, ".dwp", NULL);
    g_autofree char *hint =
        g_file_test(package, G_FILE_TEST_EXISTS)
            ? g_strdup_printf(", and %s did not serve (packages need libdw 0.191)", package)
            : g_strdup("");
    file->problem = g_strdup_printf(
        "The split debug information of %s cannot be read: %s is missing, unreadable or of "
        "another build%s. Lines are known, but not which calls were inlined.",
        path, name, hint);
}

void dwarf_file_close(DwarfFile *file) {
    if (!file)
        return;
    dwarf_end(file->dwarf);
    elf_end(file->elf);
    g_ptr_array_unref(file->unpacked);
    dwarf_file_close(file->shared);
    binary_close(file->shared_binary);
    g_free(file->problem);
    g_free(file);
}
