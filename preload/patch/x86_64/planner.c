/* Decides, from a survey, how each function is patched or why it is left alone. */
#include "patch/machine.h"
#include "patch/x86_64/shape.h"
#include "patch/x86_64/survey.h"

/* In place of a reason to leave a function alone. */
#define PATCHABLE FT_LEFT_ALONE_COUNT

typedef struct {
    Plan *plan;
    const Survey *survey;
    Function *function;
    const Loop *loops; /* the function's own */
    size_t loop_count;
} Planner;

static uint32_t offset_of(const Planner *planner, uintptr_t address) {
    return (uint32_t)(address - planner->survey->image->begin);
}

/* The first address from `begin` on that something leads to, or `end`. */
static uintptr_t first_target(const Survey *survey, uintptr_t begin, uintptr_t end) {
    while (begin < end && !survey_is_target(survey, begin))
        begin++;
    return begin;
}

static FtPatchLeft judge_facts(const Survey *survey, const Function *function) {
    if (survey_is_part(survey, function))
        return FT_LEFT_ALONE_NO_ENTRY;
    /* Whoever takes the address after a system call wants to know if a signal came before it. */
    if (function->facts & FACT_CONVENTION ||
        (function->after_syscall &&
         marks_have(&survey->named, function->start + function->after_syscall)))
        return FT_LEFT_ALONE_CONVENTION;
    return PATCHABLE;
}

/* Finds the instructions that a jump of `size` bytes would displace. */
static FtPatchLeft cover(const Planner *planner, size_t size, PlanEntry *entry) {
    const Function *function = planner->function;
    uintptr_t site = function->start + function->skipped, jump_end = site + size, at = site;
    Shape shape = {0};
    while (at < jump_end && at < function->end && !shape_is_last(shape)) {
        if (shape_is_call(shape))
            return FT_LEFT_ALONE_BRANCH_TARGET; /* it would return into the jump */
        shape = shape_at(at, function->end);
        if (!shape.length)
            return FT_LEFT_ALONE_UNDECODABLE;
        if (shape.flow == FLOW_BREAKPOINT)
            return FT_LEFT_ALONE_BREAKPOINT;
        at += shape.length;
    }
    if (function->facts & FACT_UNDECODABLE)
        return FT_LEFT_ALONE_UNDECODABLE;
    /* Code after a jump or a return is reached somehow, even if the survey has not seen how. */
    if (at < jump_end && (!shape_is_last(shape) || scan_padding(at, function->next) < jump_end))
        return at < function->end ? FT_LEFT_ALONE_BRANCH_TARGET : FT_LEFT_ALONE_TOO_SHORT;
    if (first_target(planner->survey, site + 1, jump_end) < jump_end)
        return FT_LEFT_ALONE_BRANCH_TARGET;

    entry->moved = (uint8_t)(at - site);
    uint8_t trial[TRAMPOLINE_SIZE];
    Move move = {function->start, function->skipped, entry->moved, site, &function->start};
    return machine_write_trampoline(trial, &move) ? PATCHABLE : FT_LEFT_ALONE_UNMOVABLE;
}

/* Takes room from the padding after `owner`, for a short jump that ends at `from`. 0 if none. */
static uintptr_t take_padding(const Survey *survey, Function *owner, uintptr_t from) {

    uintptr_t island = owner->padding, end = island + LONG_JUMP_SIZE;
    if (end > owner->padding_end || (intptr_t)(island - from) != (int8_t)(island - from) ||
        first_target(survey, owner->end, end) < end)
        return 0;
    owner->padding = end;
    return island;
}

static uint32_t take_island(const Planner *planner, uintptr_t from) {
    const List *functions = &planner->survey->functions;
    Function *first = functions->items, *owner = planner->function;
    while (owner > first && owner[-1].padding_end - INT8_MIN > from)
        owner--;
    for (; owner < first + functions->count && owner->end <= from + INT8_MAX; owner++) {
        /* A short function that is still to come may need its padding itself. */
        if (owner > planner->function &&
            owner->start + owner->skipped + LONG_JUMP_SIZE > owner->end)
            continue;
        uintptr_t island = take_padding(planner->survey, owner, from);
        if (island)
            return offset_of(planner, island);
    }
    return 0;
}

static void reserve(Function *function, uintptr_t end) {
    if (function->padding < end)
        function->padding = end;
}

static FtPatchLeft place_jump(const Planner *planner, PlanEntry *entry) {
    Function *function = planner->function;
    uintptr_t site = function->start + function->skipped;
    FtPatchLeft left = cover(planner, LONG_JUMP_SIZE, entry);
    if (left == PATCHABLE) {
        reserve(function, site + LONG_JUMP_SIZE);
        return PATCHABLE;
    }
    if (left == FT_LEFT_ALONE_BREAKPOINT || cover(planner, SHORT_JUMP_SIZE, entry) != PATCHABLE)
        return left;
    reserve(function, site + SHORT_JUMP_SIZE);
    entry->island = take_island(planner, site + SHORT_JUMP_SIZE);
    return entry->island ? PATCHABLE : left;
}

/* Returns whether every loop now passes the trampoline's head by. */
static bool plan_loops(const Planner *planner, PlanEntry *entry) {
    const Function *function = planner->function;
    bool has_all = !(function->facts & FACT_FOREIGN_LOOP);
    for (const Loop *loop = planner->loops; loop < planner->loops + planner->loop_count; loop++) {
        if (loop->end <= function->start + entry->skipped + entry->moved)
            continue;
        uint32_t island = loop->is_short ? take_island(planner, loop->end) : 0;
        if ((loop->is_short && !island) || entry->loop_count == UINT8_MAX) {
            has_all = false;
            continue;
        }
        LIST_ADD(&planner->plan->loops, PlanLoop, offset_of(planner, loop->end), island);
        entry->loop_count++;
    }
    return has_all;
}

static FtPatchLeft plan_function(const Planner *planner) {
    const Function *function = planner->function;
    PlanEntry entry = {.function = offset_of(planner, function->start),
                       .skipped = function->skipped,
                       .reads_return = function->facts & FACT_READS_RETURN};
    FtPatchLeft left = judge_facts(planner->survey, function);
    if (left == PATCHABLE)
        left = place_jump(planner, &entry);
    if (left != PATCHABLE)
        return left;
    /* The head writes to the red zone, where a loop may carry values. */
    entry.may_loop = !plan_loops(planner, &entry);
    if (entry.may_loop && function->facts & FACT_USES_RED_ZONE) {
        planner->plan->loops.count -= entry.loop_count;
        return FT_LEFT_ALONE_BRANCH_TARGET;
    }
    PlanEntry *added = list_extend(&planner->plan->entries, 1, sizeof entry);
    if (added)
        *added = entry;
    return PATCHABLE;
}

static FtPatchRefusal plan_surveyed(Plan *plan, Survey *survey) {
    Planner planner = {.plan = plan, .survey = survey, .loops = survey->loops.items};
    size_t loops_left = survey->loops.count;
    LIST_EACH (Function, function, &survey->functions) {

        planner.function = function;
        planner.loops += planner.loop_count;
        loops_left -= planner.loop_count;
        planner.loop_count = 0;
        while (planner.loop_count < loops_left &&
               planner.loops[planner.loop_count].end <= function->end)
            planner.loop_count++;
        FtPatchLeft left = plan_function(&planner);
        if (left != PATCHABLE)
            plan->left[left]++;
    }
    plan->left[FT_LEFT_ALONE_NO_UNWIND_ENTRY] = survey->unlisted_count;
    return plan->entries.is_short || plan->loops.is_short ? FT_REFUSED_NO_MEMORY : FT_ACCEPTED;
}

FtPatchRefusal plan_functions(Plan *plan, const Image *image, const uintptr_t *functions,
                              size_t count) {
    Survey survey;
    survey_init(&survey, image, functions, count);
    FtPatchRefusal refusal = survey.refusal ? survey.refusal : plan_surveyed(plan, &survey);
    survey_deinit(&survey);
    return refusal;
}

FtPatchRefusal plan_module(Plan *plan, const Image *image) {
    return plan_functions(plan, image, NULL, 0);
}

void plan_rest(void) {
    shapes_forget();
}
