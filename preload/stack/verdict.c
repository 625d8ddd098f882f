#include "stack/verdict.h"

#include "base/fork_wiped.h"
#include "base/settings.h"
#include "record/frames.h"
#include "record/ids.h"
#include "record/pause.h"
#include "record/sink.h"
#include "record/upcalls.h"
#include "stack/budget.h"
#include "stack/schedule.h"
#include "stack/site_cache.h"
#include "values/targets.h"

/* A scope is all that the filters need to know of a frame's ancestors. */
enum { SCOPE_IN_FOCUS = 1, SCOPE_LEVEL = 2 };

/* Whether the filters keep a call; moves `scope` from its caller's to its own. */
static bool is_kept(Facts facts, uint32_t *scope) {
    bool in_focus = !settings.focus.count || facts.is_focused || (*scope & SCOPE_IN_FOCUS);
    bool too_deep = settings.max_depth && *scope / SCOPE_LEVEL >= settings.max_depth;
    if (!facts.id || !in_focus || too_deep || facts.is_excluded)
        return false;
    *scope |= settings.focus.count ? SCOPE_IN_FOCUS : 0;
    *scope += settings.max_depth ? SCOPE_LEVEL : 0;
    return true;
}

static Facts facts_of(Thread *thread, const Frame *frame) {
    switch (frame->traits.kind) {
    case FRAME_REGION: /* by name, since a forked child numbers its labels anew */
        return ids_of_label(ids_label(thread, frame->region->name));
    case FRAME_SWITCH:
        return (Facts){.bits = 0};
    default:
        return ids_of_function(thread, frame);
    }
}

/* Before the first call is left out. Logging the pause makes a fast path that this has interrupted
 * start again, in the new variant. */
static void begin_filtering(Thread *thread) {
    uint64_t since = pause_begin();
    if (variant_logs_every_call(fork_wiped.variant)) { /* unless a handler has forked meanwhile */
        fork_wiped.variant = VARIANT_FILTERED;
        upcalls.calibrate();
    }
    pause_end(thread, since);
}

void verdict_resolve(Thread *thread, Frame *frame, bool remember) {
    verdict_begin(thread, frame);
    uint64_t salt = site_cache_salt();
    frame->verdict = thread->probe_verdict;
    if (!frame->verdict.bits) {
        Facts facts = facts_of(thread, frame);
        if (facts.starts_recording && schedule_start_here(thread))
            salt = site_cache_salt();
        facts.is_excluded |= targets_meet(thread, frame, facts.id);
        facts.is_excluded |=
            budget_refuses(thread, frame, facts) || site_cache_salt_is_paused(salt);
        uint32_t scope = sink->scope_of(frames_top(thread)->verdict);
        uint32_t function_id = is_kept(facts, &scope) ? facts.id : 0;
        frame->traits.is_timed = facts.is_timed && function_id;
        remember &= !frame->traits.is_timed;
        /* If a lost call were remembered, the next would go uncounted. */
        remember &= sink->decide(thread, function_id, scope, &frame->verdict);
    }
    if (variant_logs_every_call(fork_wiped.variant) && !sink->keeps(frame->verdict) &&
        frame->traits.kind != FRAME_SWITCH)
        begin_filtering(thread);
    if (remember)
        site_cache_add(thread, salt, frame);
    if (frame->traits.is_timed)
        frame->entered_at = clock_ticks();
}
