#include "entry/calibrate.h"

#include "base/clock.h"
#include "base/settings.h"
#include "record/log.h"
#include "stack/sites.h"
#include "stack/stack.h"
#include "store/records.h"

enum { ROUNDS = 9, CALLS_PER_ROUND = 128, CALLEE_PERCENT = 40 };

void __cyg_profile_func_enter(void *function, void *call_site);
void __cyg_profile_func_exit(void *function, void *call_site);

static FtCostRecord cost;

/* The hooks write to these in place of the real thread's. */
static struct {
    Thread thread;
    FtNode node;
    uint64_t current;
} stand_in;

/* An empty function, as the compiler instruments it. Its section tells --check that these calls are
 * not the program's. */
static __attribute__((noinline, section("ftrace_hooks"))) void probe(void) {
    __cyg_profile_func_enter((void *)probe, __builtin_return_address(0));
    __cyg_profile_func_exit((void *)probe, __builtin_return_address(0));
    __asm__ volatile("");
}

static uint64_t time_round(Block *block) {
    if (!in_summary_mode())
        log_use_scratch(&stand_in.thread, block);
    active_thread = &stand_in.thread;
    uint64_t start = clock_ticks();
    for (int i = 0; i < CALLS_PER_ROUND; i++)
        probe();
    uint64_t elapsed = clock_ticks() - start;
    active_thread = NULL;
    return elapsed;
}

static void measure(void) {
    bool summary = in_summary_mode();
    Thread *thread = &stand_in.thread;
    thread->watch = &thread->seen;
    thread->current = &stand_in.current;
    thread->probe_value = summary ? (uintptr_t)&stand_in.node | VALUE_COUNTED : 1;
    static Block *block;
    block = block ? block : block_scratch(BLOCK_SMALL);
    if (!block || !stack_reset(thread, CALLER_STACK_POINTER(), thread->probe_value))
        return;
    log_init(thread);

    uint64_t fastest = UINT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t elapsed = time_round(block);
        fastest = elapsed < fastest ? elapsed : fastest;
    }
    /* The enter hook does its lookup before it reads the clock, so the caller bears a
     * little more. */
    uint64_t whole = fastest * FT_COST_SCALE / CALLS_PER_ROUND;
    cost.callee = (uint32_t)(whole * CALLEE_PERCENT / 100);
    cost.caller = (uint32_t)(whole - cost.callee);
}

void calibrate(void) {
    if (task_is_crowded()) /* another task's hooks would find the stand-in */
        return;
    lock_acquire();
    measure();
    calibration_describe();
    lock_release();
}

void calibration_describe(void) {
    if (cost.callee)
        RECORD(FT_RECORD_COST, cost, NULL);
}
