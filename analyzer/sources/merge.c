#include "sources/merge.h"

void warnings_add(GPtrArray *warnings, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(warnings, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void warnings_append(GPtrArray *warnings, const GPtrArray *more) {
    for (guint i = 0; i < more->len; i++)
        g_ptr_array_add(warnings, g_strdup(more->pdata[i]));
}

/* Keeps the order. The repeats move to the end, where the list frees them in its own way. */
static void drop_repeats(GPtrArray *list, GHashFunc hash, GEqualFunc equal) {
    g_autoptr(GHashTable) seen = g_hash_table_new(hash, equal);
    guint kept = 0;
    for (guint i = 0; i < list->len; i++) {
        void *item = list->pdata[i];
        if (g_hash_table_add(seen, item)) {
            list->pdata[i] = list->pdata[kept];
            list->pdata[kept++] = item;
        }
    }
    g_ptr_array_set_size(list, (int)kept);
}

void merge_modules(Profile *sum, const Profile *part) {
    g_ptr_array_extend(sum->modules, part->modules, NULL, NULL);
    drop_repeats(sum->modules, NULL, NULL);
}

void warnings_drop_repeats(GPtrArray *warnings) {
    drop_repeats(warnings, g_str_hash, g_str_equal);
}

static void merge_run(Profile *profile, const RunInfo *part) {
    RunInfo *sum = &profile->run;
    if (!sum->mode) {
        *sum = *part;
        return;
    }
    if (sum->mode != part->mode || strcmp(sum->filters, part->filters) != 0)
        warnings_add(profile->warnings,
                     "The merged files were recorded with different modes or filters.");
    if (sum->traced_by != part->traced_by)
        sum->traced_by = TRACED_BY_BOTH;
    sum->patch = *sum->patch ? sum->patch : part->patch;
    sum->libcall_modules = MAX(sum->libcall_modules, part->libcall_modules);
    if (!*sum->untimed_libcalls)
        sum->untimed_libcalls = part->untimed_libcalls;
    if (!*sum->escaping_libcalls)
        sum->escaping_libcalls = part->escaping_libcalls;
    sum->trace_count += part->trace_count;
    sum->file_bytes += part->file_bytes;
    sum->start_realtime_ns = MIN(sum->start_realtime_ns, part->start_realtime_ns);
    sum->duration_ns = MAX(sum->duration_ns, part->duration_ns);
    sum->events += part->events;
    sum->lost_events += part->lost_events;
    sum->guessed_calls += part->guessed_calls;
    sum->damaged |= part->damaged;
    sum->measured_ns += part->measured_ns;
    sum->overhead_ns += part->overhead_ns;
    sum->unexplained_ns += part->unexplained_ns;
    sum->unseen_cpu_ns += part->unseen_cpu_ns;
    sum->samples += part->samples;
}

void merge_shard(Profile *sum, const Profile *part) {
    merge_run(sum, &part->run);
    profile_add(sum, part);
    g_array_append_vals(sum->addresses, part->addresses->data, part->addresses->len);
    g_ptr_array_extend(sum->processes, part->processes, NULL, NULL);
    g_ptr_array_extend(sum->threads, part->threads, NULL, NULL);
    g_array_append_vals(sum->marks, part->marks->data, part->marks->len);
    g_ptr_array_extend(sum->modules, part->modules, NULL, NULL);
    patched_modules_add_all(&sum->patched, &part->patched);
    warnings_append(sum->warnings, part->warnings);
}

static void sum_marks(GArray *marks) {
    g_autoptr(GHashTable) sums = g_hash_table_new(NULL, NULL);
    guint kept = 0;
    for (guint i = 0; i < marks->len; i++) {
        MarkCount mark = g_array_index(marks, MarkCount, i);
        MarkCount *sum = g_hash_table_lookup(sums, mark.label);
        if (sum) {
            sum->count += mark.count;
        } else {
            sum = &g_array_index(marks, MarkCount, kept++);
            *sum = mark;
            g_hash_table_insert(sums, (void *)mark.label, sum);
        }
    }
    g_array_set_size(marks, kept);
}

void merge_finish(Profile *sum) {
    sum_marks(sum->marks);
    drop_repeats(sum->modules, NULL, NULL);
    warnings_drop_repeats(sum->warnings);
    profile_finish(sum);
}
