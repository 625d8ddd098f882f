#include "calls/thread_filter.h"

#include "calls/function_match.h"

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool number_matches(uint32_t number, const char *pattern) {
    guint64 wanted;
    return g_ascii_string_to_unsigned(pattern, 10, 0, UINT32_MAX, &wanted, NULL) &&
           wanted == number;
}

static bool process_matches(const ProcessInfo *process, const char *pattern) {
    g_autofree char *program = g_strndup(process->command, strcspn(process->command, " "));
    return number_matches(process->pid, pattern) || text_matches(process->executable, pattern) ||
           text_matches(base_name(process->executable), pattern) ||
           text_matches(program, pattern) || text_matches(base_name(program), pattern);
}

/* Entry functions are not known beforehand, so check_thread_pattern() asks later if a tail was
 * clear. */
static bool entry_has_tail(const ThreadInfo *thread, const char *pattern) {
    g_autofree char *whole = thread->entry && strstr(pattern, "::")
                                 ? function_complete_tail(thread->entry, pattern)
                                 : NULL;
    return whole != NULL;
}

static bool thread_matches(const ThreadInfo *thread, const char *pattern) {
    return number_matches(thread->tid, pattern) || text_matches(thread->name, pattern) ||
           (thread->entry && function_matches(thread->entry, pattern));
}

bool process_is_selected(const ProcessInfo *process, const Selection *selection) {
    bool matched = !selection->processes || !*selection->processes;
    for (char **pattern = selection->processes; !matched && *pattern; pattern++)
        matched = process_matches(process, *pattern);
    return matched && (!selection->process_key || selection->process_key == process->key);
}

bool thread_may_be_selected(const ThreadInfo *thread, const Selection *selection) {
    return (!selection->thread_key || selection->thread_key == thread->key) &&
           (!selection->call.thread_key || selection->call.thread_key == thread->key) &&
           process_is_selected(thread->process, selection);
}

bool thread_is_selected(const ThreadInfo *thread, const Selection *selection) {
    bool matched = !selection->threads || !*selection->threads;
    for (char **pattern = selection->threads; !matched && *pattern; pattern++)
        matched = thread_matches(thread, *pattern) || entry_has_tail(thread, *pattern);
    return matched && thread_may_be_selected(thread, selection);
}

static bool check_process_pattern(const Run *run, const char *pattern, GError **error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < run->processes->len; i++) {
        const ProcessInfo *process = &((const Process *)run->processes->pdata[i])->info;
        if (process_matches(process, pattern))
            return true;
        g_ptr_array_add(names, (void *)base_name(process->executable));
    }
    return fail_unmatched(error, "process", pattern, names);
}

static bool check_thread_pattern(const Run *run, const char *pattern, GError **error) {
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < run->threads->len; i++) {
        const ThreadInfo *thread = &((const Thread *)run->threads->pdata[i])->info;
        if (thread_matches(thread, pattern))
            return true;
        g_ptr_array_add(names, (void *)thread->name);
        if (thread->entry)
            g_ptr_array_add(names, (void *)thread->entry->qualified_name);
        if (entry_has_tail(thread, pattern))
            g_ptr_array_add(entries, (void *)thread->entry);
    }
    if (entries->len) {
        g_autoptr(GPtrArray) found = functions_matching(entries, pattern, error);
        return found != NULL;
    }
    return fail_unmatched(error, "thread", pattern, names);
}

bool check_thread_patterns(const Run *run, const Selection *selection, GError **error) {
    for (char **pattern = selection->processes; pattern && *pattern; pattern++)
        if (!check_process_pattern(run, *pattern, error))
            return false;
    for (char **pattern = selection->threads; pattern && *pattern; pattern++)
        if (!check_thread_pattern(run, *pattern, error))
            return false;
    return true;
}
