#include "patch/x86_64/survey.h"

#include "patch/known.h"
#include "patch/machine.h"
#include "patch/symbols.h"

#include <sys/auxv.h>

Function *survey_function_at(const Survey *survey, uintptr_t address) {
    Function *functions = survey->functions.items;
    size_t low = 0, high = survey->functions.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (functions[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address < functions[low - 1].end ? &functions[low - 1] : NULL;
}

static Function *last_function(const Survey *survey) {
    const List *functions = &survey->functions;
    return functions->count ? (Function *)functions->items + functions->count - 1 : NULL;
}

static void add_function(Survey *survey, size_t index) {
    const Image *image = survey->image;
    EhFunction unwind;
    if (!eh_frame_function(&image->unwind, index, &unwind) || !unwind.size)
        return;
    EhCursor code = image_bytes_at(image, unwind.start, PF_R | PF_X);
    if (unwind.size > code.end - code.at)
        return;
    marks_set(&survey->reached, unwind.start);
    Function *previous = last_function(survey);
    if (previous && unwind.start < previous->end)
        return;
    if (previous && unwind.start < previous->next)
        previous->next = unwind.start;
    LIST_ADD(&survey->functions, Function, .start = unwind.start, .end = unwind.start + unwind.size,
             .next = code.end, .unwind_index = (uint32_t)index);
}

static void add_chosen_function(Survey *survey, uintptr_t address) {
    const EhFrame *frame = &survey->image->unwind;
    size_t count = eh_frame_count_up_to(frame, address);
    EhFunction unwind;
    if (!count || !eh_frame_function(frame, count - 1, &unwind) || unwind.start != address)
        return;
    add_function(survey, count - 1);
    Function *function = last_function(survey);
    if (function && function->start == address && count < frame->count &&
        eh_frame_function(frame, count, &unwind) && unwind.start < function->next)
        function->next = unwind.start;
}

static void note_symbol(const Elf64_Sym *symbol, const char *name, void *data) {
    Survey *survey = data;
    if (!survey->refusal)
        survey->refusal = known_symbol(symbol, name);
    if (survey->refusal == FT_REFUSED_HOOKS && survey->image->ignores_hooks)
        survey->refusal = FT_ACCEPTED;
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    uintptr_t address = survey->image->bias + symbol->st_value;
    if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= SHN_LORESERVE || type == STT_TLS ||
        address < survey->image->code_begin || address >= survey->image->code_end)
        return;

    bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
    KnownFunction known = is_function ? known_function(name) : KNOWN_NOTHING;
    /* Only starts are marked so far, which spares most symbols the search. */
    Function *function = known || !marks_have(&survey->reached, address)
                             ? survey_function_at(survey, address)
                             : NULL;
    if (is_function && symbol->st_size && !function && !survey_is_target(survey, address) &&
        known != KNOWN_PART)
        survey->unlisted_count++;
    if (is_function || ELF64_ST_BIND(symbol->st_info) != STB_LOCAL)
        marks_set(&survey->named, address);
    if (known && function && function->start == address)
        function->facts |= known == KNOWN_PART         ? FACT_NO_ENTRY
                           : known == KNOWN_CONVENTION ? FACT_CONVENTION
                                                       : FACT_READS_RETURN;
}

/* A part that needs no frame starts with the unwind rule of an entry. What gives it away is how it
 * is entered or left. It must not be patched: the flags and the red zone are live there. */
static void judge_crossing(const Survey *survey, const Crossing *crossing) {
    Function *to = survey_function_at(survey, crossing->target), *from = crossing->from;
    if (!to)
        return;
    if (crossing->target == to->start) {
        if (!crossing->may_be_tail_call || from->facts & FACT_USES_RED_ZONE)
            to->facts |= FACT_MAY_BE_PART;
    } else if (!(to->facts & FACT_NO_ENTRY)) {
        /* Linkers put cold parts first. */
        bool is_to_part = to < from && !marks_have(&survey->named, to->start);
        (is_to_part ? to : from)->facts |= FACT_MAY_BE_PART;
        if (crossing->target == to->start + to->skipped)
            to->facts |= FACT_FOREIGN_LOOP;
    }
    if (survey_is_part(survey, to))
        from->facts |= to->facts & FACT_READS_RETURN;
}

static void scan_functions(Survey *survey, bool is_whole) {
    const Function *last = last_function(survey);
    LIST_EACH (Function, function, &survey->functions) {
        EhFunction unwind;
        eh_frame_function(&survey->image->unwind, function->unwind_index, &unwind);
        scan_function(survey, function, &unwind);
        if (unwind.lsda)
            pointers_mark_landing_pads(survey, &unwind);
        /* Constants may follow the last function. */
        if (is_whole && function != last)
            scan_gap(survey, function);
    }
}

static bool marks_init(Marks *marks, const Image *image) {
    *marks = (Marks){.begin = image->begin, .size = image->file_end - image->begin};
    marks->bits = system_allocate(marks->size / 8 + 1);
    return marks->bits;
}

static void list_whole_module(Survey *survey) {
    const Image *image = survey->image;
    for (size_t i = 0; i < image->unwind.count; i++)
        add_function(survey, i);
    symbols_visit_dynamic(image, note_symbol, survey);
    if (!survey->refusal)
        symbols_visit_static(image, note_symbol, survey);
    Function *first = image->is_executable ? survey_function_at(survey, getauxval(AT_ENTRY)) : NULL;
    if (first)
        first->facts |= FACT_NO_ENTRY;
}

void survey_init(Survey *survey, const Image *image, const uintptr_t *functions, size_t count) {
    *survey = (Survey){.image = image};
    if (image->file_end - image->begin >= JUMP_REACH || !marks_init(&survey->reached, image) ||
        !marks_init(&survey->named, image)) {
        survey->refusal = FT_REFUSED_NO_MEMORY;
        return;
    }
    for (size_t i = 0; i < count; i++)
        add_chosen_function(survey, functions[i]);
    if (!functions)
        list_whole_module(survey);
    if (!survey->refusal && !image->unwind.count)
        survey->refusal = FT_REFUSED_NO_UNWIND_TABLES;
    if (survey->refusal)
        return;

    scan_functions(survey, !functions);
    pointers_mark_jump_tables(survey);
    if (!functions)
        pointers_mark_data(survey);
    LIST_EACH (const Crossing, crossing, &survey->crossings)
        judge_crossing(survey, crossing);
    if (survey->functions.is_short || survey->loops.is_short || survey->crossings.is_short ||
        survey->tables.is_short)
        survey->refusal = FT_REFUSED_NO_MEMORY;
}

static void marks_deinit(Marks *marks) {
    if (marks->bits)
        system_unmap(marks->bits, marks->size / 8 + 1);
}

void survey_deinit(Survey *survey) {
    list_free(&survey->functions);
    list_free(&survey->loops);
    list_free(&survey->crossings);
    list_free(&survey->tables);
    marks_deinit(&survey->reached);
    marks_deinit(&survey->named);
}
