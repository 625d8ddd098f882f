#include "output/diff/phrases.h"

#include <math.h>

#include "output/views/view.h"

enum { LARGEST_USEFUL_RATIO = 10 };

static double measured_ns(const Change *change) {
    return (double)(change->charged_ns[HEAD] - change->charged_ns[BASE]);
}

/* A percentage misleads where the correction is about as large as the time itself. */
static bool suits_percentages(const Change *change) {
    double base_ns = (double)change->charged_ns[BASE], estimate_ns = change->change_ns.estimate;
    return change->presence == IN_BOTH && !change->mostly_hooks &&
           fabs(estimate_ns - measured_ns(change)) < base_ns / 2 &&
           fmax(fabs(estimate_ns), measured_ns(change)) < LARGEST_USEFUL_RATIO * base_ns;
}

static Figure size_of(const Change *change, double ns) {
    return suits_percentages(change) ? format_percent(fabs(ns), (double)change->charged_ns[BASE])
                                     : format_duration(llround(fabs(ns)));
}

static Figure difference_of(const Change *change, double ns) {
    Figure figure = {""};
    g_snprintf(figure.text, sizeof figure.text, "%c%s", ns < 0 ? '-' : '+',
               size_of(change, ns).text);
    return figure;
}

Figure phrase_measured(const Change *change) {
    return difference_of(change, measured_ns(change));
}

char *phrase_corrected(const Change *change) {
    const Interval *interval = &change->change_ns;
    Figure estimate = difference_of(change, interval->estimate);
    if (!isfinite(interval->high))
        return g_strdup(estimate.text);
    return g_strdup_printf("%s ±%s", estimate.text,
                           size_of(change, fmax(interval->high - interval->estimate,
                                                interval->estimate - interval->low))
                               .text);
}

Figure phrase_limit(const Change *change) {
    bool applies = isfinite(change->limit_ns) && change->presence == IN_BOTH;
    return applies ? difference_of(change, change->limit_ns) : (Figure){"none"};
}

char *phrase_path(const Output *output, const Comparison *comparison, const Change *change) {
    const Profile *head = comparison->profiles[HEAD];
    bool for_programs = output->format == FORMAT_JSON || output->format == FORMAT_CSV;
    uint32_t depth = profile_node(head, change->grown_node)->depth;
    g_autofree const Function **frames = g_new0(const Function *, depth);
    const Node *node = profile_node(head, change->grown_node);
    for (uint32_t i = depth; i > 0; i--, node = profile_node(head, node->parent))
        frames[i - 1] = node->function;

    static const Output unabridged = {.full_names = true, .pruning.all = true};
    return view_stack_text(for_programs ? &unabridged : output, frames, depth);
}

static void append_reason(GString *text, const Change *change) {
    if (change->explained)
        g_string_append_printf(text, "%s; ", change->reason);
    else if (change->verdict == VERDICT_REGRESSION && change->presence == IN_BOTH)
        g_string_append_printf(text, "time grew beyond its limit of %s; ",
                               phrase_limit(change).text);
    else if (change_is_probable_growth(change))
        g_string_append(text, "probably slower, but not certain enough for an alarm; ");
}

static bool takes_in_callees(const Change *change) {
    const double NOTABLE = 1.01;
    return (double)change->charged_ns[BASE] > NOTABLE * (double)change->ns[BASE] ||
           (double)change->charged_ns[HEAD] > NOTABLE * (double)change->ns[HEAD];
}

static void append_figures(GString *text, const Change *change) {
    if (change->calls[BASE] != change->calls[HEAD] && !change->calls_are_partial)
        g_string_append_printf(text, "%s to %s calls, ", format_count(change->calls[BASE]).text,
                               format_count(change->calls[HEAD]).text);
    Figure measured = phrase_measured(change);
    g_autofree char *corrected = phrase_corrected(change);
    g_string_append_printf(text, "%s to %s", format_duration(change->charged_ns[BASE]).text,
                           format_duration(change->charged_ns[HEAD]).text);
    if (takes_in_callees(change))
        g_string_append(text, " with the callees that it answers for");
    if (change->mostly_hooks) {
        g_string_append_printf(text, ", too brief a call to time well (corrected %s)", corrected);
        return;
    }
    g_string_append_printf(text, ", %s", measured.text);
    if (strcmp(corrected, measured.text) != 0)
        g_string_append_printf(text, " (corrected %s)", corrected);
}

char *phrase_change(const Change *change) {
    GString *text = g_string_new("");
    append_reason(text, change);
    Side side = change->presence == ADDED ? HEAD : BASE;
    if (change->presence == IN_BOTH)
        append_figures(text, change);
    else
        g_string_append_printf(text, "%s, %s", side == HEAD ? "added" : "removed",
                               format_duration(change->charged_ns[side]).text);
    return g_string_free(g_string_append_c(text, '.'), FALSE);
}

static unsigned count_verdicts(const Comparison *comparison, Verdict verdict) {
    unsigned count = 0;
    for (guint i = 1; i <= comparison->changes->len; i++) {
        const Change *change = comparison_row(comparison, i);
        count += change->verdict == verdict && !change->is_minor;
    }
    return count;
}

/* "the whole program and 2 functions": whatever has the comparison's verdict. */
static char *phrase_subjects(const Comparison *comparison) {
    unsigned count = count_verdicts(comparison, comparison->verdict);
    bool with_total = comparison->total.verdict == comparison->verdict;
    if (!count)
        return g_strdup("the " WHOLE_PROGRAM);
    return g_strdup_printf("%s%s function%s", with_total ? "the " WHOLE_PROGRAM " and " : "",
                           format_count(count).text, count == 1 ? "" : "s");
}

char *phrase_verdict(const Comparison *comparison) {
    g_autofree char *subjects = phrase_subjects(comparison);
    switch (comparison->verdict) {
    case VERDICT_REGRESSION:
        return g_strdup_printf("Regression in %s.", subjects);
    case VERDICT_IMPROVEMENT:
        return g_strdup_printf("Improvement in %s, and no regression.", subjects);
    case VERDICT_INCONCLUSIVE:
        if (comparison->refusal)
            return g_strdup_printf("Inconclusive. %s", comparison->refusal);
        return g_strdup_printf("Inconclusive for %s.", subjects);
    default:
        return g_strdup(comparison_minor_doubts(comparison, &(double){0})
                            ? "Pass: nothing was seen to grow beyond its limit."
                            : "Pass: nothing grew beyond its limit.");
    }
}

static void append_remedy(GString *text, const Comparison *comparison) {
    if (comparison->refusal)
        return;
    if (comparison->runs[BASE] == 1 && comparison->runs[HEAD] == 1)
        g_string_append(text, " One run a side cannot tell a change in time from noise.");
    if (comparison->runs_needed)
        g_string_append_printf(text, " About %s runs a side would settle it.",
                               format_count(comparison->runs_needed).text);
    else if (comparison->paired)
        g_string_append(text, " The change lies so near its limit that more runs would hardly "
                              "settle it.");
    if (comparison->machine_allowance > 0)
        g_string_append_printf(text,
                               " Without repeated runs in turn, as --compare makes them, a change "
                               "of up to %g%% may be the machine's.",
                               100 * comparison->machine_allowance);
}

static void append_ruled_out(GString *text, const Comparison *comparison) {
    const Change *total = &comparison->total;
    double whole_ns = (double)total->charged_ns[BASE], ruled_out_ns = 0;
    if (isfinite(total->change_ns.high) && isfinite(total->limit_ns))
        g_string_append_printf(text, " A slowdown of the whole by more than %s is ruled out.",
                               size_of(total, fmax(total->change_ns.high, 0)).text);
    unsigned doubts = comparison_minor_doubts(comparison, &ruled_out_ns);
    if (doubts)
        g_string_append_printf(text,
                               " Noise leaves %s in doubt; there, a growth by more than %s "
                               "(%s of the whole) is ruled out.",
                               view_amount(doubts, "function", NULL).text,
                               format_duration(llround(ruled_out_ns)).text,
                               format_percent(ruled_out_ns, whole_ns).text);
}

static void append_count(GString *text, const Counted *counted) {
    if (counted->refusal) {
        g_string_append_printf(text, " No count of %s: %s.", counted->event, counted->refusal);
    } else if (counted->runs) {
        double base = counted->least[BASE], growth = counted->least[HEAD] - base;
        g_string_append_printf(text, " Untraced, %s went from %s to %s, %c%s.", counted->event,
                               format_count(llround(base)).text,
                               format_count(llround(counted->least[HEAD])).text,
                               growth < 0 ? '-' : '+', format_percent(fabs(growth), base).text);
    }
}

char *phrase_method(const Comparison *comparison) {
    GString *text = g_string_new("");
    const unsigned *runs = comparison->runs;
    if (runs[BASE] == runs[HEAD])
        g_string_printf(text, "%u run%s a side%s", runs[BASE], runs[BASE] == 1 ? "" : "s",
                        comparison->paired ? ", in turn" : "");
    else
        g_string_printf(text, "%u base and %u head runs", runs[BASE], runs[HEAD]);
    g_string_append_printf(text, "; self times%s%s; ",
                           comparison->samples_busiest ? " (sampled in the busiest functions)" : "",
                           comparison->without_preemption ? " less pre-emption" : "");
    if (isinf(comparison->threshold))
        g_string_append(text, "no threshold.");
    else
        g_string_append_printf(text, "threshold %g%%.", 100 * comparison->threshold);
    if (comparison->verdict == VERDICT_INCONCLUSIVE)
        append_remedy(text, comparison);
    else if (comparison->verdict != VERDICT_REGRESSION)
        append_ruled_out(text, comparison);
    append_count(text, &comparison->counted);
    return g_string_free(text, FALSE);
}
