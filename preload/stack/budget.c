#include "stack/budget.h"

#include "base/clock.h"
#include "base/lock.h"
#include "base/settings.h"
#include "names/modules.h"
#include "record/libcalls.h"
#include "record/patching.h"
#include "record/pause.h"
#include "stack/site_cache.h"
#include "store/records.h"
#include "values/targets.h"

enum {
    CALLS_PER_REVIEW = 512,
    FIRST_WINDOW = 1536,
    LONGEST_WINDOW = 1 << 20,
    FEWEST_DROPPED_CALLS = 12, /* in a window; fewer say too little about a function */
    FIRST_SAVINGS_NS = 250000,
    MOST_SAVINGS_NS = 4000000,
    /* Among a program's own code, and with its share of packing, a call costs more than in
       calibration. */
    COST_PERCENT = 300,
    CALLS_PERCENT = 50, /* of the budget; sampling takes up to the rest */
    AIM_PERCENT = 60,   /* of that, for what is left after dropping */
};

typedef struct {
    uintptr_t function; /* 0 if it must not be dropped */
    uintptr_t code;     /* that an indirect function has chosen, once it is dropped */
    uint32_t unloads;   /* when that address was right */
    uint8_t kind;       /* FrameKind */
    bool is_dropped;
} Subject;

uint32_t *budget_calls;

static Subject *subjects, *inherited;
static uint32_t subject_count, inherited_count, call_cost;
static Table dropped_ids; /* by address */

static struct {
    int64_t savings_ns;
    uint64_t wanted_calls, calls, program_ns; /* of the window */
} account;

void budget_begin(void) {
    if (!settings.overhead_ppm)
        return;
    if (inherited)
        system_unmap(inherited, BUDGET_FUNCTIONS * sizeof *subjects);
    inherited = subjects;
    inherited_count = subject_count;
    subject_count = 0;
    account = (typeof(account)){.savings_ns = FIRST_SAVINGS_NS, .wanted_calls = FIRST_WINDOW};
    subjects =
        table_begin(&dropped_ids) ? system_allocate(BUDGET_FUNCTIONS * sizeof *subjects) : NULL;
    if (subjects && !budget_calls)
        budget_calls = system_allocate(BUDGET_FUNCTIONS * sizeof *budget_calls);
    if (!subjects || !budget_calls) {
        budget_calls = NULL;
        RECORD_NOTE_ONCE(
            "there was no memory to keep to FTRACE_OVERHEAD, so every call was traced");
    }
}

void budget_set_cost(uint32_t cost) {
    call_cost = cost;
}

uint32_t budget_dropped_id(uintptr_t function) {
    uint32_t id = budget_calls ? (uint32_t)table_find(&dropped_ids, table_key(function, 0)) : 0;
    return id && (subjects[id].function == function || subjects[id].code == function) ? id : 0;
}

/* ---- Dropping; with the lock held ---- */

static void warn_if_jump_stays(uintptr_t function) {
    PatchSite site;
    if (patcher->find_site(function, &site) &&
        memcmp((const void *)site.address, site.original, site.size) != 0)
        records_note_for_good(STRINGS(
            "some dropped functions start where their jump cannot safely be taken off. It makes "
            "each of their calls a few ns slower, beyond FTRACE_OVERHEAD, and their times or their "
            "callers' include that. Building with -falign-functions=16 avoids it."));
}

/* False if its calls will still come to the recorder. */
static bool take_patch_off(Thread *thread, uint32_t id) {
    Subject *subject = &subjects[id];
    if (subject->unloads != modules_unloads)
        return false;
    pause_add_to_table(thread, &dropped_ids, table_key(subject->function, 0), id);
    if ((subject->code = libcalls_chosen_code(subject->function)))
        pause_add_to_table(thread, &dropped_ids, table_key(subject->code, 0), id);
    if (subject->kind != FRAME_PATCHED || !patcher->restore(subject->function))
        return false;
    warn_if_jump_stays(subject->function);
    return true;
}

/* Follows the last take_patch_off() of a series. */
static void finish_taking_off(void) {
    if (patcher)
        patcher->finish_restoring();
}

static bool drop(Thread *thread, uint32_t id) {
    subjects[id].is_dropped = true;
    FtDroppedRecord record = {.function = id};
    RECORD(FT_RECORD_DROPPED, record, NULL);
    return take_patch_off(thread, id);
}

static bool may_drop(uint32_t id) {
    return subjects[id].function && !subjects[id].is_dropped;
}

/* What the window would hold without the functions that have `least` calls or more. */
static uint64_t calls_left_below(uint32_t least) {
    uint64_t left = 0;
    for (uint32_t id = 0; id < subject_count; id++)
        left += budget_calls[id] < least && may_drop(id) ? budget_calls[id] : 0;
    return left;
}

/* Returns whether the rest fit. Those that must not be dropped do not count against the others. */
static bool drop_until(Thread *thread, uint64_t allowed_calls) {
    uint32_t least = FEWEST_DROPPED_CALLS;
    bool can_fit = calls_left_below(least) <= allowed_calls;
    for (uint32_t step = 2 * LONGEST_WINDOW; can_fit && step > 0; step /= 2)
        if (step <= account.calls && calls_left_below(least + step) <= allowed_calls)
            least += step;
    bool are_all_off = true;
    for (uint32_t id = 0; id < subject_count; id++)
        if (budget_calls[id] >= least && may_drop(id))
            are_all_off &= drop(thread, id);
    finish_taking_off();
    if (!are_all_off)
        site_cache_forget();
    return can_fit;
}

/* ---- The account; with the lock held ---- */

static uint64_t cost_in_ns(uint64_t calls) {
    enum { SPAN_NS = 1024 };
    uint64_t ticks_in_span = clock_ticks_in(clock_rate(clock_sync()), SPAN_NS);
    return calls * call_cost * COST_PERCENT / 100 * SPAN_NS / FT_COST_SCALE / (ticks_in_span + 1);
}

static uint64_t earned_in(uint64_t program_ns) {
    return program_ns / 1000 * settings.overhead_ppm / 1000 * CALLS_PERCENT / 100;
}

static void begin_window(void) {
    memset(budget_calls, 0, subject_count * sizeof *budget_calls);
    account.calls = account.program_ns = 0;
}

static void end_window(Thread *thread) {
    uint64_t allowed = account.calls * earned_in(account.program_ns) * AIM_PERCENT / 100 /
                       (cost_in_ns(account.calls) + 1);
    /* Calls that are spread thinly over many functions take a longer look. */
    if (!drop_until(thread, allowed) && account.wanted_calls < LONGEST_WINDOW)
        account.wanted_calls *= 2;
    account.savings_ns = FIRST_SAVINGS_NS / 8;
    begin_window();
}

static void settle(Thread *thread, uint64_t calls, uint64_t elapsed_ns) {
    uint64_t cost_ns = cost_in_ns(calls),
             program_ns = elapsed_ns > cost_ns ? elapsed_ns - cost_ns : 0;
    account.savings_ns += (int64_t)earned_in(program_ns) - (int64_t)cost_ns;
    if (account.savings_ns > MOST_SAVINGS_NS)
        account.savings_ns = MOST_SAVINGS_NS;
    account.calls += calls;
    account.program_ns += program_ns;
    if (account.savings_ns >= 0 && earned_in(program_ns) >= cost_ns)
        begin_window();
    else if (account.savings_ns < 0 && account.calls >= account.wanted_calls)
        end_window(thread);
}

void budget_review(Thread *thread) {
    uint64_t since = pause_begin();
    uint64_t calls = (uint64_t)(CALLS_PER_REVIEW - (int64_t)thread->review_countdown);
    uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    lock_acquire();
    if (thread->reviewed_cpu_ns)
        settle(thread, calls, cpu_ns - thread->reviewed_cpu_ns);
    lock_release();
    thread->review_countdown = CALLS_PER_REVIEW;
    thread->reviewed_cpu_ns = cpu_ns;
    pause_end(thread, since);
}

/* ---- Functions as they are met ---- */

static Subject *note_subject(const Frame *frame, Facts facts) {
    bool is_asked_for = facts.is_focused || facts.starts_recording || facts.is_timed ||
                        targets_find(frame->function);
    Subject *subject = &subjects[facts.id];
    subject->function = is_asked_for || frame->traits.kind == FRAME_REGION ? 0 : frame->function;
    subject->unloads = modules_unloads;
    subject->kind = frame->traits.kind;
    for (uint32_t count = subject_count; count <= facts.id;)
        if (__atomic_compare_exchange_n(&subject_count, &count, facts.id + 1, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            break;
    return subject;
}

bool budget_refuses(Thread *thread, const Frame *frame, Facts facts) {
    if (!budget_calls || !facts.id || facts.id >= BUDGET_FUNCTIONS)
        return false;
    bool has_moved = subjects[facts.id].unloads != modules_unloads;
    const Subject *subject = note_subject(frame, facts);
    if (subject->is_dropped && has_moved) { /* its module may have been loaded and patched anew */
        uint64_t since = pause_begin();
        lock_acquire();
        take_patch_off(thread, facts.id);
        finish_taking_off();
        lock_release();
        pause_end(thread, since);
    }
    return subject->is_dropped;
}

void budget_inherit(Thread *thread) {
    lock_acquire();
    for (uint32_t id = 0; budget_calls && id < inherited_count; id++) {
        const Subject *old = &inherited[id];
        Frame frame = {.function = old->function, .site = old->function, .traits.kind = old->kind};
        Facts facts = old->is_dropped ? ids_of_function(thread, &frame) : (Facts){.bits = 0};
        if (facts.id && facts.id < BUDGET_FUNCTIONS && !note_subject(&frame, facts)->is_dropped)
            drop(thread, facts.id);
    }
    if (inherited_count)
        finish_taking_off();
    inherited_count = 0;
    lock_release();
}
