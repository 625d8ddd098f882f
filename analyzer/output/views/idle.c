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

/* By the CPU clocks, and only where no context switches say better. */
static double hidden_sleep_ns(const Report *report) {
    const GPtrArray *threads = report->profile->threads;
    double ns = 0;
    for (guint i = 0; i < threads->len; i++) {
        const ThreadInfo *thread = threads->pdata[i];
        if (thread->blocked_ns < 0)
            ns += (double)MAX(thread->total_ns - thread_most_cpu_ns(thread) - thread->waited_ns, 0);
    }
    return ns;
}

void view_idle_lines(const Report *report) {
    enum { LEAST_NS = 100000000, LEAST_PERCENT = 25 };
    const Output *output = &report->output;
    double sleep_ns = hidden_sleep_ns(report);
    if (sleep_ns >= LEAST_NS &&
        sleep_ns * 100 >= (double)view_whole_ns(report->profile) * LEAST_PERCENT)
        text_paragraph(output, STYLE_PLAIN,
                       "At least %s of that is waiting. To see where, record with --switches.",
                       format_duration((int64_t)sleep_ns).text);
    g_autofree char *idle = view_idle_text(report);
    if (idle)
        text_paragraph(output, STYLE_PLAIN, "%s", idle);
}
