#include "cli/gate.h"

#include "base/error.h"
#include "calls/function_match.h"
#include "cli/console.h"
#include "output/diff/diff.h"
#include "output/exports/exports.h"
#include "sources/merge.h"
#include "sources/sources.h"

static char *budget_path, *threshold, *negligible, *calls_increase;

const GOptionEntry gate_options[] = {
    {"threshold", 0, 0, G_OPTION_ARG_STRING, &threshold,
     "Slowdown to tolerate, or none (default 5%)", "PERCENT"},
    {"floor", 0, 0, G_OPTION_ARG_STRING, &negligible,
     "Share of all time to tolerate (default 0.5%)", "PERCENT"},
    {"max-calls-increase", 0, 0, G_OPTION_ARG_STRING, &calls_increase,
     "Fail if a function's calls grow by more", "PERCENT"},
    {"budget", 0, 0, G_OPTION_ARG_FILENAME, &budget_path,
     "Thresholds, limits and ignores by function", "FILE"},
    G_OPTION_ENTRY_NULL,
};

typedef void (*ComparisonWriter)(const Output *output, const Comparison *comparison);

static ComparisonWriter writer_for(const Writer *export) {
    if (export == &html_export)
        return html_write_comparison;
    if (export == &svg_export)
        return svg_write_comparison;
    return export ? NULL : diff_write;
}

static bool apply_option(Budget *budget, const char *name, const char *value, GError **error) {
    if (!value || budget_set_default(budget, name, value, error))
        return true;
    g_prefix_error(error, "--%s: ", name);
    return false;
}

static bool check_invocation(const Invocation *invocation, const char *operands, GError **error) {
    unsigned count = g_strv_length(invocation->operands);
    if (count != SIDES)
        return fail(error, "expected two operands, not %u: %s", count, operands);
    if (!writer_for(invocation->export))
        return fail(error, "a comparison exports as html or svg, not as %s",
                    invocation->export->name);
    return true;
}

Budget *gate_prepare(const Invocation *invocation, const char *operands, GError **error) {
    g_autoptr(Budget) budget = budget_new();
    bool ready = check_invocation(invocation, operands, error) &&
                 (!budget_path || budget_load(budget, budget_path, error)) &&
                 apply_option(budget, "threshold", threshold, error) &&
                 apply_option(budget, "floor", negligible, error) &&
                 apply_option(budget, "max-calls-increase", calls_increase, error);
    return ready ? g_steal_pointer(&budget) : NULL;
}

/* What --hide names may have been added or removed, and so be missing from this run. */
static Profile *select_run(Sources *sources, Selection selection, GError **error) {
    Profile *profile = sources_profile(sources, &selection, selection.hide ? NULL : error);
    if (profile || !selection.hide)
        return profile;
    g_autoptr(Profile) whole = sources_profile(sources, &(Selection){0}, error);
    if (!whole)
        return NULL;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **pattern = selection.hide; *pattern; pattern++) {
        g_autoptr(GPtrArray) found = profile_find_functions(whole, *pattern, NULL);
        if (found)
            g_strv_builder_add(builder, *pattern);
    }
    g_auto(GStrv) present = g_strv_builder_end(builder);
    selection.hide = *present ? present : NULL;
    return sources_profile(sources, &selection, error);
}

bool gate_check_hidden(const Invocation *invocation, Symbols *symbols, GError **error) {
    for (char **pattern = invocation->selection.hide; pattern && *pattern; pattern++) {
        g_autoptr(GPtrArray) found =
            functions_matching(symbols_functions(symbols), *pattern, error);
        if (!found)
            return false;
    }
    return true;
}

bool gate_add_run(const Invocation *invocation, Symbols *symbols, const char *const *paths,
                  ProgressFunc progress, DigestSet *set, GError **error) {
    if (!destination_spare_inputs(invocation->output.path, paths, error))
        return false;
    g_autoptr(Sources) sources = sources_open(paths, symbols, progress, error);
    g_autoptr(Profile) profile = sources ? select_run(sources, invocation->selection, error) : NULL;
    if (!profile)
        return false;
    symbols_shorten_names(symbols);
    symbols_locate_functions(symbols); /* their files tell a library's from the program's own */
    digest_set_add(set, profile);
    merge_modules(set->tree, profile);
    return true;
}

int gate_give_up(const Invocation *invocation, const GError *cause) {
    Format format = invocation->output.format;
    if (invocation->export || (format != FORMAT_JUNIT && format != FORMAT_MARKDOWN))
        return EXIT_ERROR;
    Output output;
    g_autoptr(Destination) destination =
        destination_open(&invocation->output, false, &output, NULL);
    if (destination) {
        diff_write_failure(&output, cause->message);
        destination_commit(destination, NULL);
    }
    return EXIT_ERROR;
}

int gate_conclude(const Invocation *invocation, const Comparison *comparison, GError **error) {
    Output output;
    g_autoptr(Destination) destination =
        destination_open(&invocation->output, false, &output, error);
    if (!destination)
        return EXIT_ERROR;
    writer_for(invocation->export)(&output, comparison);
    if (!destination_commit(destination, error))
        return EXIT_ERROR;
    console_warnings(comparison->warnings);
    if (comparison->verdict == VERDICT_INCONCLUSIVE)
        return EXIT_INCONCLUSIVE;
    return comparison->verdict == VERDICT_REGRESSION ? EXIT_FINDING : EXIT_FINE;
}
