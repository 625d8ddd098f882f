#include "stack/schedule.h"

#include "base/clock.h"
#include "base/fork_wiped.h"
#include "base/lock.h"
#include "base/settings.h"
#include "kernel/tick.h"
#include "record/pause.h"
#include "stack/site_cache.h"
#include "store/control.h"
#include "store/records.h"

Schedule schedule = {.clock = &schedule.clock_seen};

/* A forked child carries on where its parent was. The lock guards these. */
static enum { AWAITS_DELAY, AWAITS_FUNCTION, AWAITS_END, AWAITS_NOTHING } phase;
static uint64_t due_ns; /* 0 until the run's start is known */

bool schedule_needs_watching(void) {
    return settings.delay_ns || settings.duration_ns;
}

static void set_paused(bool paused, uint32_t command) {
    site_cache_pause(paused, command);
    schedule.lets_pass = paused && phase != AWAITS_FUNCTION && !schedule.is_over &&
                         fork_wiped.stage == STAGE_RECORDING;
}

static void watch_clock(void) {
    static const uint32_t never_seen = 1; /* without a tick, every call reads the clock */
    bool awaits_time = phase == AWAITS_DELAY || phase == AWAITS_END;
    const volatile uint32_t *tick = awaits_time ? tick_word() : NULL;
    schedule.clock = tick ? tick : awaits_time ? &never_seen : &schedule.clock_seen;
    schedule.clock_seen = tick ? *tick : 0;
}

static void start_recording(uint64_t now_ns) {
    phase = settings.duration_ns ? AWAITS_END : AWAITS_NOTHING;
    due_ns = now_ns + settings.duration_ns;
}

static void follow_clock(void) {
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (phase == AWAITS_DELAY && now_ns >= due_ns) {
        if (settings.start_at.count)
            phase = AWAITS_FUNCTION;
        else
            start_recording(due_ns);
        set_paused(phase == AWAITS_FUNCTION || settings.start_paused, site_cache.command);
    }
    if (phase == AWAITS_END && now_ns >= due_ns) {
        phase = AWAITS_NOTHING;
        schedule.is_over = true;
        set_paused(true, site_cache.command);
        fork_wiped.variant = VARIANT_NONE;
    }
    watch_clock();
}

/* The latest word wins, whether it came from the program or from outside. */
static void follow_command(void) {
    uint32_t command = control_word();
    if (command == site_cache.command)
        return;
    bool is_command = command >= FT_CONTROL_STEP && !schedule.is_over;
    bool paused = is_command ? command & FT_CONTROL_PAUSED : site_cache_is_paused();
    if (is_command && !paused && phase < AWAITS_END)
        start_recording(clock_ns(CLOCK_MONOTONIC));
    set_paused(paused, command);
    if (is_command && (paused || command >= 2 * FT_CONTROL_STEP))
        RECORD_NOTE_ONCE("recording was paused for a part of the run: calls that began then are "
                         "missing, and their time counts as their callers'");
}

void schedule_prepare(void) {
    phase = AWAITS_DELAY;
    due_ns = 0;
    schedule.is_over = false;
    set_paused(settings.start_paused || settings.delay_ns || settings.start_at.count, 0);
}

void schedule_begin(void) {
    if (!due_ns)
        due_ns = clock_origin_ns() + settings.delay_ns;
    if (phase == AWAITS_DELAY && !settings.delay_ns && !settings.start_at.count)
        start_recording(due_ns);
    set_paused(site_cache_is_paused(), site_cache.command);
    follow_command();
    follow_clock();
}

void schedule_catch_up(Thread *thread) {
    if (control_word() == site_cache.command && !schedule_wants_the_time())
        return;
    uint64_t since = pause_begin();
    lock_acquire();
    follow_command();
    follow_clock();
    lock_release();
    pause_end(thread, since);
}

void schedule_set_paused(bool paused) {
    section_begin();
    lock_acquire();
    if (fork_wiped.stage == STAGE_RECORDING)
        follow_command();
    set_paused(paused || schedule.is_over, site_cache.command);
    lock_release();
    section_end();
}

bool schedule_start_here(Thread *thread) {
    if (phase != AWAITS_FUNCTION)
        return false;
    uint64_t since = pause_begin();
    lock_acquire();
    if (phase == AWAITS_FUNCTION) {
        start_recording(clock_ns(CLOCK_MONOTONIC));
        set_paused(false, site_cache.command);
        watch_clock();
    }
    lock_release();
    pause_end(thread, since);
    return true;
}
