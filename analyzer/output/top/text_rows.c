/* The pages that are lines of text: stacks, the program's output, and help. */
#include <fcntl.h>
#include <unistd.h>

#include "base/units.h"
#include "output/top/rows.h"
#include "output/value_forms.h"
#include "output/views/view.h"

enum { INNER_FRAMES_SHOWN = 24, OUTER_FRAMES_SHOWN = 6, OUTPUT_TAIL_BYTES = 64 << 10 };

/* ---- Stacks ---- */

static bool search_finds_thread(const Page *page, const char *label, const GPtrArray *frames) {
    for (guint i = 0; i < frames->len; i++)
        if (search_finds_function(page, frames->pdata[i]))
            return true;
    return search_finds_text(page, label);
}

static void add_frame(GArray *rows, const Page *page, const Function *function, const char *values,
                      const char *note) {
    Row *row = rows_add_text(rows, STYLE_PLAIN, "    %s%s  (%s)%s",
                             text_function_name(page->output, function), values,
                             function->module->name, note);
    row->function = function;
}

/* Innermost first. A function that calls itself is one row, and a deep stack shows its two ends. */
static void add_frames(GArray *rows, const Page *page, const ThreadInfo *thread) {
    const GPtrArray *frames = thread->open_frames;
    bool shows_all = page->output->pruning.all || page->thread;
    for (guint left = frames->len, shown = 0; left > 0; shown++) {
        if (shown == INNER_FRAMES_SHOWN && left > OUTER_FRAMES_SHOWN + 1 && !shows_all) {
            rows_add_text(rows, STYLE_DIM, "    (%s more)",
                          format_count(left - OUTER_FRAMES_SHOWN).text);
            left = OUTER_FRAMES_SHOWN;
        }
        const Function *function = frames->pdata[left - 1];
        const Values *values = thread_open_values(thread, left - 1);
        guint repeats = 0;
        for (; left > 0 && frames->pdata[left - 1] == function &&
               values_equal(thread_open_values(thread, left - 1), values);
             left--)
            repeats++;
        g_autofree char *depth = g_strdup_printf(", %s deep", format_count(repeats).text);
        g_autofree char *text = values_text(values, function, false);
        add_frame(rows, page, function, text, repeats > 1 ? depth : "");
    }
}

/* Samples have no stack, but they show what a thread outside traced code is doing. */
static void add_sampled_place(GArray *rows, const Page *page, WatchedThread *thread) {
    const GArray *costs = monitor_profile(page->monitor, thread, page->since_start)->functions;
    const Function *busiest = costs->len ? g_array_index(costs, FunctionCost, 0).function : NULL;
    if (busiest && busiest->kind == FUNCTION_SAMPLED)
        add_frame(rows, page, busiest, "", ", most often sampled");
    else if (thread->info.open_frames->len == 0)
        rows_add_text(rows, STYLE_DIM, "    in no traced function");
}

static void add_stack(GArray *rows, const Page *page, WatchedThread *thread) {
    const ThreadInfo *info = &thread->info;
    g_autofree char *label = view_thread_label(page->output, info);
    if (!search_finds_thread(page, label, info->open_frames))
        return;
    int64_t quiet_ns = page->monitor->run.duration_ns - thread->last_call_ns;
    Row *title;
    if (!info->running)
        title = rows_add_text(rows, STYLE_BOLD, "%s: as it ended", label);
    else if (quiet_ns > 0 && info->open_frames->len > 0)
        title = rows_add_text(rows, STYLE_YELLOW, "%s: no call for at least %s", label,
                              format_duration(quiet_ns).text);
    else
        title = rows_add_text(rows, STYLE_BOLD, "%s", label);
    title->id = (uintptr_t)thread;
    title->thread = thread;
    add_sampled_place(rows, page, thread);
    add_frames(rows, page, info);
}

void rows_add_stacks(GArray *rows, const Page *page) {
    const GPtrArray *threads = page->monitor->threads;
    for (guint i = 0; i < threads->len; i++) {
        WatchedThread *thread = threads->pdata[i];
        const ThreadInfo *info = &thread->info;
        bool is_of_interest = info->running || (!page->monitor->running && info->open_frames->len);
        if (page->thread ? thread == page->thread : is_of_interest)
            add_stack(rows, page, thread);
    }
}

/* ---- The program's output ---- */

static GString *read_tail(const char *path) {
    GString *tail = g_string_new(NULL);
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return tail;
    off_t size = lseek(fd, 0, SEEK_END);
    g_string_set_size(tail, OUTPUT_TAIL_BYTES);
    ssize_t got = pread(fd, tail->str, tail->len, MAX(size - OUTPUT_TAIL_BYTES, 0));
    close(fd);
    return g_string_set_size(tail, MAX(got, 0));
}

void rows_add_output(GArray *rows, const Page *page) {
    g_autoptr(GString) tail = read_tail(page->program_output);
    for (size_t i = 0; i < tail->len; i++)
        if (tail->str[i] == '\0')
            tail->str[i] = ' ';
    g_string_replace(tail, "\t", "    ", 0);
    g_string_replace(tail, "\r\n", "\n", 0);
    g_auto(GStrv) lines = g_strsplit_set(g_strchomp(tail->str), "\r\n", -1);
    for (char **line = lines; *line; line++)
        if (search_finds_text(page, *line))
            rows_add_text(rows, STYLE_PLAIN, "%s", *line);
}

/* ---- Help ---- */

static const char *const help_lines[] = {
    "f            functions",
    "c            call tree; Right and Left open and close a node",
    "t            threads; Enter picks one",
    "w            where each thread is now: its stack, innermost first",
    "o            the program's output, with --run",
    "Enter        callers and callees of the function",
    "Esc          drop the search, or go back",
    "i            last interval, or since the start",
    "a            all threads, or only those that worked",
    "s            sort by self time, total time, calls or name",
    "/            search functions and modules",
    "p, Space     pause the screen; the program goes on",
    "Up, Down     move; also j, k, Page Up, Page Down, Home and End",
    "q            quit; a program that --run started is ended",
    "",
    "~            too short, or too seldom sampled, to be timed reliably",
    "-            known from samples alone, so its calls are not counted",
    "#2           one of several functions that look alike; see --full-names",
};

static void add_wrapped(GArray *rows, const Page *page, const char *paragraph) {
    g_autofree char *text = NULL;
    size_t size = 0;
    Output output = {.stream = open_memstream(&text, &size), .width = page->output->width};
    text_paragraph(&output, STYLE_PLAIN, "%s", paragraph);
    fclose(output.stream);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        rows_add_text(rows, STYLE_YELLOW, "%s", *line);
}

void rows_add_help(GArray *rows, const Page *page) {
    const GPtrArray *warnings = page->monitor->warnings;
    for (guint i = 0; i < warnings->len; i++)
        add_wrapped(rows, page, warnings->pdata[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(help_lines); i++)
        rows_add_text(rows, STYLE_PLAIN, "%s", help_lines[i]);
}
