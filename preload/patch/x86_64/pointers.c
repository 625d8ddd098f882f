/* The ways into code that no instruction names. A false mark only costs a function its patch. */
#include "patch/x86_64/survey.h"

CallSites pointers_call_sites(const Image *image, const EhFunction *unwind) {
    EhCursor table = image_bytes_at(image, unwind->lsda, PF_R);
    uint8_t encoding = eh_read_byte(&table);
    uintptr_t base = encoding == EH_OMITTED ? unwind->start : eh_read_encoded(&table, encoding);
    if (eh_read_byte(&table) != EH_OMITTED)
        eh_read_uleb(&table); /* the way to the types */
    encoding = eh_read_byte(&table);
    return (CallSites){eh_take(&table, eh_read_uleb(&table)), encoding, unwind->start, base};
}

bool pointers_next_call_site(CallSites *sites, CallSite *site) {
    EhCursor *rest = &sites->rest;
    if (rest->at >= rest->end)
        return false;
    site->start = sites->function + eh_read_encoded(rest, sites->encoding);
    site->size = eh_read_encoded(rest, sites->encoding);
    uintptr_t pad = eh_read_encoded(rest, sites->encoding);
    site->pad = pad ? sites->pad_base + pad : 0;
    eh_read_uleb(rest); /* the action */
    return true;
}

void pointers_mark_landing_pads(Survey *survey, const EhFunction *unwind) {
    CallSites sites = pointers_call_sites(survey->image, unwind);
    for (CallSite site; pointers_next_call_site(&sites, &site);)
        if (site.pad)
            marks_set(&survey->reached, site.pad);
}

static bool is_code(const Survey *survey, uintptr_t address) {
    return address >= survey->image->code_begin && address < survey->image->code_end;
}

/* A table ends where the next thing that code refers to begins, or where it stops making sense. */
static void mark_jump_table(Survey *survey, const JumpTable *table) {
    Function *user = table->user;
    EhCursor entries = image_bytes_at(survey->image, table->address, PF_R);
    do {
        uintptr_t target = table->is_absolute
                               ? eh_read_fixed(&entries, 8)
                               : table->address + (uintptr_t)(int32_t)eh_read_fixed(&entries, 4);
        if (eh_failed(&entries))
            return;
        /* A case that cannot happen may lead to the function's end. */
        if (target < user->start || target > user->end) {
            const Function *other = survey_function_at(survey, target);
            if (!other)
                return;
            /* This may be a table of functions, or past the table's end. Parts are not aligned. */
            if (other->start == target)
                LIST_ADD(&survey->crossings, Crossing, user, target,
                         table->is_absolute || target % 16 == 0);
        } else if (target == user->start + user->skipped) {
            user->facts |= FACT_FOREIGN_LOOP;
        }
        marks_set(&survey->reached, target);
    } while (!marks_have(&survey->named, entries.at));
}

void pointers_mark_jump_tables(Survey *survey) {
    LIST_EACH (const JumpTable, table, &survey->tables)
        mark_jump_table(survey, table);
}

static void mark_relocations(Survey *survey) {
    const Image *image = survey->image;
    const Elf64_Rela *relocations = dynamic_table(image->map, DT_RELA);
    size_t count = relocations ? dynamic_value(image->map, DT_RELASZ) / sizeof *relocations : 0;
    for (size_t i = 0; i < count; i++) {
        uintptr_t target = image->bias + (uintptr_t)relocations[i].r_addend;
        if (ELF64_R_TYPE(relocations[i].r_info) == R_X86_64_RELATIVE && is_code(survey, target))
            marks_set(&survey->named, target);
    }
}

/* The word may or may not have been relocated yet. */
static void mark_relocated_word(Survey *survey, uintptr_t address) {
    EhCursor bytes = image_bytes_at(survey->image, address, PF_R);
    uintptr_t word = eh_read_fixed(&bytes, sizeof word);
    uintptr_t target = image_holds(survey->image, word) ? word : survey->image->bias + word;
    if (is_code(survey, target))
        marks_set(&survey->named, target);
}

/* An even entry is an address. An odd one has a bit for each of the 63 words that come next. */
static void mark_packed_relocations(Survey *survey) {
    const Image *image = survey->image;
    const uint64_t *entries = dynamic_table(image->map, DT_RELR);
    size_t count = entries ? dynamic_value(image->map, DT_RELRSZ) / sizeof *entries : 0;
    uintptr_t next = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_bitmap = entries[i] & 1;
        uintptr_t first = is_bitmap ? next : image->bias + entries[i];
        for (uint64_t bits = is_bitmap ? entries[i] >> 1 : 1; bits; bits &= bits - 1)
            mark_relocated_word(survey, first + sizeof(uint64_t) * (size_t)__builtin_ctzll(bits));
        next = first + sizeof(uint64_t) * (is_bitmap ? 63 : 1);
    }
}

static void mark_words(Survey *survey, uintptr_t begin, uintptr_t end) {
    for (uintptr_t at = round_up(begin, sizeof at); at + sizeof at <= end; at += sizeof at)
        if (is_code(survey, *(const uintptr_t *)at))
            marks_set(&survey->reached, *(const uintptr_t *)at);
}

/* In a program that is linked for a fixed address, any word outside the functions may be one. */
static void mark_fixed_pointers(Survey *survey) {
    const Image *image = survey->image;
    const Function *first = survey->functions.items, *last = first + survey->functions.count - 1;
    IMAGE_EACH_HEADER (segment, image, PT_LOAD) {
        uintptr_t begin = segment->p_vaddr, end = begin + segment->p_filesz;
        if (!(segment->p_flags & PF_R))
            continue;
        if (segment->p_flags & PF_X) {
            mark_words(survey, begin, end < first->start ? end : first->start);
            begin = begin > last->end ? begin : last->end;
        }
        mark_words(survey, begin, end);
    }
}

void pointers_mark_data(Survey *survey) {
    mark_relocations(survey);
    mark_packed_relocations(survey);
    if (!survey->image->bias && survey->functions.count)
        mark_fixed_pointers(survey);
}
