#include "check/file_facts.h"

#include <ar.h>
#include <unistd.h>

#include "base/error.h"
#include "ftrace_runtimes.h"
#include "symbols/binary.h"

#define THIN_ARCHIVE_MAGIC "!<thin>\n"
#define BITCODE_MAGIC "BC\xC0\xDE"

typedef struct {
    char *start;
    size_t size;
} Bytes;

static bool has_magic(Bytes bytes, const char *magic) {
    return bytes.size >= strlen(magic) && memcmp(bytes.start, magic, strlen(magic)) == 0;
}

static FileFacts *new_facts(const char *path) {
    FileFacts *facts = g_new0(FileFacts, 1);
    facts->path = g_strdup(path);
    facts->members = g_ptr_array_new_with_free_func((GDestroyNotify)file_facts_free);
    return facts;
}

void file_facts_free(FileFacts *facts) {
    if (!facts)
        return;
    g_free(facts->path);
    g_free(facts->interpreter);
    g_ptr_array_unref(facts->members);
    g_free(facts);
}

/* ---- ELF files ---- */

typedef struct {
    bool is_pie;
    bool has_soname;
} DynamicFacts;

static DynamicFacts read_dynamic(FileFacts *facts, Elf *elf, const GElf_Phdr *segment) {
    DynamicFacts dynamic = {0};
    Elf_Data *data = elf_getdata_rawchunk(elf, segment->p_offset, segment->p_filesz, ELF_T_DYN);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++) {
        dynamic.is_pie |= entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE);
        dynamic.has_soname |= entry.d_tag == DT_SONAME;
        facts->has_auditors |= entry.d_tag == DT_AUDIT || entry.d_tag == DT_DEPAUDIT;
    }
    return dynamic;
}

static void read_segments(FileFacts *facts, Elf *elf, const GElf_Ehdr *header) {
    DynamicFacts dynamic = {0};
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_DYNAMIC)
            dynamic = read_dynamic(facts, elf, &segment);
        if (segment.p_type != PT_INTERP || facts->interpreter)
            continue;
        Elf_Data *path = elf_getdata_rawchunk(elf, segment.p_offset, segment.p_filesz, ELF_T_BYTE);
        facts->interpreter = path ? g_strndup(path->d_buf, path->d_size) : NULL;
    }
    /* Some libraries, libc among them, can also be run. */
    bool is_program =
        header->e_type == ET_EXEC || dynamic.is_pie || (facts->interpreter && !dynamic.has_soname);
    if (!is_program)
        facts->kind = FILE_LIBRARY;
    else
        facts->kind = facts->interpreter ? FILE_PROGRAM : FILE_STATIC_PROGRAM;
}

static bool read_elf(FileFacts *facts, Elf *elf, GError **error) {
    GElf_Ehdr header;
    size_t section_count = 0;
    if (!gelf_getehdr(elf, &header) || elf_getshdrnum(elf, &section_count) != 0 ||
        (header.e_shoff && !section_count))
        return fail(error, "a damaged or truncated ELF file");
    if (header.e_type == ET_CORE)
        return fail(error, "a core dump; check the program that wrote it");
    if (!section_count)
        return fail(error, "its section table was removed; check the file as it was linked");
    facts->bits = gelf_getclass(elf) == ELFCLASS32 ? 32 : 64;
    facts->machine = header.e_machine;
    facts->hooks = hooks_examine(elf);
    facts->kind = FILE_OBJECT;
    if (header.e_type == ET_REL)
        return true;
    read_segments(facts, elf, &header);
    g_autofree char *name = g_path_get_basename(facts->path);
    facts->refusal = is_instrumented(facts)  ? FT_REFUSED_HOOKS
                     : ft_is_tool_file(name) ? FT_REFUSED_TOOL
                                             : refusal_examine(elf);
    facts->lacks_unwind_entries = refusal_lacks_unwind_entries(elf);
    return true;
}

/* Bitcode is packed, but keeps the names of its symbols as plain text. */
static void read_bitcode(FileFacts *facts, Bytes bytes) {
    facts->kind = FILE_BITCODE;
    facts->hooks.imports = memmem(bytes.start, bytes.size, ENTER_HOOK, strlen(ENTER_HOOK));
}

static bool read_code(FileFacts *facts, Elf *elf, GError **error) {
    if (elf_kind(elf) == ELF_K_ELF)
        return read_elf(facts, elf, error);
    Bytes bytes = {0};
    bytes.start = elf_rawfile(elf, &bytes.size);
    if (!has_magic(bytes, BITCODE_MAGIC))
        return fail(error, "not a program, library, object file, archive or #! script");
    read_bitcode(facts, bytes);
    return true;
}

/* ---- Archives ---- */

static void read_archive(FileFacts *facts, int fd, Elf *archive) {
    facts->kind = FILE_ARCHIVE;
    Elf_Cmd command = ELF_C_READ_MMAP;
    for (Elf *elf; (elf = elf_begin(fd, command, archive)); elf_end(elf)) {
        const Elf_Arhdr *header = elf_getarhdr(elf);
        g_autofree char *name =
            g_strdup_printf("%s(%s)", facts->path, header ? header->ar_name : "");
        g_autoptr(FileFacts) member = new_facts(name);
        if (read_code(member, elf, NULL))
            g_ptr_array_add(facts->members, g_steal_pointer(&member));
        command = elf_next(elf);
    }
}

/* A thin archive, as meson makes, holds only an index and a member "//" that lists the paths of its
 * objects. libelf does not read them. */
static char *thin_archive_paths(Bytes bytes) {
    for (size_t at = SARMAG; at + sizeof(struct ar_hdr) <= bytes.size;) {
        const struct ar_hdr *header = (const struct ar_hdr *)(bytes.start + at);
        g_autofree char *digits = g_strndup(header->ar_size, sizeof header->ar_size);
        at += sizeof *header;
        size_t size = MIN(g_ascii_strtoull(digits, NULL, 10), bytes.size - at);
        if (memcmp(header->ar_name, "// ", 3) == 0)
            return g_strndup(bytes.start + at, size);
        at += size + size % 2;
    }
    return g_strdup("");
}

static FileFacts *read_file(const char *path, bool is_member, GError **error);

static bool read_thin_archive(FileFacts *facts, Bytes bytes, GError **error) {
    facts->kind = FILE_ARCHIVE;
    g_autofree char *folder = g_path_get_dirname(facts->path);
    g_autofree char *list = thin_archive_paths(bytes);
    g_auto(GStrv) names = g_strsplit(list, "/\n", -1);
    for (char **name = names; *name && name[1]; name++) {
        g_autofree char *path = g_build_filename(**name == '/' ? "" : folder, *name, NULL);
        FileFacts *member = read_file(path, true, error);
        if (!member)
            return false;
        g_ptr_array_add(facts->members, member);
    }
    return true;
}

/* ---- Any file ---- */

static bool read_contents(FileFacts *facts, int fd, Elf *elf, GError **error) {
    enum { LONGEST_SCRIPT_LINE = 255 };
    Bytes bytes = {0};
    bytes.start = elf_rawfile(elf, &bytes.size);
    if (has_magic(bytes, THIN_ARCHIVE_MAGIC))
        return read_thin_archive(facts, bytes, error);
    if (elf_kind(elf) == ELF_K_AR) {
        read_archive(facts, fd, elf);
    } else if (has_magic(bytes, "#!")) {
        facts->kind = FILE_SCRIPT;
        facts->interpreter = g_strndup(bytes.start + 2, MIN(bytes.size - 2, LONGEST_SCRIPT_LINE));
        g_strstrip(g_strdelimit(facts->interpreter, "\n", '\0'));
    } else {
        return read_code(facts, elf, error);
    }
    return true;
}

static bool read_descriptor(FileFacts *facts, int fd, bool is_member, GError **error) {
    if (fstat(fd, &facts->status) != 0 || facts->status.st_size == 0)
        return fail(error, "the file is empty");
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (!elf)
        return fail(error, "%s", elf_errmsg(-1));
    bool ok = is_member ? read_code(facts, elf, error) : read_contents(facts, fd, elf, error);
    elf_end(elf);
    return ok;
}

static FileFacts *read_file(const char *path, bool is_member, GError **error) {
    g_autoptr(FileFacts) facts = new_facts(path);
    int fd = open_regular_file(path, error);
    bool ok = fd >= 0 && read_descriptor(facts, fd, is_member, error);
    if (fd >= 0)
        close(fd);
    if (!ok)
        g_prefix_error(error, "cannot check %s: ", path);
    return ok ? g_steal_pointer(&facts) : NULL;
}

FileFacts *file_facts_read(const char *path, GError **error) {
    return read_file(path, false, error);
}

bool is_instrumented(const FileFacts *file) {
    return file->hooks.imports || file->hooks.calls_directly;
}

bool defines_ftrace(const FileFacts *file) {
    return file && file->hooks.definition == HOOKS_FTRACE;
}

bool defines_own_hooks(const FileFacts *file) {
    return file->hooks.definition == HOOKS_OWN ||
           (file->hooks.definition == HOOKS_EMPTY && file->kind != FILE_STATIC_PROGRAM);
}

bool can_be_patched(const FileFacts *file) {
    return (file->kind == FILE_PROGRAM || file->kind == FILE_LIBRARY) &&
           file->machine == EM_X86_64 && file->bits == 64 && !file->refusal;
}

bool file_facts_same_machine(const FileFacts *a, const FileFacts *b) {
    return a->machine == b->machine && a->bits == b->bits;
}

char *file_facts_describe_machine(const FileFacts *facts) {
    switch (facts->machine) {
    case EM_386:
    case EM_X86_64:
        return g_strdup_printf("%u-bit x86", facts->bits);
    case EM_ARM:
    case EM_AARCH64:
        return g_strdup_printf("%u-bit ARM", facts->bits);
    case EM_RISCV:
        return g_strdup_printf("%u-bit RISC-V", facts->bits);
    default:
        return g_strdup_printf("%u-bit ELF machine %u", facts->bits, facts->machine);
    }
}
