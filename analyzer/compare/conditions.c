#include "compare/conditions.h"

#include <math.h>

#include "base/units.h"
#include "compare/estimate.h"
#include "sources/merge.h"

#define NOTABLE_HOOK_SHARE 0.5
#define SAME_HOST_ALLOWANCE 0.15
#define OTHER_HOST_ALLOWANCE 0.5

/* The sum over threads, unless many of them were idle: then the CPU time or the elapsed time. */
static double work_of(const Digest *run) {
    double sum_ns = (double)(run->total_ns - run->preempted_ns + run->hooks_ns);
    if (run->cpu_ns <= 0)
        return sum_ns;
    double cpu_ns = (double)run->cpu_ns;
    double cpu_granted = cpu_ns / (cpu_ns + (double)run->preempted_ns);
    return MIN(sum_ns, MAX(cpu_ns, (double)run->info.duration_ns * cpu_granted));
}

static double call_cost_of(const Digest *run) {
    return run->hooks_ns ? run->info.call_cost_ns : 0;
}

static double hook_share_of(const Digest *run) {
    return (double)run->hooks_ns / MAX(work_of(run), 1);
}

static double off_cpu_time_of(const Digest *run) {
    int64_t wall_ns = MAX(run->total_ns, run->info.measured_ns);
    return run->cpu_ns < 0 ? INFINITY : (double)MAX(0, wall_ns - run->cpu_ns);
}

static double median_of(const DigestSet *set, double (*quantity)(const Digest *)) {
    g_autofree double *values = g_new(double, set->runs->len);
    for (guint i = 0; i < set->runs->len; i++)
        values[i] = quantity(digest_set_at(set, i));
    return series_median((Series){values, set->runs->len});
}

static void refuse_times(Conditions *conditions, const GPtrArray *warnings) {
    conditions->times_comparable = false;
    if (!conditions->refusal)
        conditions->refusal = g_intern_string(warnings->pdata[warnings->len - 1]);
}

void conditions_refuse(Conditions *conditions, const GPtrArray *warnings) {
    refuse_times(conditions, warnings);
    conditions->calls_comparable = false;
}

static void check_completeness(Conditions *conditions, Side side, const DigestSet *set,
                               GPtrArray *warnings) {
    uint64_t lost = 0;
    bool damaged = false, ring = false, empty = false;
    for (guint i = 0; i < set->runs->len; i++) {
        const Digest *run = digest_set_at(set, i);
        lost += run->info.lost_events;
        damaged |= run->info.damaged;
        ring |= run->info.mode == FT_MODE_RING;
        empty |= run->functions->len == 0;
    }
    const char *name = side_name(side);
    if (lost)
        warnings_add(warnings,
                     "The %s lost %s events, so it cannot be judged. Record it again with a larger "
                     "FTRACE_MAX_SIZE, more disk space, or FTRACE_MODE=summary.",
                     name, format_count(lost).text);
    if (damaged)
        warnings_add(warnings, "A trace of the %s is damaged, so it cannot be judged.", name);
    if (ring)
        warnings_add(warnings,
                     "The %s was recorded in ring mode, which keeps only the end of a run, so it "
                     "cannot be judged. Record it in trace or summary mode.",
                     name);
    if (empty)
        warnings_add(warnings, "A run of the %s has no calls, so it cannot be judged.", name);
    if (lost || damaged || ring || empty)
        conditions_refuse(conditions, warnings);
}

static void check_settings(Conditions *conditions, const Digest *first, const Digest *run,
                           GPtrArray *warnings) {
    const RunInfo *one = &first->info, *other = &run->info;
    if (strcmp(one->filters, other->filters) != 0) {
        warnings_add(warnings,
                     "The runs have different filters (%s; %s), so they cannot be judged. Record "
                     "them with the same settings.",
                     *one->filters ? one->filters : "none",
                     *other->filters ? other->filters : "none");
        conditions_refuse(conditions, warnings);
    }
    if (one->traced_by != other->traced_by) {
        warnings_add(warnings,
                     "One run is %s and another %s, so they cannot be judged: hooks see inlined "
                     "functions, and patches do not. Build and record both in the same way.",
                     run_traced_by_name(one->traced_by), run_traced_by_name(other->traced_by));
        conditions_refuse(conditions, warnings);
    } else if (one->traced_by != TRACED_BY_HOOKS && strcmp(one->patch, other->patch) != 0) {
        warnings_add(warnings,
                     "The runs have different values of FTRACE_PATCH (%s; %s). The time of a "
                     "module that only one has patched goes to its callers in the other.",
                     one->patch, other->patch);
    }
    if (!one->libcall_modules != !other->libcall_modules) {
        warnings_add(warnings,
                     "Only one run has library calls, so they cannot be judged: in the other, that "
                     "time is the callers' own. Record both with --libcalls, or neither.");
        conditions_refuse(conditions, warnings);
    }
    if (one->mode != other->mode) {
        warnings_add(warnings,
                     "The runs have different modes (%s and %s), so their times cannot be judged. "
                     "Record them with the same FTRACE_MODE.",
                     run_mode_name(one->mode), run_mode_name(other->mode));
        refuse_times(conditions, warnings);
    }
    if (!one->sample_source != !other->sample_source) {
        warnings_add(warnings, "Only some runs were recorded with FTRACE_SAMPLE, so their times "
                               "cannot be judged. Record them with the same settings.");
        refuse_times(conditions, warnings);
    }
}

static double resolution_of(const RunInfo *run) {
    double summary_ns = run->time_source == FT_SOURCE_EVERY_CALL ? 0 : (double)run->time_period_ns;
    return MAX(summary_ns, run->sample_hz > 0 ? 1e9 / run->sample_hz : 0);
}

static bool are_same_runs(DigestSet *const sets[SIDES]) {
    if (sets[BASE]->runs->len != sets[HEAD]->runs->len)
        return false;
    for (guint i = 0; i < sets[BASE]->runs->len; i++) {
        const Digest *base = digest_set_at(sets[BASE], i), *head = digest_set_at(sets[HEAD], i);
        if (base->info.start_realtime_ns != head->info.start_realtime_ns ||
            base->total_ns != head->total_ns)
            return false;
    }
    return true;
}

static void allow_for_machine(Conditions *conditions, DigestSet *const sets[SIDES],
                              GPtrArray *warnings) {
    if (conditions->same_runs) {
        warnings_add(warnings, "The base and the head are the same recording.");
        return;
    }
    if (conditions->paired)
        return;
    const char *base = digest_set_at(sets[BASE], 0)->host,
               *head = digest_set_at(sets[HEAD], 0)->host;
    bool same_host = strcmp(base, head) == 0;
    conditions->machine_allowance = same_host ? SAME_HOST_ALLOWANCE : OTHER_HOST_ALLOWANCE;
    if (!same_host)
        warnings_add(warnings,
                     "The base ran on %s and the head on %s: a change that all functions share "
                     "may be the machine's.",
                     base, head);
}

static void repeat_warnings(Side side, const DigestSet *set, GPtrArray *warnings) {
    for (guint i = 0; i < set->tree->warnings->len; i++)
        warnings_add(warnings, "In the %s: %s", side_name(side),
                     (const char *)set->tree->warnings->pdata[i]);
}

Conditions conditions_of(DigestSet *const sets[SIDES], GPtrArray *warnings) {
    Conditions conditions = {.paired = digest_sets_alternate(sets),
                             .same_runs = are_same_runs(sets),
                             .knows_waiting = true,
                             .times_comparable = true,
                             .calls_comparable = true,
                             .call_cost_ns = median_of(sets[BASE], call_cost_of),
                             .work_ns = median_of(sets[BASE], work_of)};
    for (Side side = BASE; side < SIDES; side++) {
        const DigestSet *set = sets[side];
        check_completeness(&conditions, side, set, warnings);
        conditions.off_cpu_ns[side] = median_of(set, off_cpu_time_of);
        for (guint i = 0; i < set->runs->len; i++) {
            const Digest *run = digest_set_at(set, i);
            check_settings(&conditions, digest_set_at(sets[BASE], 0), run, warnings);
            conditions.knows_waiting &= run->knows_waiting;
            conditions.threaded |= run->threads > 1;
            conditions.resolution_ns = MAX(conditions.resolution_ns, resolution_of(&run->info));
        }
        repeat_warnings(side, set, warnings);
        if (set->census)
            repeat_warnings(side, set->census, warnings);
    }
    if (conditions.knows_waiting)
        conditions.off_cpu_ns[BASE] = conditions.off_cpu_ns[HEAD] = 0;
    double hook_share = median_of(sets[BASE], hook_share_of);
    if (hook_share > NOTABLE_HOOK_SHARE)
        warnings_add(
            warnings,
            "Recording calls took %.0f%% of the measured time, and the limits widen with that. "
            "For a finer gate, leave out the functions that --suggest lists.",
            100 * MIN(hook_share, 1));
    if (digest_set_at(sets[HEAD], 0)->info.call_cost_ns > 0 &&
        digest_set_at(sets[HEAD], 0)->info.traced_by != TRACED_BY_PATCHES)
        warnings_add(warnings, "Hooks change how a program is optimised, so this comparison cannot "
                               "see lost inlining or vectorisation. --compare --patch on the "
                               "ordinary builds can.");
    allow_for_machine(&conditions, sets, warnings);
    warnings_drop_repeats(warnings);
    return conditions;
}
