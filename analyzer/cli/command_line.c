#include "cli/command_line.h"

#include <string.h>

#include "base/error.h"
#include "cli/common_options.h"
#include "cli/console.h"
#include "cli/dependent_options.h"
#include "cli/help.h"
#include "cli/implied_recording.h"
#include "cli/shim_options.h"
#include "output/option_values.h"

static bool refuse_second_job(const Arguments *arguments, const char *option, GError **error) {
    if (!arguments->view && !arguments->command)
        return true;
    return fail(error, "--%s and %s do not go together: choose one",
                arguments->view ? arguments->view->name : arguments->command->name, option);
}

static OPTION_CALLBACK(choose_job) {
    Arguments *arguments = data;
    if (!refuse_second_job(arguments, option, error))
        return FALSE;
    const char *name = option + strlen("--");
    for (const Writer *const *view = all_views; *view; view++)
        if (strcmp((*view)->name, name) == 0)
            arguments->view = *view;
    for (const Command *const *command = all_commands; *command; command++)
        if (strcmp((*command)->name, name) == 0)
            arguments->command = *command;
    *(arguments->command ? &arguments->invocation.value : &arguments->function) = g_strdup(value);
    return TRUE;
}

static OPTION_CALLBACK(set_locks) {
    ((Arguments *)data)->locks = true;
    return TRUE;
}

/* Beside another job it only asks for locks to be recorded. */
static bool place_locks(Arguments *arguments, GError **error) {
    const Command *command = arguments->command;
    bool records =
        arguments->run || arguments->attach || (command && command->flags & COMMAND_RECORDS);
    if (records)
        shim_options_record_locks();
    if (records && (arguments->view || command || arguments->invocation.export))
        return true;
    return choose_job("--locks", NULL, arguments, error);
}

static char **export_names(void) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const Writer *const *writer = all_exports; *writer; writer++)
        g_strv_builder_add(names, (*writer)->name);
    return g_strv_builder_end(names);
}

static OPTION_CALLBACK(choose_export) {
    g_auto(GStrv) names = export_names();
    int choice = 0;
    if (!option_choice(option, value, (const char *const *)names, &choice, error))
        return FALSE;
    ((Arguments *)data)->invocation.export = all_exports[choice];
    return TRUE;
}

static OPTION_CALLBACK(set_per) {
    static const char *const names[] = {"thread", "process", NULL};
    int choice = 0;
    if (!option_choice(option, value, names, &choice, error))
        return FALSE;
    ((Arguments *)data)->per = choice == 0 ? PER_THREAD : PER_PROCESS;
    return TRUE;
}

static OPTION_CALLBACK(set_run) {
    ((Arguments *)data)->run = true;
    return TRUE;
}

static OPTION_CALLBACK(set_attach) {
    unsigned *pid = &((Arguments *)data)->attach;
    return option_number(option, value, pid, error) &&
           (*pid || fail(error, "%s takes the id of a process", option));
}

static OPTION_CALLBACK(set_version) {
    ((Arguments *)data)->version = true;
    return TRUE;
}

static void add_entry(GOptionGroup *group, GOptionEntry entry) {
    g_option_group_add_entries(group, (GOptionEntry[]){entry, G_OPTION_ENTRY_NULL});
}

static GOptionEntry view_entry(const Writer *view) {
    GOptionEntry entry = VALUE_OPTION(view->name, "FUNCTION", choose_job, view->summary);
    if (strcmp(view->name, "locks") == 0)
        return (GOptionEntry)FLAG_OPTION(view->name, set_locks, view->summary);
    if (view->flags & WRITER_NEEDS_ARGUMENT)
        return entry;
    if (!(view->flags & WRITER_TAKES_ARGUMENT))
        return (GOptionEntry)FLAG_OPTION(view->name, choose_job, view->summary);
    entry.flags |= G_OPTION_FLAG_OPTIONAL_ARG;
    entry.arg_description = "[FUNCTION]";
    return entry;
}

static GOptionEntry command_entry(const Command *command) {
    if (command->value)
        return (GOptionEntry)VALUE_OPTION(command->name, command->value, choose_job,
                                          command->summary);
    return (GOptionEntry)FLAG_OPTION(command->name, choose_job, command->summary);
}

static GOptionGroup *job_options(Arguments *arguments) {
    static const GOptionEntry others[] = {
        VALUE_OPTION("export", "FORMAT", choose_export, "Write a file for another viewer"),
        FLAG_OPTION("run", set_run, "Record the command after --, then report"),
        VALUE_OPTION("attach", "PID", set_attach, "Record a running process, then report"),
        VALUE_OPTION("per", "UNIT", set_per, "Repeat the view for each thread or process"),
        FLAG_OPTION("version", set_version, "Print the version"),
        G_OPTION_ENTRY_NULL,
    };
    GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, arguments, NULL);
    for (const Writer *const *view = all_views; *view; view++)
        add_entry(group, view_entry(*view));
    for (const Command *const *command = all_commands; *command; command++)
        add_entry(group, command_entry(*command));
    g_option_group_add_entries(group, others);
    return group;
}

static GOptionGroup *add_group(GOptionContext *context, const char *name, const char *title,
                               const char *help, void *data) {
    GOptionGroup *group = g_option_group_new(name, title, help, data, NULL);
    g_option_context_add_group(context, group);
    return group;
}

static GOptionContext *build_context(Arguments *arguments) {
    Invocation *invocation = &arguments->invocation;
    GOptionContext *context = g_option_context_new("[TRACE...]");
    help_describe(context);
    g_option_context_set_main_group(context, job_options(arguments));
    common_options_add_selection(
        add_group(context, "selection", "Selection:", "Show --focus, --hide, --thread and the like",
                  invocation),
        invocation);
    common_options_add_output(add_group(context, "output", "Output:",
                                        "Show --format, -o, --all and the like", invocation),
                              invocation);
    GOptionGroup *recording =
        add_group(context, "recording", "Recording:", "Show the options of --run", NULL);
    GOptionGroup *others =
        add_group(context, "more", "Options of single views, exports and commands:",
                  "Show those of single views and commands", NULL);
    dependent_options_add(arguments, recording, others);
    return context;
}

/* In "--callers trace.bin", the word after the view is no function. */
static bool names_a_trace(const Arguments *arguments) {
    const char *word = arguments->function;
    return word && !arguments->run && !arguments->attach &&
           arguments->view->flags & WRITER_TAKES_ARGUMENT && strpbrk(word, "./") &&
           g_file_test(word, G_FILE_TEST_EXISTS);
}

/* `loose` are the words before "--" that are no options, and `rest` those after it, or NULL. */
static bool place_words(Arguments *arguments, char **loose, char **rest, GError **error) {
    Invocation *invocation = &arguments->invocation;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    if (names_a_trace(arguments)) {
        g_strv_builder_add(words, arguments->function);
        g_clear_pointer(&arguments->function, g_free);
    }
    g_strv_builder_addv(words, (const char **)loose);
    if (rest)
        g_strv_builder_addv(words, (const char **)rest);
    invocation->operands = g_strv_builder_end(words);
    if (!arguments->run)
        return true;

    invocation->program = invocation->operands;
    invocation->operands = g_new0(char *, 1);
    if (rest && *loose)
        return fail(error, "unexpected '%s': with --run, the whole command goes after --, and %s",
                    *loose,
                    shim_options_value("FTRACE_PATCH") ? "modules are named as in --patch=GLOBS"
                                                       : "--trace FILE names the trace");
    return *invocation->program || fail(error, "--run needs a command: --run -- ./app ARGUMENTS");
}

/* The first single colon, outside an ABI tag; or NULL. */
static char *find_colon(char *text) {
    for (char *at = text; *at; at++) {
        if (*at == ':' && at[1] != ':' && !(at - text >= 4 && strncmp(at - 4, "[abi", 4) == 0))
            return at;
        at += *at == ':' && at[1] == ':';
    }
    return NULL;
}

static void split_off_value_name(Arguments *arguments) {
    bool may_have_one = arguments->function && arguments->view->flags & WRITER_TAKES_VALUE_NAME;
    char *colon = may_have_one ? find_colon(arguments->function) : NULL;
    if (!colon)
        return;
    arguments->value_name = g_strstrip(g_strdup(colon + 1));
    *colon = '\0';
    g_strchomp(arguments->function);
}

static bool check_combination(const Arguments *arguments, GError **error) {
    const Invocation *invocation = &arguments->invocation;
    const Command *command = arguments->command;
    CommandFlags flags = command ? command->flags : COMMAND_TAKES_RUN;
    Format format = invocation->output.format;
    if (arguments->run && !(flags & COMMAND_TAKES_RUN))
        return refuse_second_job(arguments, "--run", error);
    if (arguments->attach && (arguments->run || *invocation->operands))
        return fail(error, "--attach takes no --run and no trace; --trace FILE names the new one");
    if (arguments->attach && command && strcmp(command->name, "top") != 0)
        return refuse_second_job(arguments, "--attach", error);
    if (invocation->export && !(flags & COMMAND_TAKES_EXPORT) &&
        !refuse_second_job(arguments, "--export", error))
        return false;
    if (invocation->export && format != FORMAT_TEXT)
        return fail(error, "--export and --format do not go together: choose one");
    if ((format == FORMAT_MARKDOWN || format == FORMAT_JUNIT) &&
        !(flags & COMMAND_TAKES_VERDICT_FORMATS))
        return fail(error, "markdown and junit are formats of --diff and --compare");
    if (arguments->per && !arguments->view)
        return fail(error, "--per goes with a view, such as --flat or --tree");
    const Selection *selection = &invocation->selection;
    if (selection->to_ns && selection->to_ns <= selection->from_ns)
        return fail(error, "--to must be later than --from");
    for (char **folder = invocation->symbol_directories; folder && *folder; folder++)
        if (!g_file_test(*folder, G_FILE_TEST_IS_DIR))
            return fail(error, "--symbols takes a directory, and %s is none", *folder);
    return true;
}

/* "-o report.html" alone writes text, which is hardly what was meant. */
static void warn_of_misleading_name(const Arguments *arguments) {
    const OutputRequest *output = &arguments->invocation.output;
    const char *dot = output->path ? strrchr(output->path, '.') : NULL;
    if (!dot || arguments->invocation.export || output->format != FORMAT_TEXT)
        return;
    g_auto(GStrv) exports = export_names();
    bool is_export = g_strv_contains((const char *const *)exports, dot + 1);
    if (is_export || g_strv_contains((const char *[]){"json", "csv", NULL}, dot + 1))
        console_message("warning: %s will hold plain text. Did you mean --%s %s?", output->path,
                        is_export ? "export" : "format", dot + 1);
}

bool command_line_parse(Arguments *arguments, char **argv, GError **error) {
    /* GLib would sometimes take the "--" away, and with it the start of the program's own words. */
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    char **word = argv;
    for (; *word && strcmp(*word, "--") != 0; word++)
        g_strv_builder_add(builder, shim_options_spell_out(*word));
    g_auto(GStrv) ours = g_strv_builder_end(builder);
    g_auto(GStrv) loose = g_strdupv(ours);

    g_autoptr(GOptionContext) context = build_context(arguments);
    g_autoptr(GError) problem = NULL;
    if (!g_option_context_parse_strv(context, &loose, &problem))
        return fail(error, "%s%s", problem->message,
                    problem->domain == G_OPTION_ERROR ? ". See ftrace-analyze --help-all." : "");
    if (arguments->locks && !place_locks(arguments, error))
        return false;
    split_off_value_name(arguments);
    if (arguments->run || arguments->attach)
        implied_recording_for(arguments);
    if (!arguments->view && !arguments->command && !arguments->invocation.export)
        arguments->view = all_views[0];
    warn_of_misleading_name(arguments);
    return place_words(arguments, loose + 1, *word ? word + 1 : NULL, error) &&
           check_combination(arguments, error) && dependent_options_check(arguments, ours, error);
}
