#include "output/top/snapshot.h"

#include "output/top/page.h"
#include "output/value_forms.h"
#include "output/views/view.h"

enum { READABLE_ROWS = 20 };

static void write_functions(const Page *page, Json *json) {
    const Output *output = page->output;
    g_autoptr(GArray) rows = rows_of_page(page);
    int64_t min_time_ns =
        view_min_time_ns(&(Report){.output = *output, .profile = (Profile *)page_profile(page)});
    size_t shown = MIN(rows->len, output_row_limit(output, READABLE_ROWS));
    while (shown > 0 && g_array_index(rows, Row, shown - 1).self_ns < min_time_ns)
        shown--;
    page_write_rows(page, json, (const Row *)rows->data, shown);
    if (shown < rows->len)
        view_note(output, "Hid %s. See more with --limit N or --all.",
                  view_amount(rows->len - shown, "function", NULL).text);
}

static void write_text(const Page *page, unsigned number, bool with_stacks) {
    if (number > 1)
        view_blank_line(page->output);
    page_write_heading(page);
    write_functions(page, NULL);
    view_names_legend(page->output);
    if (!with_stacks)
        return;
    Page stacks = *page;
    stacks.kind = PAGE_STACKS;
    g_autoptr(GArray) rows = rows_of_page(&stacks);
    page_write_rows(&stacks, NULL, (const Row *)rows->data, rows->len);
}

static void write_json_stack(Json *json, const ThreadInfo *thread) {
    json_begin_object(json, NULL);
    json_integer(json, "pid", thread->process->pid);
    json_integer(json, "tid", thread->tid);
    json_string(json, "name", thread->name);
    json_bool(json, "running", thread->running);
    json_begin_array(json, "stack");
    for (guint i = 0; i < thread->open_frames->len; i++)
        json_string(json, NULL, ((const Function *)thread->open_frames->pdata[i])->name);
    json_end_array(json);
    if (thread->open_values) {
        json_begin_array(json, "stack_values");
        for (guint i = 0; i < thread->open_frames->len; i++) {
            json_begin_object(json, NULL);
            values_write_json(json, thread_open_values(thread, i), thread->open_frames->pdata[i]);
            json_end_object(json);
        }
        json_end_array(json);
    }
    json_end_object(json);
}

static void write_json(const Page *page, bool with_stacks) {
    const Monitor *monitor = page->monitor;
    Json *json = json_begin_document(page->output);
    json_bool(json, "running", page->live);
    json_integer(json, "from_ns", monitor->run.duration_ns - page_span_ns(page));
    json_integer(json, "to_ns", monitor->run.duration_ns);
    json_integer(json, "lost_events", (int64_t)monitor->run.lost_events);
    write_functions(page, json);
    if (with_stacks) {
        json_begin_array(json, "threads");
        for (guint i = 0; i < monitor->threads->len; i++)
            write_json_stack(json, &((const WatchedThread *)monitor->threads->pdata[i])->info);
        json_end_array(json);
    }
    json_end_document(json, monitor->warnings);
}

/* One table for all the snapshots, with their numbers in its first column. */
static void write_csv(const Page *page, unsigned number) {
    g_autofree char *label = g_strdup_printf("%u", number);
    Output output = *page->output;
    output.part = &(Part){.kind = "snapshot", .label = label, .first = number == 1};
    Page part = *page;
    part.output = &output;
    write_functions(&part, NULL);
}

void snapshot_write(const Page *page, unsigned number, bool with_stacks) {
    if (page->output->format == FORMAT_JSON)
        write_json(page, with_stacks);
    else if (page->output->format == FORMAT_CSV)
        write_csv(page, number);
    else
        write_text(page, number, with_stacks);
}
