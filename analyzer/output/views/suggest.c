/* Says how to record less, and still see where the time goes. */
#include "base/units.h"
#include "output/views/gcc_flags.h"
#include "output/views/view.h"
#include "profile/edges.h"
#include "symbols/lines.h"

enum { READABLE_EXCLUDED = 6, READABLE_KEPT = 5, READABLE_FLAG_BYTES = 200 };

#define CLANG_FLAG "-finstrument-functions-after-inlining"
#define PATCH_COMMAND "ftrace-analyze --run --patch -- ./ordinary-build"

static gboolean exclude_list_option;

static const GOptionEntry options[] = {
    {"exclude-list", 0, 0, G_OPTION_ARG_NONE, &exclude_list_option,
     "--suggest: print only the FTRACE_EXCLUDE file", NULL},
    G_OPTION_ENTRY_NULL,
};

typedef struct {
    const Report *report;
    const Exclusions *exclusions;
    const GPtrArray *patterns;
    bool knows_inlining;
    uint64_t inlined_calls;
} Advice;

static GPtrArray *exclude_patterns(const Exclusions *exclusions) {
    GPtrArray *patterns = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < exclusions->excluded->len; i++) {
        const Choice *choice = exclusions->excluded->pdata[i];
        g_autofree char *pattern = exclusion_pattern(choice->cost->function);
        if (!g_hash_table_contains(seen, pattern)) {
            g_hash_table_add(seen, pattern);
            g_ptr_array_add(patterns, g_steal_pointer(&pattern));
        }
    }
    return patterns;
}

static bool has_hooks(const Advice *advice) {
    return advice->report->profile->run.traced_by != TRACED_BY_PATCHES;
}

/* A trace does not say which calls were inlined. This counts those whose caller has an inlined copy
 * of the callee, but for a recursion, of which only some levels are. */
static void count_inlined_calls(Advice *advice) {
    const Report *report = advice->report;
    advice->knows_inlining = true;
    if (!has_hooks(advice))
        return;
    g_autoptr(GArray) edges = profile_edges(report->profile);
    uint64_t unknown_calls = 0;
    for (guint i = 0; i < edges->len; i++) {
        const Edge *edge = &g_array_index(edges, Edge, i);
        if (!edge->calls || !edge->caller || edge->caller == edge->callee)
            continue;
        Inlining inlining = lines_inlining(edge->caller, edge->callee);
        advice->inlined_calls += inlining == INLINED ? edge->calls : 0;
        unknown_calls += inlining == INLINING_UNKNOWN ? edge->calls : 0;
    }
    advice->knows_inlining = unknown_calls <= advice->exclusions->all_calls / 2;
}

static bool is_mostly_inlined(const Advice *advice) {
    return advice->inlined_calls >= FEWEST_EXCLUDED_CALLS &&
           advice->inlined_calls > advice->exclusions->all_calls / 2;
}

static int64_t saving_ns(const Advice *advice, uint64_t calls) {
    return (int64_t)MIN((double)calls * advice->report->profile->run.call_cost_ns,
                        (double)(INT64_MAX / 2));
}

static Figure share_of_events(const Advice *advice, uint64_t calls) {
    return format_percent((double)calls, (double)advice->exclusions->all_calls);
}

/* Of a function that is kept, the time is what it will show once the others are excluded. */
static void write_functions(const Advice *advice, Json *json, bool kept) {
    const Column columns[] = {
        {"calls", "calls", 0, 0},   {NULL, "events%", 0, 0},
        {NULL, "time%", 0, 0},      {"saving_ns", kept ? NULL : "saving", 0, 2},
        {NULL, "total/call", 0, 1}, {"name", "function", COLUMN_ELASTIC, 0},
        {.key = "symbol"},          {.key = "file"},
        {.key = "time_ns"},
    };
    const Output *output = &advice->report->output;
    const Exclusions *exclusions = advice->exclusions;
    const GPtrArray *choices = kept ? exclusions->kept : exclusions->excluded;
    size_t shown =
        MIN(choices->len, output_row_limit(output, kept ? READABLE_KEPT : READABLE_EXCLUDED));
    Table *table =
        table_begin(output, json, kept ? "kept" : "functions", columns, G_N_ELEMENTS(columns));
    for (size_t i = 0; i < shown; i++) {
        const Choice *choice = choices->pdata[i];
        const FunctionCost *cost = choice->cost;
        int64_t ns = kept ? choice->held_ns : choice->own_ns;
        table_count(table, cost->calls);
        table_percent(table, (double)cost->calls, (double)exclusions->all_calls);
        view_share_cell(table, ns, exclusions->running_ns);
        table_duration(table, saving_ns(advice, cost->calls));
        table_duration(table, (int64_t)(cost->total_ns / cost->calls));
        table_function(table, cost->function);
        table_text(table, cost->function->symbol);
        table_text(table, cost->function->file);
        table_duration(table, ns);
    }
    table_end(table);
    if (shown < choices->len)
        view_note(output, "Hid %zu more. See them with --all.", choices->len - shown);
}

/* These lines are for pasting, so they are never cut or wrapped. */
static void write_lines(const Output *output, const char *indent, const GPtrArray *lines) {
    for (guint i = 0; i < lines->len; i++)
        fprintf(output->stream, "%s%s\n", indent, (const char *)lines->pdata[i]);
}

/* ---- Text ---- */

static void offer_patching(const Advice *advice) {
    const Output *output = &advice->report->output;
    if (is_mostly_inlined(advice))
        text_paragraph(output, STYLE_BOLD,
                       "Inlined functions make about %s of the events. Trace a build without "
                       "hooks instead:",
                       share_of_events(advice, advice->inlined_calls).text);
    else if (!advice->knows_inlining &&
             advice->exclusions->excluded_calls > advice->exclusions->all_calls / 2)
        text_paragraph(output, STYLE_BOLD,
                       "If the small functions are inlined (-g would tell), trace a build without "
                       "hooks instead:");
    else
        return;
    fputs("  " PATCH_COMMAND "\n\n", output->stream);
}

static void write_compiler_flags(const Advice *advice) {
    const Output *output = &advice->report->output;
    uint64_t covered = 0;
    g_autoptr(GPtrArray) flags = gcc_flags(
        advice->exclusions, output->pruning.all ? SIZE_MAX : READABLE_FLAG_BYTES, &covered);
    uint64_t coverable = 0;
    g_ptr_array_unref(gcc_flags(advice->exclusions, SIZE_MAX, &coverable));
    if (flags->len > 0) {
        g_autofree char *more =
            g_strdup_printf(" (%s with --all)", share_of_events(advice, coverable).text);
        text_paragraph(output, STYLE_BOLD,
                       "With gcc, to remove at least %s of the events%s, hooks and all:",
                       share_of_events(advice, covered).text, coverable > covered ? more : "");
        write_lines(output, "  ", flags);
    }
    text_paragraph(
        output, STYLE_BOLD,
        "With clang, in place of -finstrument-functions, to leave out all that is inlined:");
    fputs("  " CLANG_FLAG "\n", output->stream);
}

static void write_ways_to_exclude(const Advice *advice) {
    const Output *output = &advice->report->output;
    text_paragraph(
        output, STYLE_BOLD,
        "Without rebuilding: add --exclude-list -o exclude.txt to this command, then set");
    fputs("  FTRACE_EXCLUDE=@exclude.txt\n", output->stream);
    if (has_hooks(advice))
        write_compiler_flags(advice);
    if (output->pruning.all) {
        view_blank_line(output);
        text_line(output, STYLE_BOLD, "exclude.txt holds:");
        write_lines(output, "", advice->patterns);
    }
}

static void write_text(const Advice *advice) {
    const Output *output = &advice->report->output;
    const Exclusions *exclusions = advice->exclusions;
    offer_patching(advice);
    if (exclusions->excluded->len) {
        text_paragraph(
            output, STYLE_PLAIN,
            "Excluding %s removes %s of the events, and up to %s of overhead. Callers then take "
            "over %s of the running time.",
            view_amount(exclusions->excluded->len, "small function", NULL).text,
            share_of_events(advice, exclusions->excluded_calls).text,
            format_duration(saving_ns(advice, exclusions->excluded_calls)).text,
            format_percent((double)exclusions->excluded_ns, (double)exclusions->running_ns).text);
        write_functions(advice, NULL, false);
    } else {
        text_paragraph(output, STYLE_PLAIN,
                       "Nothing is worth excluding: no small function has %s calls%s.",
                       format_count(FEWEST_EXCLUDED_CALLS).text,
                       exclusions->kept->len ? " and little of the time" : "");
    }
    if (exclusions->kept->len) {
        view_blank_line(output);
        text_paragraph(output, STYLE_PLAIN, "Keep these: they are small, but the time goes there.");
        write_functions(advice, NULL, true);
    }
    if (exclusions->excluded->len) {
        view_blank_line(output);
        write_ways_to_exclude(advice);
    }
    if (exclusions->kept->len && exclusions->excluded_calls < exclusions->all_calls / 2 &&
        advice->report->profile->run.mode != FT_MODE_SUMMARY) {
        view_blank_line(output);
        view_note(output,
                  "FTRACE_MODE=summary keeps every function, and costs less for each call.");
    }
}

/* ---- Data ---- */

static void write_strings(Json *json, const char *key, const GPtrArray *strings) {
    json_begin_array(json, key);
    for (guint i = 0; i < strings->len; i++)
        json_string(json, NULL, strings->pdata[i]);
    json_end_array(json);
}

static void write_data(const Advice *advice, Json *json) {
    const Exclusions *exclusions = advice->exclusions;
    uint64_t covered = 0;
    g_autoptr(GPtrArray) flags =
        has_hooks(advice) ? gcc_flags(exclusions, SIZE_MAX, &covered) : g_ptr_array_new();
    json_integer(json, "calls", (int64_t)exclusions->all_calls);
    json_integer(json, "excluded_calls", (int64_t)exclusions->excluded_calls);
    json_integer(json, "saving_ns", saving_ns(advice, exclusions->excluded_calls));
    json_integer(json, "running_ns", exclusions->running_ns);
    json_integer(json, "excluded_ns", exclusions->excluded_ns);
    if (advice->knows_inlining)
        json_integer(json, "inlined_calls", (int64_t)advice->inlined_calls);
    else
        json_string(json, "inlined_calls", NULL);
    write_functions(advice, json, false);
    if (json)
        write_functions(advice, json, true);
    write_strings(json, "exclude", advice->patterns);
    write_strings(json, "gcc_flags", flags);
    json_string(json, "clang_flag", has_hooks(advice) ? CLANG_FLAG : NULL);
    json_string(json, "patch_command", is_mostly_inlined(advice) ? PATCH_COMMAND : NULL);
}

static bool write_suggest(Report *report, G_GNUC_UNUSED GError **error) {
    const Output *output = &report->output;
    g_auto(Exclusions) exclusions = exclusions_choose(report);
    g_autoptr(GPtrArray) patterns = exclude_patterns(&exclusions);
    if (exclude_list_option && output->format == FORMAT_TEXT) {
        write_lines(output, "", patterns);
        return true;
    }
    symbols_locate_functions(report->symbols);
    Advice advice = {.report = report, .exclusions = &exclusions, .patterns = patterns};
    count_inlined_calls(&advice);
    Json *json = view_begin(report);
    if (output->format == FORMAT_TEXT)
        write_text(&advice);
    else
        write_data(&advice, json);
    view_end(report, json);
    return true;
}

const Writer suggest_view = {
    .name = "suggest",
    .summary = "What to exclude to cut the overhead",
    .options = options,
    .write = write_suggest,
};
