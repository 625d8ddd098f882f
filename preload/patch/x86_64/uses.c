/* Any four bytes of code that lead to an import are a candidate. Only the functions that hold one
 * are decoded, to see whether an instruction ends there. */
#include "patch/uses.h"

#include "patch/x86_64/flow.h"
#include "patch/x86_64/shape.h"
#include "patch/x86_64/survey.h"

enum { WORD = 8, DISTANCE = 4 };

/* From an address to its import. Slots and the entries of a PLT are aligned to a word. */
typedef struct {
    uintptr_t begin, size;
    Import **imports;
} Index;

static uintptr_t key_of(const Import *import, bool by_entry) {
    return by_entry ? import->public_entry : import->slot;
}

static bool index_init(Index *index, const List *imports, bool by_entry) {
    uintptr_t low = UINTPTR_MAX, high = 0;
    LIST_EACH (const Import, import, imports) {
        uintptr_t key = key_of(import, by_entry);
        low = key && key < low ? key : low;
        high = key > high ? key : high;
    }
    *index = (Index){0};
    if (!high)
        return true;
    Import **table = system_allocate(high + WORD - low);
    if (!table)
        return false;
    *index = (Index){low, high + WORD - low, table};
    LIST_EACH (Import, import, imports)
        if (key_of(import, by_entry))
            table[(key_of(import, by_entry) - low) / WORD] = import;
    return true;
}

static void index_deinit(Index *index) {
    if (index->imports)
        system_unmap(index->imports, index->size);
}

ALWAYS_INLINE Import *index_find(Index index, uintptr_t address) {
    uintptr_t offset = address - index.begin;
    return UNLIKELY(offset < index.size) && offset % WORD == 0 ? index.imports[offset / WORD]
                                                               : NULL;
}

typedef struct {
    List *uses;
    const Image *image;
    EhFunction function; /* the latest that was decoded */
    uintptr_t next;      /* instruction in it */
    Flows flows;
} Finder;

/* Where the instruction that ends at `end` starts, or 0. A PLT may have no unwind entry, and nor
 * may assembly: there it has to look like a call or a jump. */
static uintptr_t find_instruction(Finder *finder, uintptr_t end, bool is_direct) {
    EhFunction *function = &finder->function;
    if (end - 1 - function->start >= function->size) {
        if (!eh_frame_find(&finder->image->unwind, end - 1, function))
            *function = (EhFunction){0};
        EhCursor code = image_bytes_at(finder->image, function->start, PF_R | PF_X);
        function->size = function->size <= code.end - code.at ? function->size : 0;
        finder->next = function->start;
    }
    if (!function->size) {
        const uint8_t *before = (const uint8_t *)end - DISTANCE;
        if (is_direct)
            return before[-1] == 0xe8 || before[-1] == 0xe9 ? (uintptr_t)(before - 1) : 0;
        bool is_transfer = before[-2] == 0xff && (before[-1] == 0x15 || before[-1] == 0x25);
        return is_transfer ? (uintptr_t)(before - 2) : 0;
    }
    uintptr_t start = 0;
    for (size_t length; finder->next < end; finder->next += length ? length : 1) {
        start = finder->next;
        shape_find(start, function->start + function->size, &length);
    }
    return finder->next == end ? start : 0;
}

static void consider_slot(Finder *finder, uintptr_t end, Import *import) {
    uintptr_t at = find_instruction(finder, end, false);
    Shape shape = at ? shape_at(at, end) : (Shape){0};
    if (shape.base != BASE_RIP || shape.displacement_offset + DISTANCE != shape.length)
        return;
    if (shape.flow == FLOW_INDIRECT_CALL || shape.flow == FLOW_INDIRECT_JUMP) {
        if (!import->public_entry)
            LIST_ADD(finder->uses, Use, end, import, USE_THROUGH_SLOT);
    } else if (flow_is_only_called(&finder->flows, finder->image, &finder->function, at,
                                   import->takes_three)) {
        LIST_ADD(finder->uses, Use, end, import, USE_LOAD);
    } else {
        import->escapes = true;
    }
}

static void consider_entry(Finder *finder, uintptr_t end, Import *import) {
    uintptr_t at = find_instruction(finder, end, true);
    Shape shape = at ? shape_at(at, end) : (Shape){0};
    if ((shape.flow == FLOW_CALL || shape.flow == FLOW_JUMP || shape.flow == FLOW_BRANCH) &&
        shape.immediate_size == DISTANCE)
        LIST_ADD(finder->uses, Use, end, import, USE_DIRECT);
}

static void search(Finder *finder, uintptr_t begin, uintptr_t last, Index slots, Index entries) {
    enum { SHORTEST_OPCODE = 2 };
    for (uintptr_t end = begin + SHORTEST_OPCODE + DISTANCE; end <= last; end++) {
        uintptr_t target = end + (uintptr_t)shape_read_signed(end - DISTANCE, DISTANCE);
        Import *import;
        if ((import = index_find(slots, target)))
            consider_slot(finder, end, import);
        else if ((import = index_find(entries, target)))
            consider_entry(finder, end, import);
    }
}

bool uses_find(List *uses, const Image *image, const List *imports) {
    Finder finder = {.uses = uses, .image = image};
    Index slots = {0}, entries = {0};
    bool has_room = index_init(&slots, imports, false) && index_init(&entries, imports, true);
    IMAGE_EACH_HEADER (segment, image, PT_LOAD) {
        uintptr_t begin = image->bias + segment->p_vaddr;
        if (has_room && segment->p_flags & PF_X && segment->p_flags & PF_R)
            search(&finder, begin, begin + segment->p_filesz, slots, entries);
    }
    flows_free(&finder.flows);
    index_deinit(&slots);
    index_deinit(&entries);
    return has_room && !uses->is_short;
}

/* A function that ends in a jump hands its return address on, so follow that. */
static FtTiming judge(const Image *image, uintptr_t function, int jumps_left) {
    enum { MOST_JUMPS = 4 };
    Survey survey;
    survey_init(&survey, image, &function, 1);
    unsigned facts = survey.functions.count ? ((Function *)survey.functions.items)->facts : 0;
    uintptr_t targets[MOST_JUMPS];
    size_t count = 0;
    LIST_EACH (const Crossing, crossing, &survey.crossings)
        if (crossing->may_be_tail_call && jumps_left && count < MOST_JUMPS)
            targets[count++] = crossing->target;
    survey_deinit(&survey);

    FtTiming timing = facts & FACT_READS_RETURN ? FT_UNTIMED_READS_RETURN
                      : facts & FACT_CONVENTION ? FT_UNTIMED_CONVENTION
                                                : FT_TIMED;
    for (size_t i = 0; i < count && timing == FT_TIMED; i++)
        timing = judge(image, targets[i], jumps_left - 1);
    return timing;
}

FtTiming uses_judge_callee(const Image *image, uintptr_t function) {
    return judge(image, function, 1);
}
