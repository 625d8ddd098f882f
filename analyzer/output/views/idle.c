/* What a report says of time in which nothing ran. */
#include "base/units.h"
#include "calls/idleness.h"
#include "output/views/view.h"

char *view_idle_text(const Report *report) {
    enum { LONGEST_NAME = 32 };
    const Profile *idle = report->profile->idle;
    if (!idle)
        return NULL;
    GString *text = g_string_new("Set aside ");
    g_string_append_printf(text, "%s: %s",
                           view_amount(view_thread_count(idle), "idle thread", NULL).text,
                           format_duration(view_whole_ns(idle)).text);
    const FunctionCost *most = (const FunctionCost *)idle->functions->data;
    if (idle->functions->len && most->self_ns > view_whole_ns(idle) / 2) {
        g_autofree char *safe = text_safe(text_function_name(&report->output, most->function));
        g_autofree char *name = text_fit_name(safe, LONGEST_NAME);
        g_string_append_printf(text, ", mostly in %s", name);
    }
    g_string_append_printf(text, ". --all includes %s.",
                           view_thread_count(idle) == 1 ? "it" : "them");
    return g_string_free(text, FALSE);
}

const char *view_cpu_clock_advice(const Profile *profile) {
    return view_knows_waits(profile) || profile->run.sample_source
               ? "Report with --clock cpu"
               : "Record with --switches and report with --clock cpu";
}

/* A server's loop leads the table with its sleep, and the hot spot is far below. */
static void write_sleep(const Report *report) {
    enum { LEAST_NS = 100000000, LEAST_PERCENT = 25 };
    const Profile *profile = report->profile;
    double ns = 0;
    bool is_exact = true;
    for (guint i = 0; i < profile->threads->len && !report->selection->cpu_clock; i++) {
        const ThreadInfo *thread = profile->threads->pdata[i];
        int64_t unclocked_ns = thread->total_ns - thread_most_cpu_ns(thread) - thread->waited_ns;
        /* A thread's waiting also counts outside its frames, where it is in no row. */
        ns += (double)CLAMP(MAX(thread->blocked_ns, unclocked_ns), 0, thread->total_ns);
        is_exact &= thread->blocked_ns >= MAX(unclocked_ns, 0);
    }
    if (ns < LEAST_NS || ns * 100 < (double)view_whole_ns(profile) * LEAST_PERCENT)
        return;
    const char *bound = is_exact ? "" : "At least ";
    if (view_contention_ns(report) && !selection_has_window(report->selection))
        text_paragraph(&report->output, STYLE_PLAIN,
                       "%s%s of that is other waiting, which --clock cpu leaves out too.", bound,
                       format_duration((int64_t)ns).text);
    else
        text_paragraph(&report->output, STYLE_PLAIN, "%s%s of that is waiting. %s to see the work.",
                       bound, format_duration((int64_t)ns).text, view_cpu_clock_advice(profile));
}

void view_idle_lines(const Report *report) {
    const Output *output = &report->output;
    /* Other views rank no functions, or were asked about one. */
    if (report->selection->without_idle || (output->pruning.with_idle && !report->argument))
        write_sleep(report);
    g_autofree char *idle = view_idle_text(report);
    if (idle)
        text_paragraph(output, STYLE_PLAIN, "%s", idle);
}
