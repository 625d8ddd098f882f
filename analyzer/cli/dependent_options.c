#include "cli/dependent_options.h"

#include <string.h>

#include "base/error.h"
#include "cli/run_options.h"
#include "cli/shim_options.h"

typedef struct {
    const GOptionEntry *entries;
    GString *owners; /* "--diff or --compare" */
    bool active;
} DependentOptions;

static void add_owner(GArray *lists, const GOptionEntry *entries, const char *prefix,
                      const char *name, bool active) {
    if (!entries)
        return;
    for (guint i = 0; i < lists->len; i++) {
        DependentOptions *list = &g_array_index(lists, DependentOptions, i);
        if (list->entries == entries) {
            g_string_append_printf(list->owners, " or %s%s", prefix, name);
            list->active |= active;
            return;
        }
    }
    DependentOptions list = {entries, g_string_append(g_string_new(prefix), name), active};
    g_array_append_val(lists, list);
}

static void add_recorder(GArray *lists, const char *name, bool active) {
    add_owner(lists, patch_options, "--", name, active);
    add_owner(lists, shim_options, "--", name, active);
}

static void clear_dependent_options(void *list) {
    g_string_free(((DependentOptions *)list)->owners, TRUE);
}

static GArray *list_dependent_options(const Arguments *arguments) {
    GArray *lists = g_array_new(FALSE, FALSE, sizeof(DependentOptions));
    g_array_set_clear_func(lists, clear_dependent_options);
    add_owner(lists, run_options, "--", "run", arguments->run);
    add_recorder(lists, "run", arguments->run);
    add_owner(lists, run_options, "--", "attach", arguments->attach);
    add_recorder(lists, "attach", arguments->attach);
    add_owner(lists, attach_options, "--", "attach", arguments->attach);
    for (const Writer *const *view = all_views; *view; view++)
        add_owner(lists, (*view)->options, "--", (*view)->name, *view == arguments->view);
    for (const Writer *const *writer = all_exports; *writer; writer++)
        add_owner(lists, (*writer)->options, "--export ", (*writer)->name,
                  *writer == arguments->invocation.export);
    for (const Command *const *command = all_commands; *command; command++) {
        bool active = *command == arguments->command;
        for (size_t i = 0; i < COMMAND_OPTION_LISTS; i++)
            add_owner(lists, (*command)->options[i], "--", (*command)->name, active);
        if ((*command)->flags & COMMAND_RECORDS)
            add_recorder(lists, (*command)->name, active);
    }
    return lists;
}

void dependent_options_add(const Arguments *arguments, GOptionGroup *recording,
                           GOptionGroup *others) {
    g_autoptr(GArray) lists = list_dependent_options(arguments);
    for (guint i = 0; i < lists->len; i++) {
        const GOptionEntry *entries = g_array_index(lists, DependentOptions, i).entries;
        bool records =
            entries == run_options || entries == patch_options || entries == shim_options;
        g_option_group_add_entries(records ? recording : others, entries);
    }
}

static bool was_given(char **words, const char *name) {
    g_autofree char *option = g_strconcat("--", name, NULL);
    size_t length = strlen(option);
    for (; *words; words++)
        if (g_str_has_prefix(*words, option) && (!(*words)[length] || (*words)[length] == '='))
            return true;
    return false;
}

bool dependent_options_check(const Arguments *arguments, char **words, GError **error) {
    g_autoptr(GArray) lists = list_dependent_options(arguments);
    for (guint i = 0; i < lists->len; i++) {
        const DependentOptions *list = &g_array_index(lists, DependentOptions, i);
        for (const GOptionEntry *entry = list->entries; !list->active && entry->long_name; entry++)
            if (was_given(words, entry->long_name))
                return fail(error, "--%s goes with %s", entry->long_name, list->owners->str);
    }
    return true;
}
