#include "values/choice.h"

#include "base/settings.h"
#include "names/modules.h"
#include "record/filters.h"
#include "record/patching.h"
#include "store/records.h"
#include "values/answers.h"
#include "values/libc.h"
#include "values/targets.h"

#define OFFSET_MARK "+0x"

typedef struct {
    const struct link_map *map;
    const char *path;
    bool is_patched;
    bool has_targets;
} Subject;

static Entry *explicit_entries, *libc_matches;

static const char *entry_text(size_t index) {
    const char *text = settings.args.globs;
    while (index-- > 0)
        text += strlen(text) + 1;
    return text;
}

/* ---- The entries ---- */

static bool add_libc_matches(const char *glob, size_t index) {
    const Entry *before = libc_matches;
    const char *rest;
    for (const char *const *entry = libc_entries; *entry; entry++) {
        size_t length = strcspn(*entry, "(");
        bool has_twin = length > 2 && strncmp(*entry + length - 2, "64", 2) == 0;
        if (glob_matches(glob, *entry, length) ||
            (has_twin && glob_matches(glob, *entry, length - 2)))
            entries_add(&libc_matches, signature_parse(*entry, &rest), index);
    }
    return libc_matches != before;
}

static void read_entry(const char *text, size_t index, bool has_analyzer) {
    if (!ft_args_is_explicit(text)) {
        if (!add_libc_matches(text, index) && !has_analyzer && settings.may_complain)
            COMPLAIN("ignoring \"", text, "\" in FTRACE_ARGS: give its types, as in ",
                     "serve(id:i32, key:str):i64, or let ftrace-analyze --run --args find them");
        return;
    }
    const char *rest;
    const Signature *signature = signature_parse(text, &rest);
    entries_add(&explicit_entries, signature, index);
    if (!signature && settings.may_complain)
        COMPLAIN("ignoring \"", text, "\" in FTRACE_ARGS: it makes no sense at \"", rest,
                 "\". Expected types, as in serve(id:i32, key:str):i64");
}

static void prepare(void) {
    static bool is_prepared;
    if (is_prepared)
        return;
    is_prepared = true;
    bool has_analyzer = answers_prepare();
    const char *text = settings.args.globs;
    for (size_t i = 0; i < settings.args.count; i++, text += strlen(text) + 1)
        read_entry(text, i, has_analyzer);
}

/* ---- Their functions ---- */

static const ModuleFile *file_of(const Subject *subject) {
    return modules_file(modules_locate_in(subject->map, (uintptr_t)subject->map->l_ld));
}

static void take(Subject *subject, const Entry *entry, uintptr_t offset, TargetKind kind) {
    targets_add(subject->map->l_addr + offset, entry->signature, kind);
    patterns_note_match(&settings.args, entry->index);
    subject->has_targets |= kind != TARGET_IMPORTED;
}

static bool is_function(const ElfW(Sym) * symbol) {
    int type = ELF64_ST_TYPE(symbol->st_info);
    return (type == STT_FUNC || type == STT_GNU_IFUNC) && symbol->st_shndx != SHN_UNDEF;
}

/* The symbol of an indirect function is only that of the code which chooses it. */
static void take_symbol(Subject *subject, const Entry *entry, const ElfW(Sym) * symbol,
                        TargetKind kind) {
    bool is_indirect = ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
    take(subject, entry, symbol->st_value, is_indirect ? TARGET_IMPORTED : kind);
    if (!is_indirect || (settings.libcalls && !subject->is_patched) ||
        ft_args_has_wildcard(entry_text(entry->index)))
        return;
    const char *const *warning =
        STRINGS(entry->signature->function,
                " has a version for each processor, so its values are recorded "
                "only with --libcalls (FTRACE_LIBCALLS=1), and while its module is not patched.");
    if (records_note_for_good(warning) && settings.may_complain && !settings.patch.count)
        text_complain(warning);
}

static bool is_named(const Subject *subject, const ModuleFile *file, const char *name,
                     size_t length) {
    char glob[256], digits[2 * FT_MAX_BUILD_ID + 1];
    Text id = TEXT_IN(digits);
    for (uint32_t i = 0; i < 2 * file->build_id.size; i++)
        text_add_number(&id, file->build_id.bytes[i / 2] >> (i % 2 ? 0 : 4) & 0xF, 16);
    text_add_bytes(&TEXT_IN(glob), name, length);
    const char *own = strchr(glob, '/') ? subject->path : text_file_name(subject->path);
    return strcmp(glob, digits) == 0 || glob_matches(glob, own, strlen(own));
}

/* The parts that a compiler splits off a function are no calls of it. */
static void take_by_symbol(Subject *subject, const ElfFile *file, const Entry *entry) {
    if (ft_args_has_wildcard(entry->signature->function) && !subject->is_patched &&
        ft_args_is_runtime(text_file_name(subject->map->l_name)))
        return;
    uint8_t states[2] = {0};
    const Patterns glob = {entry->signature->function, 1, states};
    for (uint32_t i = 1; i < file->symbol_count; i++) {
        const ElfW(Sym) *symbol = &file->symbols[i];
        const char *name = elf_file_name(file, i);
        if (!is_function(symbol) || !patterns_match_symbol(&glob, name))
            continue;
        const char *suffix = strchr(glob.globs, '.') ? "" : name + strcspn(name, ".");
        bool is_clone = strstr(suffix, ".isra") || strstr(suffix, ".constprop") ||
                        strstr(suffix, ".specialized");
        if (!strstr(suffix, ".cold") && !strstr(suffix, ".part"))
            take_symbol(subject, entry, symbol, is_clone ? TARGET_CLONE : TARGET_PLAIN);
    }
}

static void take_entries(Subject *subject, const Entry *entry) {
    for (const ModuleFile *file = entry ? file_of(subject) : NULL; file && entry;
         entry = entry->next) {
        const char *function = entry->signature->function, *mark = strstr(function, OFFSET_MARK);
        const char *digits = mark ? mark + strlen(OFFSET_MARK) : NULL;
        if (!mark)
            take_by_symbol(subject, &file->elf, entry);
        else if (is_named(subject, file, function, (size_t)(mark - function)))
            take(subject, entry, (uintptr_t)text_read_number(&digits, 16), TARGET_PLAIN);
    }
}

/* Whoever writes * means the program's own functions, unless the C library is traced anyway. */
static void take_from_libc(Subject *subject) {
    const ModuleFile *file = libc_matches ? file_of(subject) : NULL;
    for (const Entry *entry = libc_matches; file && entry; entry = entry->next) {
        if (!subject->is_patched && !settings.libcalls &&
            ft_args_has_wildcard(entry_text(entry->index)))
            continue;
        const char *name = entry->signature->function;
        for (uint32_t i = 1; i < file->elf.symbol_count; i++) {
            const ElfW(Sym) *symbol = &file->elf.symbols[i];
            const char *own = elf_file_name(&file->elf, i);
            if (own[0] == name[0] && is_function(symbol) &&
                ELF64_ST_BIND(symbol->st_info) != STB_LOCAL &&
                glob_matches(name, own, elf_name_length(own)))
                take_symbol(subject, entry, symbol,
                            settings.libcalls && !subject->is_patched ? TARGET_IMPORTED
                                                                      : TARGET_PLAIN);
        }
    }
}

bool choice_take_module(const struct link_map *map, const char *path, bool is_patched) {
    if (!settings.args.count)
        return false;
    prepare();
    Subject subject = {map, path, is_patched, false};
    take_entries(&subject, explicit_entries);
    if (strncmp(text_file_name(map->l_name), "libc.so.", strlen("libc.so.")) == 0)
        take_from_libc(&subject);
    else
        take_entries(&subject, answers_about(path));
    filters_record_matches();
    return subject.has_targets;
}

/* ---- What became of them ---- */

void choice_note_outcome(const PatchReport *report) {
    enum { MOST_NAMED = 5 };
    static char chars[512];
    Text names = TEXT_IN(chars);
    size_t count = 0;
    bool may_be_recorded = settings.patch.count || report->has_hooks;
    for (Target *target = targets_first(); target; target = target->next) {
        if (!target->signature || target->kind == TARGET_IMPORTED ||
            target->function < report->begin || target->function >= report->end)
            continue;
        target->has_hooks = report->has_hooks;
        may_be_recorded |= target->is_patched && !report->refusal;
        if (target->is_patched && !report->refusal)
            continue;
        Location location = modules_locate_in(report->map, target->function);
        const ModuleFile *file = modules_file(location);
        uint32_t symbol = file ? elf_file_symbol_at(&file->elf, location.offset) : 0;
        if (count++ < MOST_NAMED)
            TEXT_ADD(&names, count > 1 ? ", " : "",
                     symbol ? elf_file_name(&file->elf, symbol) : target->signature->function);
        target->signature = NULL;
    }
    const char *const *warning =
        STRINGS("No values were recorded for ", chars, count > MOST_NAMED ? " and others" : "",
                " in ", text_file_name(report->path), ": ",
                report->refusal ? ft_patch_refusal_text(report->refusal)
                                : "it is excluded, or too short or odd to be patched",
                ".");
    /* Otherwise there may never be a trace to hold the note. */
    if (count && records_note_for_good(warning) && !may_be_recorded)
        text_complain(warning);
}
