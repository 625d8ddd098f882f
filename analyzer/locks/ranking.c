#include "locks/ranking.h"

typedef struct {
    LockRanking *ranking;
    GHashTable *rows; /* a Lock to its RankedLock */
} Ranker;

static void add_time(int64_t *sum, int64_t ns) {
    *sum = MIN(*sum + ns, MAX_NS);
}

/* ---- Parties ---- */

static void merge_party(LockParty *sum, const LockParty *part) {
    add_time(&sum->wait_ns, part->wait_ns);
    sum->waits += part->waits;
    if (part->longest_ns >= sum->longest_ns) {
        sum->longest_ns = part->longest_ns;
        sum->thread = part->thread;
    }
}

static void add_party(GArray *parties, LockParty part) {
    guint at = 0;
    while (at < parties->len && g_array_index(parties, LockParty, at).site != part.site)
        at++;
    if (at == parties->len)
        g_array_append_val(parties, part);
    else
        merge_party(&g_array_index(parties, LockParty, at), &part);
}

static int compare_parties(const void *left, const void *right) {
    const LockParty *a = left, *b = right;
    if (a->wait_ns != b->wait_ns)
        return a->wait_ns > b->wait_ns ? -1 : 1;
    return strcmp(a->site->name, b->site->name);
}

/* From sites to functions. */
static void merge_parties(GArray *parties) {
    g_array_sort(parties, compare_parties);
    LockParty *all = (LockParty *)parties->data;
    guint kept = 0;
    for (guint i = 0; i < parties->len; i++) {
        guint at = 0;
        while (at < kept && (all[at].site->name != all[i].site->name ||
                             strcmp(all[at].site->file, all[i].site->file) != 0))
            at++;
        if (at == kept)
            all[kept++] = all[i];
        else
            merge_party(&all[at], &all[i]);
    }
    g_array_set_size(parties, kept);
    g_array_sort(parties, compare_parties);
}

/* ---- Locks ---- */

static RankedLock *row_of(Ranker *ranker, const Lock *lock) {
    RankedLock *row = g_hash_table_lookup(ranker->rows, lock);
    if (!row) {
        row = g_new(RankedLock, 1);
        *row = (RankedLock){.lock = lock,
                            .waiters = g_array_new(false, false, sizeof(LockParty)),
                            .holders = g_array_new(false, false, sizeof(LockParty))};
        g_hash_table_insert(ranker->rows, (void *)lock, row);
        LockRanking *ranking = ranker->ranking;
        g_ptr_array_add(lock->class == LOCK_CONDITION ? ranking->conditions : ranking->locks, row);
    }
    return row;
}

static void add_open_wait(LockRanking *ranking, const LockWait *wait) {
    OpenWait open = {.wait = *wait};
    open.wait.shares = g_new(LockShare, wait->share_count);
    open.wait.share_count = 0;
    for (uint32_t i = 0; i < wait->share_count; i++)
        if (wait->shares[i].thread)
            open.wait.shares[open.wait.share_count++] = wait->shares[i];
    g_array_append_val(ranking->open_waits, open);
}

static void add_wait(void *data, const LockWait *wait) {
    Ranker *ranker = data;
    RankedLock *row = row_of(ranker, wait->lock);
    row->waits += wait->count;
    row->gave_up += wait->gave_up ? wait->count : 0;
    row->unfinished += wait->unfinished;
    add_time(&row->wait_ns, wait->ns);
    row->longest_ns = MAX(row->longest_ns, wait->longest_ns);
    add_party(row->waiters,
              (LockParty){wait->site, wait->ns, wait->count, wait->thread, wait->longest_ns});
    int64_t left_ns = wait->ns;
    for (uint32_t i = 0; i < wait->share_count; i++) {
        int64_t ns = MIN(wait->shares[i].ns, left_ns);
        add_party(row->holders,
                  (LockParty){wait->shares[i].site, ns, 0, wait->shares[i].thread, ns});
        left_ns -= ns;
    }
    add_time(&row->unowned_ns, left_ns);
    if (wait->unfinished)
        add_open_wait(ranker->ranking, wait);
}

static int compare_rows(const void *left, const void *right) {
    const RankedLock *a = *(void *const *)left, *b = *(void *const *)right;
    if (a->wait_ns != b->wait_ns)
        return a->wait_ns > b->wait_ns ? -1 : 1;
    return strcmp(a->lock->name, b->lock->name);
}

static void finish_rows(GPtrArray *rows) {
    for (guint i = 0; i < rows->len; i++) {
        merge_parties(((RankedLock *)rows->pdata[i])->waiters);
        merge_parties(((RankedLock *)rows->pdata[i])->holders);
    }
    g_ptr_array_sort(rows, compare_rows);
}

/* ---- Deadlocks ---- */

/* `waits` leads from a ThreadInfo to its open LockWait. */
static bool waits_for_itself(GHashTable *waits, const LockWait *first) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_ptr_array_add(pending, (void *)first);
    while (pending->len) {
        const LockWait *wait = g_ptr_array_steal_index(pending, pending->len - 1);
        for (uint32_t i = 0; i < wait->share_count; i++) {
            LockWait *next = g_hash_table_lookup(waits, wait->shares[i].thread);
            if (next == first)
                return true;
            if (next && g_hash_table_add(seen, next))
                g_ptr_array_add(pending, next);
        }
    }
    return false;
}

static int urgency_of(const OpenWait *open) {
    return open->is_deadlocked + (open->wait.lock->class != LOCK_CONDITION);
}

static int compare_open_waits(const void *left, const void *right) {
    const OpenWait *a = left, *b = right;
    if (urgency_of(a) != urgency_of(b))
        return urgency_of(b) - urgency_of(a);
    return (a->wait.ns < b->wait.ns) - (a->wait.ns > b->wait.ns);
}

static void find_deadlocks(GArray *open_waits) {
    g_autoptr(GHashTable) waits = g_hash_table_new(NULL, NULL);
    OpenWait *all = (OpenWait *)open_waits->data;
    for (guint i = 0; i < open_waits->len; i++)
        g_hash_table_insert(waits, (void *)all[i].wait.thread, &all[i].wait);
    for (guint i = 0; i < open_waits->len; i++)
        all[i].is_deadlocked = waits_for_itself(waits, &all[i].wait);
    g_array_sort(open_waits, compare_open_waits);
}

/* ---- The ranking ---- */

static void free_row(void *data) {
    RankedLock *row = data;
    g_array_unref(row->waiters);
    g_array_unref(row->holders);
    g_free(row);
}

static void clear_open_wait(void *open) {
    g_free(((OpenWait *)open)->wait.shares);
}

LockRanking *lock_ranking_new(Locks *locks, const GPtrArray *threads, int64_t from_ns,
                              int64_t to_ns) {
    LockRanking *ranking = g_new(LockRanking, 1);
    *ranking = (LockRanking){g_ptr_array_new_with_free_func(free_row),
                             g_ptr_array_new_with_free_func(free_row),
                             g_array_new(false, false, sizeof(OpenWait))};
    g_array_set_clear_func(ranking->open_waits, clear_open_wait);
    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < threads->len; i++)
        locks_visit(locks, threads->pdata[i], from_ns, to_ns, add_wait, &(Ranker){ranking, rows});
    finish_rows(ranking->locks);
    finish_rows(ranking->conditions);
    find_deadlocks(ranking->open_waits);
    return ranking;
}

void lock_ranking_free(LockRanking *ranking) {
    g_ptr_array_unref(ranking->locks);
    g_ptr_array_unref(ranking->conditions);
    g_array_unref(ranking->open_waits);
    g_free(ranking);
}
