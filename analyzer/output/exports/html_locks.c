#include "output/exports/html_locks.h"

#include "locks/ranking.h"

static void write_site(const HtmlPage *page, const LockSite *site) {
    html_page_text(page, "name", site->name);
    html_page_text(page, "short", page->output->full_names ? site->name : site->short_name);
    html_page_text(page, "file", site->file);
    json_integer(page->json, "line", site->line);
}

static void write_parties(const HtmlPage *page, const char *key, const GArray *parties) {
    Json *json = page->json;
    json_begin_array(json, key);
    for (guint i = 0; i < parties->len; i++) {
        const LockParty *party = &g_array_index(parties, LockParty, i);
        json_begin_object(json, NULL);
        write_site(page, party->site);
        json_integer(json, "time", party->wait_ns);
        json_integer(json, "waits", (int64_t)party->waits);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_ranked(const HtmlPage *page, const char *key, const GPtrArray *rows) {
    Json *json = page->json;
    json_begin_array(json, key);
    for (guint i = 0; i < rows->len; i++) {
        const RankedLock *row = rows->pdata[i];
        json_begin_object(json, NULL);
        html_page_text(page, "name", row->lock->name);
        json_string(json, "kind", lock_class_name(row->lock->class));
        json_integer(json, "instances", (int64_t)row->lock->instances);
        json_integer(json, "waits", (int64_t)row->waits);
        json_integer(json, "gaveUp", (int64_t)row->gave_up);
        json_integer(json, "time", row->wait_ns);
        json_integer(json, "longest", row->longest_ns);
        json_integer(json, "unowned", row->unowned_ns);
        write_parties(page, "waiters", row->waiters);
        write_parties(page, "holders", row->holders);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_open_wait(const HtmlPage *page, const OpenWait *open) {
    Json *json = page->json;
    const LockWait *wait = &open->wait;
    json_begin_object(json, NULL);
    html_page_text(page, "lock", wait->lock->name);
    json_bool(json, "deadlock", open->is_deadlocked);
    json_integer(json, "tid", wait->thread->tid);
    json_integer(json, "time", wait->ns);
    write_site(page, wait->site);
    json_begin_array(json, "holders");
    for (uint32_t i = 0; i < wait->share_count; i++) {
        json_begin_object(json, NULL);
        json_integer(json, "tid", wait->shares[i].thread->tid);
        write_site(page, wait->shares[i].site);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

void html_write_locks(const HtmlPage *page, const Report *report) {
    Locks *locks = report->profiler ? profiler_locks(report->profiler) : NULL;
    if (!locks || !locks_were_recorded(locks))
        return;
    const Selection *selection = report->selection;
    TimeSpan window = profiler_span(report->profiler, selection);
    g_autoptr(LockRanking) ranking =
        lock_ranking_new(locks, report->profile->threads, window.from_ns, window.to_ns);
    locks_warn(locks, report->profile->warnings);
    if (selection->focus || selection->hide || selection->modules)
        g_ptr_array_add(report->profile->warnings,
                        g_strdup("the page's locks are selected by thread, process and time, and "
                                 "not by --focus, --hide or --module."));

    Json *json = page->json;
    json_begin_object(json, "locks");
    write_ranked(page, "locks", ranking->locks);
    write_ranked(page, "conditions", ranking->conditions);
    json_begin_array(json, "open");
    for (guint i = 0; i < ranking->open_waits->len; i++) {
        const OpenWait *open = &g_array_index(ranking->open_waits, OpenWait, i);
        if (open->wait.lock->class != LOCK_CONDITION || !open->wait.thread->process->exited)
            write_open_wait(page, open);
    }
    json_end_array(json);
    json_end_object(json);
}
