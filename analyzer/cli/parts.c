#include "cli/parts.h"

#include "base/error.h"
#include "output/views/view.h"
#include "sources/merge.h"

enum { READABLE_PARTS = 8 };

typedef struct {
    const ProcessInfo *process;
    const ThreadInfo *thread; /* NULL for a whole process */
    int64_t total_ns;
    int64_t working_ns; /* of the threads that were not idle */
} Unit;

static int compare_units(const void *left, const void *right) {
    const Unit *a = left, *b = right;
    if (a->working_ns != b->working_ns)
        return a->working_ns < b->working_ns ? 1 : -1;
    return (a->total_ns < b->total_ns) - (a->total_ns > b->total_ns);
}

/* The threads or processes in which anything is selected, the costliest first and the idle last. */
static GArray *list_units(const Profile *profile, Per per, bool for_people) {
    GArray *units = g_array_new(FALSE, FALSE, sizeof(Unit));
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < profile->threads->len; i++) {
        const ThreadInfo *thread = profile->threads->pdata[i];
        if (!thread->calls && !thread->total_ns)
            continue;
        int64_t working_ns = thread->idle && for_people ? 0 : thread->total_ns;
        void *place = NULL;
        if (per == PER_PROCESS &&
            g_hash_table_lookup_extended(places, thread->process, NULL, &place)) {
            g_array_index(units, Unit, GPOINTER_TO_UINT(place)).total_ns += thread->total_ns;
            g_array_index(units, Unit, GPOINTER_TO_UINT(place)).working_ns += working_ns;
            continue;
        }
        g_hash_table_insert(places, (void *)thread->process, GUINT_TO_POINTER(units->len));
        Unit unit = {thread->process, per == PER_THREAD ? thread : NULL, thread->total_ns,
                     working_ns};
        g_array_append_val(units, unit);
    }
    g_array_sort(units, compare_units);
    return units;
}

static bool has_function(const Profile *profile, const char *pattern, GError **error) {
    g_autoptr(GPtrArray) functions =
        pattern ? profile_find_functions(profile, pattern, error) : NULL;
    return !pattern || functions;
}

static void identify(Json *json, const Unit *unit) {
    json_integer(json, "pid", unit->process->pid);
    json_string(json, "command", unit->process->command);
    if (unit->thread) {
        json_integer(json, "tid", unit->thread->tid);
        json_string(json, "thread", unit->thread->name);
    }
}

/* A unit that never ran the view's FUNCTION is passed over, and not counted in `written`. */
static bool write_part(Report *whole, const Writer *view, const Unit *unit, Json *json,
                       size_t *written, GError **error) {
    Selection selection = *whole->selection;
    selection.process_key = unit->process->key;
    selection.thread_key = unit->thread ? unit->thread->key : 0;
    selection.without_idle &= unit->working_ns > 0;
    g_autoptr(Profile) profile = profiler_profile(whole->profiler, &selection, error);
    if (!profile)
        return false;
    if (!has_function(profile, whole->argument, NULL))
        return true;

    g_autofree char *label = unit->thread ? view_thread_label(&whole->output, unit->thread)
                                          : view_process_label(unit->process);
    Part part = {unit->thread ? "thread" : "process", label, (*written)++ == 0, json};
    Report report = *whole;
    report.profile = profile;
    report.selection = &selection;
    report.output.part = &part;
    json_begin_object(json, NULL);
    identify(json, unit);
    bool succeeded = view->write(&report, error);
    json_end_object(json);
    warnings_append(whole->profile->warnings, profile->warnings);
    return succeeded;
}

bool parts_write(Report *whole, const Writer *view, Per per, GError **error) {
    const Output *output = &whole->output;
    if (!whole->profiler)
        return fail(error, "--per needs the trace: a saved profile has merged its threads.");
    if (!has_function(whole->profile, whole->argument, error))
        return false;
    g_autoptr(GArray) units = list_units(whole->profile, per, output->format == FORMAT_TEXT);
    size_t limit =
        output->format == FORMAT_TEXT && !output->pruning.all ? READABLE_PARTS : SIZE_MAX;

    g_autoptr(Json) json = json_begin_document(output);
    json_begin_array(json, "parts");
    size_t done = 0, written = 0;
    for (; done < units->len && written < limit && !ferror(output->stream); done++)
        if (!write_part(whole, view, &g_array_index(units, Unit, done), json, &written, error))
            return false;
    json_end_array(json);
    warnings_drop_repeats(whole->profile->warnings);
    json_end_document(g_steal_pointer(&json), whole->profile->warnings);

    if (units->len == 0)
        view_note(output, "No calls are selected.");
    if (done < units->len) {
        view_blank_line(output);
        view_note(output, "Hid %s with less %s. See more with --thread, --process or --all.",
                  per == PER_THREAD ? view_amount(units->len - done, "thread", NULL).text
                                    : view_amount(units->len - done, "process", "processes").text,
                  g_array_index(units, Unit, units->len - 1).working_ns ? "time" : "work");
    }
    return true;
}
