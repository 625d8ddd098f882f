#include "output/views/lock_phrases.h"

#include "base/units.h"
#include "output/views/view.h"

enum { NOTABLE_PARTS = 20 }; /* of a call or of a wait */

const char *lock_site_name(const Output *output, const LockSite *site) {
    return output->format == FORMAT_TEXT && !output->full_names ? site->short_name : site->name;
}

char *lock_site_place(const LockSite *site) {
    g_autofree char *file = g_path_get_basename(site->file);
    return *site->file ? g_strdup_printf("%s:%u", file, site->line) : g_strdup("");
}

char *lock_site_text(const Output *output, const LockSite *site) {
    g_autofree char *place = lock_site_place(site);
    return g_strdup_printf(*place ? "%s (%s)" : "%s%s", lock_site_name(output, site), place);
}

/* ---- JSON ---- */

void lock_site_write_json(Json *json, const LockSite *site) {
    json_string(json, "name", site->name);
    json_string(json, "file", site->file);
    json_integer(json, "line", site->line);
}

static void write_parties(Json *json, const char *key, const GArray *parties, bool have_counts) {
    json_begin_array(json, key);
    for (guint i = 0; i < parties->len; i++) {
        const LockParty *party = &g_array_index(parties, LockParty, i);
        json_begin_object(json, NULL);
        lock_site_write_json(json, party->site);
        if (have_counts)
            json_integer(json, "waits", (int64_t)party->waits);
        json_integer(json, "wait_ns", party->wait_ns);
        if (party->thread)
            json_integer(json, "tid", party->thread->tid);
        else
            json_string(json, "tid", NULL);
        json_end_object(json);
    }
    json_end_array(json);
}

void lock_rows_write_json(Json *json, LockClass class, const GPtrArray *rows, guint count) {
    bool is_idle = class == LOCK_CONDITION;
    json_begin_array(json, is_idle ? "conditions" : "locks");
    for (guint i = 0; i < count; i++) {
        const RankedLock *row = rows->pdata[i];
        json_begin_object(json, NULL);
        json_string(json, is_idle ? "condition" : "lock", row->lock->name);
        json_string(json, "kind", lock_class_name(row->lock->class));
        json_integer(json, "instances", (int64_t)row->lock->instances);
        json_integer(json, "waits", (int64_t)row->waits);
        json_integer(json, "gave_up", (int64_t)row->gave_up);
        json_integer(json, "unfinished", (int64_t)row->unfinished);
        json_integer(json, "wait_ns", row->wait_ns);
        json_integer(json, "longest_ns", row->longest_ns);
        json_integer(json, is_idle ? "unsignalled_ns" : "unheld_ns", row->unowned_ns);
        write_parties(json, "waiters", row->waiters, true);
        write_parties(json, is_idle ? "signallers" : "holders", row->holders, false);
        json_end_object(json);
    }
    json_end_array(json);
}

/* ---- One call ---- */

/* NULL if locks were not recorded. */
static LockRanking *rank_call(const Report *report, const ThreadInfo *thread, const Call *call) {
    Locks *locks = profiler_locks(report->profiler);
    if (!locks_were_recorded(locks))
        return NULL;
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    g_ptr_array_add(threads, (void *)thread);
    return lock_ranking_new(locks, threads, call->start_ns, MAX(call->end_ns, 1));
}

static void describe_row(const Output *output, const RankedLock *row, GString *text) {
    bool is_idle = row->lock->class == LOCK_CONDITION;
    g_autofree char *waiter =
        lock_site_text(output, g_array_index(row->waiters, LockParty, 0).site);
    g_string_printf(text, "Waited %s for ", format_duration(row->wait_ns).text);
    if (row->lock->is_variable)
        g_string_append_printf(text, "%s%s", is_idle ? "the condition " : "", row->lock->name);
    else
        g_string_append_printf(text, "a %s", is_idle ? "condition" : "lock");
    g_string_append_printf(text, " in %s", waiter);
    if (row->waits > 1)
        g_string_append_printf(text, ", %s", view_amount(row->waits, "time", NULL).text);

    guint shown = 0;
    for (; shown < MIN(row->holders->len, 3); shown++) {
        const LockParty *party = &g_array_index(row->holders, LockParty, shown);
        if (shown && party->wait_ns < row->wait_ns / NOTABLE_PARTS)
            break;
        g_autofree char *holder = lock_site_text(output, party->site);
        g_string_append_printf(text, "%s by %s",
                               shown     ? ", and"
                               : is_idle ? "; signalled"
                                         : "; held",
                               holder);
        if (party->thread)
            g_string_append_printf(text, " in thread %u", party->thread->tid);
        if (party->wait_ns < row->wait_ns - row->wait_ns / NOTABLE_PARTS)
            g_string_append_printf(text, is_idle ? " after %s" : " for %s",
                                   format_duration(party->wait_ns).text);
    }
    if (!is_idle && row->unowned_ns > row->wait_ns / 2)
        g_string_append_printf(text,
                               "; for %s nobody was seen to hold it, as while the thread woke",
                               format_duration(row->unowned_ns).text);
}

static int compare_rows(const void *left, const void *right) {
    const RankedLock *a = *(void *const *)left, *b = *(void *const *)right;
    return (a->wait_ns < b->wait_ns) - (a->wait_ns > b->wait_ns);
}

void call_waits_write_text(const Report *report, const ThreadInfo *thread, const Call *call,
                           guint most, bool is_indented) {
    g_autoptr(LockRanking) ranking = rank_call(report, thread, call);
    if (!ranking)
        return;
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    g_ptr_array_extend(rows, ranking->locks, NULL, NULL);
    g_ptr_array_extend(rows, ranking->conditions, NULL, NULL);
    g_ptr_array_sort(rows, compare_rows);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < MIN(rows->len, most); i++) {
        const RankedLock *row = rows->pdata[i];
        if (row->wait_ns <= call->total_ns / NOTABLE_PARTS)
            break;
        describe_row(&report->output, row, text);
        if (is_indented)
            text_item(&report->output, "%s", text->str);
        else
            text_paragraph(&report->output, STYLE_PLAIN, "%s", text->str);
    }
}

void call_waits_write_json(const Report *report, const ThreadInfo *thread, const Call *call,
                           Json *json) {
    g_autoptr(LockRanking) ranking = rank_call(report, thread, call);
    if (ranking) {
        lock_rows_write_json(json, LOCK_MUTEX, ranking->locks, ranking->locks->len);
        lock_rows_write_json(json, LOCK_CONDITION, ranking->conditions, ranking->conditions->len);
    }
}
