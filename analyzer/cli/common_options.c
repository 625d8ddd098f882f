#include "cli/common_options.h"

#include "base/error.h"
#include "base/units.h"
#include "output/option_values.h"

static OutputRequest *output_of(void *invocation) {
    return &((Invocation *)invocation)->output;
}

static Selection *selection_of(void *invocation) {
    return &((Invocation *)invocation)->selection;
}

static OPTION_CALLBACK(set_format) {
    static const char *const names[] = {
        [FORMAT_TEXT] = "text",         [FORMAT_JSON] = "json",   [FORMAT_CSV] = "csv",
        [FORMAT_MARKDOWN] = "markdown", [FORMAT_JUNIT] = "junit", NULL,
    };
    int choice = 0;
    if (!option_choice(option, value, names, &choice, error))
        return FALSE;
    output_of(data)->format = choice;
    return TRUE;
}

static OPTION_CALLBACK(set_colour) {
    static const char *const names[] = {
        [COLOUR_AUTO] = "auto", [COLOUR_ALWAYS] = "always", [COLOUR_NEVER] = "never", NULL};
    int choice = 0;
    if (!option_choice(option, value, names, &choice, error))
        return FALSE;
    output_of(data)->colour = choice;
    return TRUE;
}

static OPTION_CALLBACK(set_width) {
    return option_number(option, value, &output_of(data)->width, error);
}

static OPTION_CALLBACK(set_limit) {
    return option_number(option, value, &output_of(data)->pruning.limit, error);
}

static OPTION_CALLBACK(set_depth) {
    return option_number(option, value, &output_of(data)->pruning.depth, error);
}

static OPTION_CALLBACK(set_min_percent) {
    Pruning *pruning = &output_of(data)->pruning;
    if (!parse_percent(value, &pruning->min_percent, error)) {
        g_prefix_error(error, "%s: ", option);
        return FALSE;
    }
    pruning->all = true;
    return TRUE;
}

static OPTION_CALLBACK(set_min_time) {
    Pruning *pruning = &output_of(data)->pruning;
    pruning->all = true;
    return option_duration(option, value, &pruning->min_time_ns, error);
}

static OPTION_CALLBACK(set_all) {
    output_of(data)->pruning.all = output_of(data)->pruning.with_idle = true;
    return TRUE;
}

static OPTION_CALLBACK(set_full_names) {
    output_of(data)->full_names = true;
    return TRUE;
}

static OPTION_CALLBACK(set_no_pager) {
    output_of(data)->no_pager = true;
    return TRUE;
}

void common_options_add_output(GOptionGroup *group, Invocation *invocation) {
    OutputRequest *output = &invocation->output;
    const GOptionEntry entries[] = {
        VALUE_OPTION("format", "FORMAT", set_format, "text, json or csv; diffs: markdown, junit"),
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output->path, "Write to this file", "FILE"},
        FLAG_OPTION("all", set_all, "Do not prune text, nor set idle threads aside"),
        VALUE_OPTION("limit", "N", set_limit, "Show at most N rows"),
        VALUE_OPTION("depth", "N", set_depth, "Show at most N levels of a tree"),
        VALUE_OPTION("min-percent", "P", set_min_percent,
                     "Show what takes at least P% of the time"),
        VALUE_OPTION("min-time", "TIME", set_min_time,
                     "Show what takes at least TIME, such as 2ms"),
        FLAG_OPTION("full-names", set_full_names, "Do not shorten names"),
        VALUE_OPTION("color", "WHEN", set_colour, "auto, always or never"),
        VALUE_OPTION("width", "N", set_width, "Fit text to N columns"),
        FLAG_OPTION("no-pager", set_no_pager, "Do not start $PAGER"),
        G_OPTION_ENTRY_NULL,
    };
    g_option_group_add_entries(group, entries);
}

static OPTION_CALLBACK(add_focus) {
    return option_patterns(option, value, &selection_of(data)->focus, error);
}

static OPTION_CALLBACK(add_hide) {
    return option_patterns(option, value, &selection_of(data)->hide, error);
}

static OPTION_CALLBACK(add_module) {
    return option_patterns(option, value, &selection_of(data)->modules, error);
}

static OPTION_CALLBACK(add_thread) {
    return option_patterns(option, value, &selection_of(data)->threads, error);
}

static OPTION_CALLBACK(add_process) {
    return option_patterns(option, value, &selection_of(data)->processes, error);
}

static OPTION_CALLBACK(set_from) {
    return option_duration(option, value, &selection_of(data)->from_ns, error);
}

static OPTION_CALLBACK(set_to) {
    Selection *selection = selection_of(data);
    if (!option_duration(option, value, &selection->to_ns, error))
        return FALSE;
    return selection->to_ns > 0 || fail(error, "--to must be later than the start of the run");
}

static OPTION_CALLBACK(set_call) {
    return call_id_parse(value, &selection_of(data)->call) ||
           fail(error, "--call takes an id that --slowest prints, such as 1.2a4f0.3e; not '%s'",
                value);
}

static OPTION_CALLBACK(set_clock) {
    static const char *const names[] = {"wall", "cpu", NULL};
    int choice = 0;
    if (!option_choice(option, value, names, &choice, error))
        return FALSE;
    selection_of(data)->cpu_clock = choice == 1;
    return TRUE;
}

static OPTION_CALLBACK(set_fold_recursion) {
    selection_of(data)->fold_recursion = true;
    return TRUE;
}

static OPTION_CALLBACK(set_raw) {
    selection_of(data)->raw = true;
    return TRUE;
}

void common_options_add_selection(GOptionGroup *group, Invocation *invocation) {
    const GOptionEntry entries[] = {
        VALUE_OPTION("focus", "GLOBS", add_focus, "Only these functions and what they call"),
        VALUE_OPTION("hide", "GLOBS", add_hide, "Give these functions' time to their callers"),
        VALUE_OPTION("module", "GLOBS", add_module, "Hide the functions of all other modules"),
        VALUE_OPTION("thread", "GLOBS", add_thread, "Only these: by tid, name or entry function"),
        VALUE_OPTION("process", "GLOBS", add_process, "Only these: by pid or program name"),
        VALUE_OPTION("from", "TIME", set_from, "Start this long after the start of the run"),
        VALUE_OPTION("to", "TIME", set_to, "End this long after the start of the run"),
        VALUE_OPTION("call", "ID", set_call, "Only this call, which --slowest named"),
        FLAG_OPTION("fold-recursion", set_fold_recursion,
                    "Merge recursive calls into the outermost"),
        VALUE_OPTION("clock", "CLOCK", set_clock, "wall (the default), or cpu: no waiting"),
        FLAG_OPTION("raw", set_raw, "Leave the tracer's own cost in the times"),
        {"symbols", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &invocation->symbol_directories,
         "Look here for binaries and debug files", "DIR"},
        G_OPTION_ENTRY_NULL,
    };
    g_option_group_add_entries(group, entries);
}

void invocation_clear(Invocation *invocation) {
    g_strfreev(invocation->operands);
    g_strfreev(invocation->program);
    g_strfreev(invocation->symbol_directories);
    g_strfreev(invocation->selection.focus);
    g_strfreev(invocation->selection.hide);
    g_strfreev(invocation->selection.modules);
    g_strfreev(invocation->selection.threads);
    g_strfreev(invocation->selection.processes);
    g_free(invocation->output.path);
}
