#include "check/hooks.h"

#include <glib.h>
#include <string.h>

#define SHIM_SECTION "ftrace_hooks" /* holds the shim's hooks, and its own calls of them */

static Elf_Scn *next_section(Elf *elf, Elf_Scn *section, GElf_Shdr *header) {
    section = elf_nextscn(elf, section);
    return section && gelf_getshdr(section, header) ? section : NULL;
}

static Elf_Scn *find_section(Elf *elf, const char *name) {
    size_t names;
    GElf_Shdr header;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    Elf_Scn *section = next_section(elf, NULL, &header);
    while (section && g_strcmp0(elf_strptr(elf, names, header.sh_name), name) != 0)
        section = next_section(elf, section, &header);
    return section;
}

/* gcc's link-time objects hold no code yet, only the options that it will be made with. */
static bool will_be_instrumented(Elf *elf) {
    static const char flag[] = "'" INSTRUMENT_FLAG "'";
    const Elf_Data *options = elf_getdata(find_section(elf, ".gnu.lto_.opts"), NULL);
    return options && options->d_buf && memmem(options->d_buf, options->d_size, flag, strlen(flag));
}

/* A symbol can be listed without being used, as after -Wl,-u; a relocation proves the use. */
static bool is_relocated(Elf *elf, size_t table, size_t symbol) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = next_section(elf, section, &header));) {
        if ((header.sh_type != SHT_RELA && header.sh_type != SHT_REL) || header.sh_link != table)
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Rela with_addend;
        for (int i = 0; header.sh_type == SHT_RELA && gelf_getrela(data, i, &with_addend); i++)
            if (GELF_R_SYM(with_addend.r_info) == symbol)
                return true;
        GElf_Rel plain;
        for (int i = 0; header.sh_type == SHT_REL && gelf_getrel(data, i, &plain); i++)
            if (GELF_R_SYM(plain.r_info) == symbol)
                return true;
    }
    return false;
}

/* Whether the bytes at `address` are a direct call of `target`. */
static bool is_call(unsigned machine, const uint8_t *code, uint64_t address, uint64_t target) {
    enum { X86_CALL = 0xE8, X86_CALL_SIZE = 5, ARM64_OFFSET_BITS = 26, ARM64_BL = 0x25 };
    int32_t word;
    if (machine == EM_AARCH64) {
        memcpy(&word, code, sizeof word);
        uint32_t offset = (target - address) / 4 & ((1u << ARM64_OFFSET_BITS) - 1);
        return address % 4 == 0 &&
               (uint32_t)word == ((uint32_t)ARM64_BL << ARM64_OFFSET_BITS | offset);
    }
    memcpy(&word, code + 1, sizeof word);
    return code[0] == X86_CALL && address + X86_CALL_SIZE + word == target;
}

/* Linking leaves no relocation for a call within one file, so the code itself is searched. On other
 * processors, a definition is taken to be in use. */
static bool is_called(Elf *elf, unsigned machine, uint64_t target) {
    enum { LONGEST_CALL = 5 };
    if (machine != EM_X86_64 && machine != EM_386 && machine != EM_AARCH64)
        return true;
    const Elf_Scn *shim = find_section(elf, SHIM_SECTION);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = next_section(elf, section, &header));) {
        bool is_code = (header.sh_flags & SHF_EXECINSTR) && section != shim;
        const Elf_Data *data = is_code ? elf_getdata(section, NULL) : NULL;
        for (size_t at = 0; data && data->d_buf && at + LONGEST_CALL <= data->d_size; at++)
            if (is_call(machine, (const uint8_t *)data->d_buf + at, header.sh_addr + at, target))
                return true;
    }
    return false;
}

static bool starts_with(const uint8_t *code, size_t size, const char *instruction) {
    return strlen(instruction) <= size && memcmp(code, instruction, strlen(instruction)) == 0;
}

static bool x86_only_returns(const uint8_t *code, size_t size) {
    static const char *const idle[] = {
        "\xF3\x0F\x1E\xFA", /* endbr64 */
        "\xF3\x0F\x1E\xFB", /* endbr32 */
        "\x90",             /* nop */
        "\x55",             /* push %rbp */
        "\x48\x89\xE5",     /* mov %rsp, %rbp */
        "\x89\xE5",         /* mov %esp, %ebp */
        "\x5D",             /* pop %rbp */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(idle);) {
        size_t length = starts_with(code, size, idle[i]) ? strlen(idle[i]) : 0;
        code += length;
        size -= length;
        i = length ? 0 : i + 1;
    }
    return starts_with(code, size, "\xC3") || starts_with(code, size, "\xF3\xC3");
}

/* Hints are nop, the marks of branch protection, and the signing of the return address. */
static bool arm64_only_returns(const uint8_t *code, size_t size) {
    const uint32_t hint = 0xD503201F, hint_number = 0xFE0, ret = 0xD65F03C0;
    uint32_t word = hint;
    for (size_t at = 0; at + sizeof word <= size && (word & ~hint_number) == hint;
         at += sizeof word)
        memcpy(&word, code + at, sizeof word);
    return word == ret;
}

/* On other processors, a function with room for no more than two instructions is taken to. */
static bool only_returns(Elf *elf, unsigned machine, const GElf_Sym *function) {
    enum { TWO_INSTRUCTIONS = 8 };
    if (machine != EM_X86_64 && machine != EM_386 && machine != EM_AARCH64)
        return function->st_size <= TWO_INSTRUCTIONS;
    Elf_Scn *section = elf_getscn(elf, function->st_shndx);
    const Elf_Data *data = elf_getdata(section, NULL);
    GElf_Shdr header;
    if (!data || !data->d_buf || !gelf_getshdr(section, &header) ||
        function->st_value - header.sh_addr >= data->d_size)
        return false;
    size_t at = function->st_value - header.sh_addr;
    return (machine == EM_AARCH64 ? arm64_only_returns : x86_only_returns)(
        (const uint8_t *)data->d_buf + at, data->d_size - at);
}

static void note_other_symbol(Hooks *hooks, const char *name, bool is_defined, bool is_dynamic) {
    hooks->uses_asan |= g_str_equal(name, "__asan_init") && !is_defined;
    hooks->sets_asan_options |=
        g_str_equal(name, "__asan_default_options") && is_defined && is_dynamic;
    if (is_defined)
        return;
    hooks->uses_api |= g_str_equal(name, "ftrace_request");
    hooks->uses_gprof |= g_str_equal(name, "mcount") || g_str_equal(name, "_mcount") ||
                         g_str_equal(name, "__fentry__");
    hooks->uses_dlopen |= g_str_equal(name, "dlopen") || g_str_equal(name, "dlmopen");
}

static void examine_table(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, Hooks *hooks) {
    GElf_Ehdr file;
    if (!gelf_getehdr(elf, &file))
        return;
    bool is_dynamic = header->sh_type == SHT_DYNSYM;
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 1; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);
        bool is_defined = symbol.st_shndx != SHN_UNDEF;
        if (g_strcmp0(name, ENTER_HOOK) != 0) {
            note_other_symbol(hooks, name ? name : "", is_defined, is_dynamic);
            continue;
        }
        if (is_dynamic || file.e_type == ET_REL)
            hooks->imports |= is_relocated(elf, elf_ndxscn(section), i);
        if (is_defined) {
            hooks->definition =
                only_returns(elf, file.e_machine, &symbol) ? HOOKS_EMPTY : HOOKS_OWN;
            hooks->exports |= is_dynamic;
            hooks->calls_directly =
                file.e_type != ET_REL && is_called(elf, file.e_machine, symbol.st_value);
        }
    }
}

Hooks hooks_examine(Elf *elf) {
    Hooks hooks = {0};
    GElf_Shdr header;
    bool has_dynamic_symbols = false;
    for (Elf_Scn *section = NULL; (section = next_section(elf, section, &header));) {
        hooks.has_symbol_table |= header.sh_type == SHT_SYMTAB;
        has_dynamic_symbols |= header.sh_type == SHT_DYNSYM && header.sh_size > header.sh_entsize;
        if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
            examine_table(elf, section, &header, &hooks);
    }

    if (find_section(elf, SHIM_SECTION)) {
        bool is_opaque = !hooks.has_symbol_table && !has_dynamic_symbols;
        hooks.definition = HOOKS_FTRACE;
        hooks.calls_directly |= is_opaque;
        hooks.imports = false;
    }
    hooks.imports |= will_be_instrumented(elf);
    return hooks;
}
