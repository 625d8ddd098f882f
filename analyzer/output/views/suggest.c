/* Finds the functions that are called most and do least, and says how to stop recording them. */
#include <string.h>

#include "base/units.h"
#include "output/views/view.h"

enum {
    READABLE_ROWS = 15,
    FEWEST_CALLS = 1000,   /* fewer cost nothing worth saving */
    CHEAP_SELF_NS = 500,   /* per call; against more work than this, the hooks hardly count */
    LIGHT_TOTAL_NS = 2000, /* per call; what takes longer gives the tree its shape, and stays */
    SHORTEST_GCC_NAME = 4,
};
static const double ENOUGH = 0.9; /* of the calls */

static gboolean exclude_list_option;

static const GOptionEntry options[] = {
    {"exclude-list", 0, 0, G_OPTION_ARG_NONE, &exclude_list_option,
     "--suggest: print only the FTRACE_EXCLUDE file", NULL},
    G_OPTION_ENTRY_NULL,
};

typedef struct {
    const Profile *profile;
    GPtrArray *costs; /* the suggested FunctionCosts, by falling calls */
    uint64_t calls;
    uint64_t all_calls;
} Suggestion;

static bool is_worth_excluding(const FunctionCost *cost) {
    const Function *function = cost->function;
    if (function->kind != FUNCTION_TRACED || function->nameless || cost->calls < FEWEST_CALLS)
        return false;
    return cost->self_ns / cost->calls < CHEAP_SELF_NS &&
           cost->total_ns / cost->calls < LIGHT_TOTAL_NS;
}

static int compare_calls(const void *left, const void *right) {
    const FunctionCost *a = *(void *const *)left, *b = *(void *const *)right;
    return (a->calls < b->calls) - (a->calls > b->calls);
}

static void choose(Suggestion *suggestion) {
    const GArray *functions = suggestion->profile->functions;
    GPtrArray *costs = suggestion->costs;
    for (guint i = 0; i < functions->len; i++)
        if (is_worth_excluding(&g_array_index(functions, FunctionCost, i)))
            g_ptr_array_add(costs, &g_array_index(functions, FunctionCost, i));
    g_ptr_array_sort(costs, compare_calls);
    guint count = 0;
    for (; count < costs->len && (double)suggestion->calls < ENOUGH * (double)suggestion->all_calls;
         count++) {
        const FunctionCost *cost = costs->pdata[count];
        suggestion->calls += cost->calls;
    }
    g_ptr_array_set_size(costs, (int)count);
}

static int64_t saving_ns(const Suggestion *suggestion, uint64_t calls) {
    return (int64_t)MIN((double)calls * suggestion->profile->run.call_cost_ns,
                        (double)(INT64_MAX / 2));
}

static void add_once(GPtrArray *list, char *text) {
    if (g_ptr_array_find_with_equal_func(list, text, g_str_equal, NULL))
        g_free(text);
    else
        g_ptr_array_add(list, text);
}

/* The shim matches globs against ELF symbols without the compiler's suffixes. A byte that means
 * something to a glob, a list or a shell becomes a wildcard. */
static GPtrArray *exclude_patterns(const Suggestion *suggestion) {
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_$";
    GPtrArray *patterns = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < suggestion->costs->len; i++) {
        const char *symbol = ((const FunctionCost *)suggestion->costs->pdata[i])->function->symbol;
        size_t length = *symbol ? 1 + strcspn(symbol + 1, ".") : 0;
        add_once(patterns, g_strcanon(g_strndup(symbol, length), plain, '?'));
    }
    return patterns;
}

#define STANDARD_HEADERS "/include/c++/"

/* What the library's own binary defines has no file, though its inlined copies are traced. */
static bool is_standard_library(const Function *function) {
    return *function->file ? strstr(function->file, STANDARD_HEADERS) != NULL
                           : g_str_has_prefix(function->qualified_name, "std::");
}

static bool is_safe_in_flag(const char *text) {
    return g_regex_match_simple("^[A-Za-z0-9_:/.+~-]+\\z", text, G_REGEX_RAW, 0);
}

/* gcc excludes every function whose name holds a listed text, so a name is of use only if no
 * function that should stay holds it too. */
static bool names_only_light_functions(const Suggestion *suggestion, const char *name) {
    const GArray *functions = suggestion->profile->functions;
    for (guint i = 0; i < functions->len; i++) {
        const FunctionCost *cost = &g_array_index(functions, FunctionCost, i);
        if (strstr(cost->function->qualified_name, name) &&
            cost->function->kind == FUNCTION_TRACED &&
            cost->total_ns / MAX(cost->calls, 1) >= LIGHT_TOTAL_NS &&
            !is_standard_library(cost->function))
            return false;
    }
    return true;
}

/* The arguments of gcc's template are part of the name that it matches, but not of ours. */
static const char *name_for_gcc(const Function *function) {
    const char *scope = g_strrstr(function->qualified_name, "::");
    bool in_template = !strstr(function->name, function->qualified_name);
    return scope && in_template ? scope + strlen("::") : function->qualified_name;
}

static void add_gcc_flag(GPtrArray *flags, const char *kind, GPtrArray *items) {
    if (items->len == 0)
        return;
    g_ptr_array_add(items, NULL);
    g_autofree char *list = g_strjoinv(",", (char **)items->pdata);
    g_ptr_array_add(flags,
                    g_strdup_printf("-finstrument-functions-exclude-%s-list=%s", kind, list));
}

/* Adds to `covered` the suggested calls that the flags remove. */
static GPtrArray *gcc_flags(const Suggestion *suggestion, uint64_t *covered) {
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < suggestion->costs->len; i++) {
        const FunctionCost *cost = suggestion->costs->pdata[i];
        const char *name = name_for_gcc(cost->function);
        if (is_standard_library(cost->function))
            add_once(folders, g_strdup(STANDARD_HEADERS));
        else if (strlen(name) >= SHORTEST_GCC_NAME && is_safe_in_flag(name) &&
                 names_only_light_functions(suggestion, name))
            add_once(names, g_strdup(name));
        else
            continue;
        *covered += cost->calls;
    }
    GPtrArray *flags = g_ptr_array_new_with_free_func(g_free);
    add_gcc_flag(flags, "file", folders);
    add_gcc_flag(flags, "function", names);
    return flags;
}

static size_t write_functions(const Output *output, Json *json, const Suggestion *suggestion) {
    static const Column columns[] = {
        {"calls", "calls", 0, 0},   {NULL, "events%", 0, 0},
        {NULL, "cumul%", 0, 2},     {"saving_ns", "saving", 0, 0},
        {NULL, "total/call", 0, 1}, {"name", "function", COLUMN_ELASTIC, 0},
        {.key = "symbol"},          {.key = "file"},
    };
    size_t shown = MIN(suggestion->costs->len, output_row_limit(output, READABLE_ROWS));
    uint64_t cumulative = 0;
    Table *table = table_begin(output, json, "functions", columns, G_N_ELEMENTS(columns));
    for (size_t i = 0; i < shown; i++) {
        const FunctionCost *cost = suggestion->costs->pdata[i];
        cumulative += cost->calls;
        table_count(table, cost->calls);
        table_percent(table, (double)cost->calls, (double)suggestion->all_calls);
        table_percent(table, (double)cumulative, (double)suggestion->all_calls);
        table_duration(table, saving_ns(suggestion, cost->calls));
        table_duration(table, (int64_t)(cost->total_ns / cost->calls));
        table_function(table, cost->function);
        table_text(table, cost->function->symbol);
        table_text(table, cost->function->file);
    }
    table_end(table);
    return shown;
}

/* These lines are for pasting, so they are never cut or wrapped. */
static void write_lines(const Output *output, const char *indent, const GPtrArray *lines) {
    for (guint i = 0; i < lines->len; i++)
        fprintf(output->stream, "%s%s\n", indent, (const char *)lines->pdata[i]);
}

static void write_strings(Json *json, const char *key, const GPtrArray *strings) {
    json_begin_array(json, key);
    for (guint i = 0; i < strings->len; i++)
        json_string(json, NULL, strings->pdata[i]);
    json_end_array(json);
}

#define CLANG_FLAG "-finstrument-functions-after-inlining"

static void write_advice(const Output *output, const Suggestion *suggestion,
                         const GPtrArray *patterns) {
    view_blank_line(output);
    text_paragraph(
        output, STYLE_BOLD,
        "Without rebuilding: add --exclude-list -o exclude.txt to this command, then set");
    fputs("  FTRACE_EXCLUDE=@exclude.txt\n\n", output->stream);
    uint64_t covered = 0;
    g_autoptr(GPtrArray) flags = gcc_flags(suggestion, &covered);
    if (flags->len > 0) {
        text_paragraph(output, STYLE_BOLD,
                       "With gcc, to remove at least %s of the events, hooks and all:",
                       format_percent((double)covered, (double)suggestion->all_calls).text);
        write_lines(output, "  ", flags);
        view_blank_line(output);
    }
    text_paragraph(
        output, STYLE_BOLD,
        "With clang, in place of -finstrument-functions, to leave out all that is inlined:");
    fputs("  " CLANG_FLAG "\n\n", output->stream);
    text_line(output, STYLE_BOLD, "exclude.txt holds:");
    write_lines(output, "", patterns);
}

static void write_text(const Output *output, const Suggestion *suggestion,
                       const GPtrArray *patterns) {
    guint count = suggestion->costs->len;
    if (count == 0) {
        text_paragraph(output, STYLE_PLAIN,
                       "Nothing is worth excluding: no small function has %s calls.",
                       format_count(FEWEST_CALLS).text);
        return;
    }
    text_paragraph(
        output, STYLE_PLAIN,
        "Excluding %s removes %s of the events, and up to %s of overhead. The time of an "
        "excluded function stays with its caller.",
        view_amount(count, "small function", NULL).text,
        format_percent((double)suggestion->calls, (double)suggestion->all_calls).text,
        format_duration(saving_ns(suggestion, suggestion->calls)).text);
    view_blank_line(output);
    size_t shown = write_functions(output, NULL, suggestion);
    if (shown < count)
        view_note(output, "Hid %zu more. See them with --all.", count - shown);
    write_advice(output, suggestion, patterns);
}

static void write_data(const Output *output, Json *json, const Suggestion *suggestion,
                       const GPtrArray *patterns) {
    uint64_t covered = 0;
    g_autoptr(GPtrArray) flags = gcc_flags(suggestion, &covered);
    json_integer(json, "calls", (int64_t)suggestion->all_calls);
    json_integer(json, "excluded_calls", (int64_t)suggestion->calls);
    json_integer(json, "saving_ns", saving_ns(suggestion, suggestion->calls));
    write_functions(output, json, suggestion);
    write_strings(json, "exclude", patterns);
    write_strings(json, "gcc_flags", flags);
    json_string(json, "clang_flag", CLANG_FLAG);
}

static bool write_suggest(Report *report, G_GNUC_UNUSED GError **error) {
    const Output *output = &report->output;
    g_autoptr(GPtrArray) costs = g_ptr_array_new();
    Suggestion suggestion = {
        .profile = report->profile, .costs = costs, .all_calls = view_call_count(report->profile)};
    choose(&suggestion);
    g_autoptr(GPtrArray) patterns = exclude_patterns(&suggestion);
    if (exclude_list_option && output->format == FORMAT_TEXT) {
        write_lines(output, "", patterns);
        return true;
    }
    symbols_locate_functions(report->symbols);
    Json *json = view_begin(report);
    if (output->format == FORMAT_TEXT)
        write_text(output, &suggestion, patterns);
    else
        write_data(output, json, &suggestion, patterns);
    view_end(report, json);
    return true;
}

const Writer suggest_view = {
    .name = "suggest",
    .summary = "What to exclude to cut the overhead",
    .options = options,
    .write = write_suggest,
};
