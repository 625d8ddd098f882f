#include "check/refusal.h"

#include <stdlib.h>
#include <string.h>

#include "ftrace_runtimes.h"

static bool has_go_note(Elf_Data *notes) {
    GElf_Nhdr note;
    size_t name, description;
    for (size_t at = 0; notes && (at = gelf_getnote(notes, at, &note, &name, &description));)
        if (note.n_type == FT_GO_NOTE_TYPE && note.n_namesz >= sizeof FT_GO_NOTE_OWNER &&
            memcmp((char *)notes->d_buf + name, FT_GO_NOTE_OWNER, sizeof FT_GO_NOTE_OWNER) == 0)
            return true;
    return false;
}

static bool has_text_relocations(Elf_Data *dynamic) {
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(dynamic, i, &entry) && entry.d_tag != DT_NULL; i++)
        if (entry.d_tag == DT_TEXTREL || (entry.d_tag == DT_FLAGS && entry.d_un.d_val & DF_TEXTREL))
            return true;
    return false;
}

static FtPatchRefusal examine_symbols(Elf *elf, Elf_Data *symbols, size_t names) {
    FtPatchRefusal refusal = FT_ACCEPTED;
    GElf_Sym symbol;
    for (int i = 1; !refusal && gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(elf, names, symbol.st_name);
        if (name && symbol.st_shndx != SHN_UNDEF)
            refusal = ft_refusal_by_symbol(name);
    }
    return refusal;
}

static FtPatchRefusal examine_section(Elf *elf, Elf_Scn *section) {
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header))
        return FT_ACCEPTED;
    if (header.sh_type == SHT_NOTE && has_go_note(elf_getdata(section, NULL)))
        return FT_REFUSED_GO;
    if (header.sh_type == SHT_DYNAMIC && has_text_relocations(elf_getdata(section, NULL)))
        return FT_REFUSED_TEXT_RELOCATIONS;
    if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
        return examine_symbols(elf, elf_getdata(section, NULL), header.sh_link);
    return FT_ACCEPTED;
}

/* The sorted table of .eh_frame_hdr, in the one encoding that linkers write. */
typedef struct {
    GElf_Addr base;
    const int32_t *pairs; /* a function's start and its entry, each relative to `base` */
    size_t count;
} UnwindIndex;

static bool find_unwind_index(Elf *elf, UnwindIndex *index) {
    enum { HEADER_WORDS = 3 };
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        Elf_Data *data = segment.p_type == PT_GNU_EH_FRAME
                             ? elf_getdata_rawchunk(elf, (int64_t)segment.p_offset,
                                                    segment.p_filesz, ELF_T_SWORD)
                             : NULL;
        size_t words = data ? data->d_size / sizeof(int32_t) : 0;
        if (words > HEADER_WORDS) {
            *index = (UnwindIndex){segment.p_vaddr, (const int32_t *)data->d_buf + HEADER_WORDS,
                                   (words - HEADER_WORDS) / 2};
            return true;
        }
    }
    return false;
}

static int compare_starts(const void *left, const void *right) {
    int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;
    return (a > b) - (a < b);
}

bool refusal_lacks_unwind_entries(Elf *elf) {
    UnwindIndex index;
    if (!find_unwind_index(elf, &index))
        return true;
    int64_t surplus = 0; /* of the functions without an entry over those with one */
    GElf_Shdr header;
    GElf_Sym symbol;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        for (int i = 1; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++) {
            int32_t start = (int32_t)(symbol.st_value - index.base);
            if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size &&
                symbol.st_shndx != SHN_UNDEF)
                surplus +=
                    bsearch(&start, index.pairs, index.count, 2 * sizeof start, compare_starts) ? -1
                                                                                                : 1;
        }
    }
    return surplus > 0;
}

FtPatchRefusal refusal_examine(Elf *elf) {
    FtPatchRefusal refusal = FT_ACCEPTED;
    for (Elf_Scn *section = NULL; !refusal && (section = elf_nextscn(elf, section));)
        refusal = examine_section(elf, section);
    UnwindIndex index;
    return refusal || find_unwind_index(elf, &index) ? refusal : FT_REFUSED_NO_UNWIND_TABLES;
}
