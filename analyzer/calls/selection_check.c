#include "calls/selection_check.h"

#include "base/error.h"
#include "base/units.h"
#include "calls/excerpt.h"
#include "calls/thread_times.h"

static bool has_timeline(const GPtrArray *threads) {
    for (guint i = 0; i < threads->len; i++)
        if (((const Thread *)threads->pdata[i])->stream->kind != STREAM_EVENTS)
            return false;
    return true;
}

static bool fail_without_timeline(GError **error, const char *consequence) {
    return fail(error,
                "this trace was recorded in summary mode, which keeps sums and no timeline, so %s. "
                "Record again with --mode trace (FTRACE_MODE=trace) or --mode ring.",
                consequence);
}

bool check_selection(const Run *run, const GPtrArray *threads, const Selection *selection,
                     GError **error) {
    if ((selection->from_ns || selection->to_ns) && !has_timeline(threads))
        return fail_without_timeline(error, "--from and --to cannot apply");
    if (selection->call.thread_key && !has_timeline(threads))
        return fail_without_timeline(error, "--call cannot apply");
    if (selection->call.thread_key && !selection->thread_key &&
        !(threads->len && window_find_call(&(Window){.call = selection->call}, threads->pdata[0])))
        return fail(
            error,
            "--call names no call of this trace. Take it from --slowest, on the same files.");
    if (selection->from_ns > run->info.duration_ns)
        return fail(error, "--from %s is after the end of the run, which lasted %s.",
                    format_duration(selection->from_ns).text,
                    format_duration(run->info.duration_ns).text);
    for (guint i = 0; selection->cpu_clock && i < threads->len; i++) {
        const Thread *thread = threads->pdata[i];
        const Process *process = thread->process;
        if (!thread_has_switches(thread) && !process->has_switches &&
            !process->address_sampling.source)
            return fail(error, "this trace cannot tell running from waiting, as --clock cpu needs. "
                               "Record again with --switches (FTRACE_SWITCHES=1).");
    }
    return true;
}

bool check_timeline(const GPtrArray *threads, GError **error) {
    return has_timeline(threads) || fail_without_timeline(error, "single calls are not known");
}
