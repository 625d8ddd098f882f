#include "base/units.h"
#include "output/views/lock_phrases.h"
#include "output/views/view.h"

enum { READABLE_LOCKS = 6, READABLE_CONDITIONS = 3, READABLE_PARTIES = 4, READABLE_THREADS = 8 };

#define READABLE_PERCENT 0.1

/* What differs between locks and conditions. */
typedef struct {
    const char *item, *time_title, *holder, *nobody;
    size_t readable;
} Words;

static const Words lock_words = {"lock", "waited", "holder", "(none seen: waking up)",
                                 READABLE_LOCKS};
static const Words condition_words = {"condition", "idle", "signaller",
                                      "(none: timed out, or never)", READABLE_CONDITIONS};

static const LockParty *party_at(const GArray *parties, guint index) {
    return &g_array_index(parties, LockParty, index);
}

static guint count_shown(const Report *report, const GPtrArray *rows, const Words *words) {
    const Pruning *pruning = &report->output.pruning;
    double whole_ns = 0;
    for (guint i = 0; i < rows->len; i++)
        whole_ns += (double)((const RankedLock *)rows->pdata[i])->wait_ns;
    bool is_pruned = output_is_for_people(&report->output) && !pruning->all && !pruning->limit;
    double percent = is_pruned && rows->len > 2 ? READABLE_PERCENT : pruning->min_percent;
    double least_ns = MAX((double)pruning->min_time_ns, whole_ns * percent / 100);
    guint count = 0;
    while (count < MIN(rows->len, output_row_limit(&report->output, words->readable)) &&
           (double)((const RankedLock *)rows->pdata[count])->wait_ns >= least_ns)
        count++;
    return count;
}

/* ---- JSON ---- */

static void write_open_waits(Json *json, const GArray *open_waits) {
    json_begin_array(json, "still_waiting");
    for (guint i = 0; i < open_waits->len; i++) {
        const OpenWait *open = &g_array_index(open_waits, OpenWait, i);
        const LockWait *wait = &open->wait;
        json_begin_object(json, NULL);
        json_string(json, "lock", wait->lock->name);
        json_string(json, "kind", lock_class_name(wait->lock->class));
        json_integer(json, "pid", wait->thread->process->pid);
        json_integer(json, "tid", wait->thread->tid);
        lock_site_write_json(json, wait->site);
        json_integer(json, "wait_ns", wait->ns);
        json_bool(json, "deadlock", open->is_deadlocked);
        json_begin_array(json, "holders");
        for (const LockShare *share = wait->shares; share < wait->shares + wait->share_count;
             share++) {
            json_begin_object(json, NULL);
            json_integer(json, "tid", share->thread->tid);
            lock_site_write_json(json, share->site);
            json_end_object(json);
        }
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
}

/* ---- Text and CSV ---- */

static Table *begin_table(const Output *output, const Words *words) {
    const Column columns[] = {
        {.key = "lock"},
        {.key = "kind"},
        {"wait_ns", words->time_title, 0, 0},
        {.title = "share"},
        {"waits", "waits", 0, 0},
        {"longest_ns", "longest", 0, 1},
        {"role", "", COLUMN_LEFT, 0},
        {"name", "name", COLUMN_ELASTIC, 0},
        {NULL, "", COLUMN_LEFT, 2},
        {.key = "file"},
        {.key = "line"},
    };
    return table_begin(output, NULL, NULL, columns, G_N_ELEMENTS(columns));
}

static void begin_row(Table *table, const RankedLock *row, int64_t ns) {
    table_text(table, row->lock->name);
    table_text(table, lock_class_name(row->lock->class));
    table_duration(table, ns);
}

static void write_total(Table *table, const RankedLock *row) {
    bool is_for_people = table_is_for_people(table);
    g_autoptr(GString) remarks = g_string_new(NULL);
    if (row->lock->instances > 1)
        g_string_append_printf(remarks, ", %s of them", format_count(row->lock->instances).text);
    if (row->gave_up)
        g_string_append_printf(remarks, ", %s timed out", format_count(row->gave_up).text);
    begin_row(table, row, row->wait_ns);
    table_text(table, "");
    table_count(table, row->waits);
    table_duration(table, row->longest_ns);
    table_text(table, is_for_people ? lock_class_name(row->lock->class) : "total");
    table_style(table, STYLE_BOLD);
    table_text(table, is_for_people ? row->lock->name : "");
    table_text(table, remarks->str + (remarks->len ? strlen(", ") : 0));
    table_skip(table);
}

static void write_party(const Output *output, Table *table, const RankedLock *row, const char *role,
                        const LockParty *party) {
    g_autofree char *place = lock_site_place(party->site);
    begin_row(table, row, party->wait_ns);
    table_percent(table, (double)party->wait_ns, (double)row->wait_ns);
    if (party->waits)
        table_count(table, party->waits);
    else
        table_text(table, "");
    table_text(table, "");
    table_affix(table, "  ", NULL);
    table_text(table, role);
    table_text(table, lock_site_name(output, party->site));
    table_style(table, STYLE_DIM);
    table_text(table, place);
    table_text(table, party->site->file);
    table_integer(table, party->site->line);
}

static void write_role(const Output *output, Table *table, const RankedLock *row, const char *role,
                       const GArray *parties) {
    bool is_pruned = output->format == FORMAT_TEXT && !output->pruning.all &&
                     parties->len > READABLE_PARTIES + 1;
    guint shown = is_pruned ? READABLE_PARTIES : parties->len;
    g_autofree char *name = g_strdup_printf("(%u more)", parties->len - shown);
    LockParty others = {.site = &(LockSite){name, name, "", 0}};
    for (guint i = 0; i < parties->len; i++) {
        if (i < shown) {
            write_party(output, table, row, role, party_at(parties, i));
        } else {
            others.wait_ns += party_at(parties, i)->wait_ns;
            others.waits += party_at(parties, i)->waits;
        }
    }
    if (is_pruned)
        write_party(output, table, row, role, &others);
}

static void write_rows(const Report *report, Table *table, const GPtrArray *rows,
                       const Words *words) {
    const Output *output = &report->output;
    for (guint i = 0, count = count_shown(report, rows, words); i < count; i++) {
        const RankedLock *row = rows->pdata[i];
        if (i)
            table_break(table, "");
        write_total(table, row);
        write_role(output, table, row, "waiter", row->waiters);
        write_role(output, table, row, words->holder, row->holders);
        LockParty nobody = {&(LockSite){words->nobody, words->nobody, "", 0},
                            .wait_ns = row->unowned_ns};
        if (output->format == FORMAT_TEXT && row->unowned_ns > row->wait_ns / 100)
            write_party(output, table, row, words->holder, &nobody);
    }
}

static void write_section(const Report *report, const char *title, const GPtrArray *rows,
                          const Words *words) {
    const Output *output = &report->output;
    text_line(output, STYLE_BOLD, "%s", title);
    Table *table = begin_table(output, words);
    write_rows(report, table, rows, words);
    table_end(table);
    guint hidden = rows->len - count_shown(report, rows, words);
    if (hidden)
        view_note(output, "Hid %s with less time. See more with --limit N or --all.",
                  view_amount(hidden, words->item, NULL).text);
}

static void add_whereabouts(GString *text, const Output *output, const LockSite *site) {
    g_autofree char *whereabouts = lock_site_text(output, site);
    g_string_append(text, whereabouts);
}

static void describe_open_wait(const Output *output, const LockWait *wait) {
    const ProcessInfo *process = wait->thread->process;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "thread %u has waited %s%s for %s in ", wait->thread->tid,
                    process->exited || process->running ? "" : "at least ",
                    format_duration(wait->ns).text, wait->lock->name);
    add_whereabouts(text, output, wait->site);
    for (uint32_t i = 0; i < wait->share_count; i++) {
        const ThreadInfo *holder = wait->shares[i].thread;
        g_string_append_printf(text, "; thread %u %s in ", holder->tid,
                               holder == wait->thread ? "itself took it" : "took it");
        add_whereabouts(text, output, wait->shares[i].site);
    }
    text_item(output, "%s", text->str);
}

/* Idle threads are nothing to mention when a program exits. */
static void describe_open_waits(const Output *output, const GArray *open_waits) {
    size_t count = 0, limit = output_row_limit(output, READABLE_THREADS);
    const char *last_title = NULL;
    for (guint i = 0; i < open_waits->len; i++) {
        const OpenWait *open = &g_array_index(open_waits, OpenWait, i);
        if ((open->wait.lock->class == LOCK_CONDITION && open->wait.thread->process->exited) ||
            ++count > limit)
            continue;
        const char *title = open->is_deadlocked ? "Deadlock" : "Still waiting at the end";
        if (g_strcmp0(title, last_title) != 0)
            text_line(output, open->is_deadlocked ? STYLE_RED : STYLE_BOLD, "%s", title);
        last_title = title;
        describe_open_wait(output, &open->wait);
    }
    if (count > limit)
        view_note(output, "Hid %s. See them with --all.",
                  view_amount(count - limit, "thread", NULL).text);
    if (count)
        view_blank_line(output);
}

static void write_text(const Report *report, const LockRanking *ranking) {
    const Output *output = &report->output;
    describe_open_waits(output, ranking->open_waits);
    if (ranking->locks->len)
        write_section(report, "Locks, by the time that threads waited for them", ranking->locks,
                      &lock_words);
    else
        text_line(output, STYLE_PLAIN, "No thread had to wait for a pthread, C11 or C++ lock.");
    if (ranking->conditions->len) {
        view_blank_line(output);
        write_section(report, "Condition variables: idleness, not contention", ranking->conditions,
                      &condition_words);
    }
    const GPtrArray *processes = report->profile->processes;
    if (processes->len && ((const ProcessInfo *)processes->pdata[0])->detached)
        view_note(output, "Waits that began before --attach are not seen, nor is a deadlock from "
                          "then. --threads shows where each thread stands.");
}

static bool write_locks(Report *report, GError **error) {
    (void)error;
    const Selection *selection = report->selection;
    GPtrArray *warnings = report->profile->warnings;
    Locks *locks = profiler_locks(report->profiler);
    TimeSpan window = profiler_span(report->profiler, selection);
    g_autoptr(LockRanking) ranking =
        lock_ranking_new(locks, report->profile->threads, window.from_ns, window.to_ns);
    locks_warn(locks, warnings);
    if (!locks_were_recorded(locks))
        g_ptr_array_add(warnings, g_strdup("this trace has no locks. Record again with "
                                           "FTRACE_LOCKS=1, or with --run --locks."));
    else if (selection->focus || selection->hide || selection->modules)
        g_ptr_array_add(warnings, g_strdup("--locks selects by thread, process and time, and not "
                                           "by --focus, --hide or --module."));

    Json *json = view_begin(report);
    if (json) {
        lock_rows_write_json(json, LOCK_MUTEX, ranking->locks,
                             count_shown(report, ranking->locks, &lock_words));
        lock_rows_write_json(json, LOCK_CONDITION, ranking->conditions,
                             count_shown(report, ranking->conditions, &condition_words));
        write_open_waits(json, ranking->open_waits);
    } else if (report->output.format != FORMAT_TEXT) {
        Table *table = begin_table(&report->output, &lock_words);
        write_rows(report, table, ranking->locks, &lock_words);
        write_rows(report, table, ranking->conditions, &condition_words);
        table_end(table);
    } else if (locks_were_recorded(locks)) {
        write_text(report, ranking);
    }
    view_end(report, json);
    return true;
}

const Writer locks_view = {
    .name = "locks",
    .summary = "Who waited for which lock, and who held it; with --run, records that",
    .flags = WRITER_NEEDS_TRACE,
    .write = write_locks,
};
