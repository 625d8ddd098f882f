#include "sources/merge.h"

void warnings_add(GPtrArray *warnings, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!g_ptr_array_find_with_equal_func(warnings, text, g_str_equal, NULL))
        g_ptr_array_add(warnings, g_steal_pointer(&text));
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
    sum->trace_count += part->trace_count;
    sum->file_bytes += part->file_bytes;
    sum->start_realtime_ns = MIN(sum->start_realtime_ns, part->start_realtime_ns);
    sum->duration_ns = MAX(sum->duration_ns, part->duration_ns);
    sum->events += part->events;
    sum->lost_events += part->lost_events;
    sum->damaged |= part->damaged;
    sum->measured_ns += part->measured_ns;
    sum->overhead_ns += part->overhead_ns;
    sum->samples += part->samples;
}

static void merge_mark(GArray *marks, const MarkCount *mark) {
    for (guint i = 0; i < marks->len; i++) {
        MarkCount *known = &g_array_index(marks, MarkCount, i);
        if (known->label == mark->label) {
            known->count += mark->count;
            return;
        }
    }
    g_array_append_val(marks, *mark);
}

void merge_shard(Profile *sum, const Profile *part) {
    merge_run(sum, &part->run);
    profile_add(sum, part);
    g_array_append_vals(sum->addresses, part->addresses->data, part->addresses->len);
    g_ptr_array_extend(sum->processes, part->processes, NULL, NULL);
    g_ptr_array_extend(sum->threads, part->threads, NULL, NULL);
    for (guint i = 0; i < part->marks->len; i++)
        merge_mark(sum->marks, &g_array_index(part->marks, MarkCount, i));
    for (guint i = 0; i < part->modules->len; i++)
        if (!g_ptr_array_find(sum->modules, part->modules->pdata[i], NULL))
            g_ptr_array_add(sum->modules, part->modules->pdata[i]);
    for (guint i = 0; i < part->warnings->len; i++)
        warnings_add(sum->warnings, "%s", (const char *)part->warnings->pdata[i]);
}
