#include "entry/calibrate.h"

#include "base/fork_wiped.h"
#include "base/lock.h"
#include "entry/hooks.h"
#include "life/process.h"
#include "record/log.h"
#include "stack/budget.h"
#include "stack/schedule.h"
#include "stack/stack.h"
#include "store/records.h"

enum { ROUNDS = 9, CALLS_PER_ROUND = 128, CALLEE_PERCENT = 40 };

/* Empty functions, as the compiler instruments them. The site cache must tell them apart. */
#define DEFINE_HOOKED_PROBE(name)                                                                  \
    static __attribute__((noinline)) IN_HOOK_SECTION void name(void) {                             \
        __cyg_profile_func_enter((void *)(name), __builtin_return_address(0));                     \
        __cyg_profile_func_exit((void *)(name), __builtin_return_address(0));                      \
        __asm__ volatile("");                                                                      \
    }
DEFINE_HOOKED_PROBE(hooked_probe)
DEFINE_HOOKED_PROBE(dropped_probe)

static struct {
    void (*probe)(void);
    FtCostRecord cost;
} entries[FT_ENTRY_COUNT] = {
    [FT_ENTRY_HOOKED] = {.probe = hooked_probe},
    [FT_ENTRY_HOOKED_DROPPED] = {.probe = dropped_probe},
};

void calibrate_add_probe(FtEntry entry, void (*probe)(void)) {
    entries[entry].probe = probe;
}

/* The recorder writes to these in place of the real thread's. */
static struct {
    Thread thread;
    FtNode node;
    uint64_t current;
    Block *block;
} stand_in;

static bool prepare_stand_in(bool is_dropped) {
    Thread *thread = &stand_in.thread;
    thread_watch_nothing(thread);
    thread->current = &stand_in.current;
    thread->tally_countdown = thread->review_countdown = INT32_MAX;
    stand_in.node.code = BUDGET_NO_FUNCTION;
    if (variant_is_tree(fork_wiped.variant))
        thread->probe_verdict.tree = tree_verdict(&stand_in.node, !is_dropped);
    else
        thread->probe_verdict.log =
            (LogVerdict){.function_id = is_dropped ? 0 : BUDGET_NO_FUNCTION, .scope = 1};
    stand_in.block = stand_in.block ? stand_in.block : block_scratch(BLOCK_SMALL);
    if (!stand_in.block || !stack_reset(thread, CALLER_STACK_POINTER()))
        return false;
    stack_set_bottom(thread, thread->probe_verdict);
    log_init(thread);
    return true;
}

CALLS_FOR_THE_PROGRAM static OPAQUE uint64_t time_round(void (*probe)(void)) {
    log_use_scratch(&stand_in.thread, stand_in.block);
    active_thread = &stand_in.thread;
    uint64_t start = clock_ticks();
    for (int i = 0; i < CALLS_PER_ROUND; i++)
        probe();
    uint64_t elapsed = clock_ticks() - start;
    active_thread = NULL;
    return elapsed;
}

static void measure(FtEntry entry) {
    bool is_dropped = entry == FT_ENTRY_HOOKED_DROPPED || entry == FT_ENTRY_PATCHED_DROPPED;
    if ((is_dropped && variant_logs_every_call(fork_wiped.variant)) || !entries[entry].probe ||
        !prepare_stand_in(is_dropped))
        return;
    uint64_t fastest = UINT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t elapsed = time_round(entries[entry].probe);
        fastest = elapsed < fastest ? elapsed : fastest;
    }
    /* The lookup comes before the clock is read, so the caller bears a little more. */
    uint64_t whole = fastest * FT_COST_SCALE / CALLS_PER_ROUND;
    uint32_t callee = is_dropped ? 0 : (uint32_t)(whole * CALLEE_PERCENT / 100);
    entries[entry].cost = (FtCostRecord){callee, (uint32_t)(whole - callee)};
}

static void describe(FtEntry entry) {
    FtEntryCostRecord record = {.entry = entry, .cost = entries[entry].cost};
    if (record.cost.caller && entry == FT_ENTRY_HOOKED)
        RECORD(FT_RECORD_COST, record.cost, NULL);
    else if (record.cost.caller)
        RECORD(FT_RECORD_ENTRY_COST, record, NULL);
}

void calibrate(void) {
    static uint32_t last_generation;
    lock_acquire();
    bool is_new_child = last_generation && last_generation != process_generation;
    last_generation = process_generation;
    bool lets_pass = schedule.lets_pass;
    schedule.lets_pass = false;
    for (FtEntry entry = 0; entry < FT_ENTRY_COUNT; entry++) {
        /* Another task's calls would find the stand-in. */
        if (!is_new_child && !task_is_crowded())
            measure(entry);
        describe(entry);
    }
    schedule.lets_pass = lets_pass;
    FtCostRecord cost =
        entries[entries[FT_ENTRY_PATCHED].probe ? FT_ENTRY_PATCHED : FT_ENTRY_HOOKED].cost;
    budget_set_cost(cost.caller + cost.callee);
    lock_release();
}
