#include "attach/borrowing.h"

#include "attach/obstacles.h"
#include "base/error.h"

enum { PATIENCE_US = 10 * G_USEC_PER_SEC, PASSES_PER_LOOK = 16 };

typedef struct {
    Target *target;
    uint64_t stub;
    Borrowing kind;
    Errand *errand;
    void *data;
    GHashTable *served; /* thread ids */
} Search;

typedef enum { PASS_DONE, PASS_AGAIN, PASS_FAILED } Pass;

static Pass fail_stuck(const Search *search, pid_t tid, GError **error) {
    fail(error,
         "thread %d of process %d does not respond: it may be waiting for a disk, or for a "
         "lock of the loader's. Try again later.",
         tid, search->target->pid);
    return PASS_FAILED;
}

static Pass try_thread(Search *search, Unwinder *unwinder, pid_t tid, GError **error) {
    Session session = {.stub = search->stub};
    TraceeOutcome outcome = tracee_stop(&session.tracee, search->target, tid);
    if (outcome == TRACEE_GONE)
        return search->kind >= BORROW_EACH ? PASS_DONE : PASS_AGAIN;
    if (outcome == TRACEE_STUCK)
        return fail_stuck(search, tid, error);
    if (outcome == TRACEE_REFUSED) {
        obstacles_explain_refusal(search->target->pid, error);
        return PASS_FAILED;
    }
    Whereabouts place = whereabouts_of(unwinder, &session.tracee);
    if (place.is_in_shim || (search->kind == BORROW_LOADER && !place.may_load)) {
        tracee_release(&session.tracee);
        return search->kind == BORROW_OTHERS ? PASS_DONE : PASS_AGAIN;
    }
    bool is_done = false;
    if (session_begin(&session)) {
        is_done = search->errand(&session, place, search->data);
        session_end(&session);
    }
    g_autofree char *state = session.is_broken ? target_status(tid, "State") : NULL;
    if (state && *state && *state != 'Z')
        return fail_stuck(search, tid, error);
    return is_done ? PASS_DONE : PASS_AGAIN;
}

/* Threads that start after the first pass have nothing to do with it. */
static Pass make_pass(Search *search, Unwinder *unwinder, GArray *threads, GError **error) {
    Pass whole = search->kind >= BORROW_EACH ? PASS_DONE : PASS_AGAIN;
    for (guint i = 0; i < threads->len; i++) {
        pid_t tid = g_array_index(threads, pid_t, i);
        if (g_hash_table_contains(search->served, GINT_TO_POINTER(tid)))
            continue;
        Pass pass = try_thread(search, unwinder, tid, error);
        if (pass == PASS_FAILED || (pass == PASS_DONE && search->kind < BORROW_EACH))
            return pass;
        if (pass == PASS_DONE)
            g_hash_table_add(search->served, GINT_TO_POINTER(tid));
        else
            whole = PASS_AGAIN;
    }
    return whole;
}

bool borrow_threads(Target *target, uint64_t stub, Borrowing kind, Errand *errand, void *data,
                    GError **error) {
    g_autoptr(GHashTable) served = g_hash_table_new(NULL, NULL);
    Search search = {target, stub, kind, errand, data, served};
    g_autoptr(GArray) first_threads = target_threads(target->pid);
    for (int64_t deadline = 0; !deadline || g_get_monotonic_time() < deadline;) {
        if (!target_refresh(target))
            return kind != BORROW_LOADER || fail(error, "process %d has ended", target->pid);
        g_autoptr(Unwinder) unwinder = unwinder_new(target);
        tracees_watch(target);
        for (int i = 0; i < PASSES_PER_LOOK; i++, tracees_idle()) {
            g_autoptr(GArray) threads =
                kind >= BORROW_EACH ? g_array_ref(first_threads) : target_threads(target->pid);
            Pass pass = make_pass(&search, unwinder, threads, error);
            if (pass != PASS_AGAIN)
                return pass == PASS_DONE;
        }
        deadline = deadline ? deadline : g_get_monotonic_time() + PATIENCE_US;
    }
    if (kind == BORROW_LOADER)
        return fail(error,
                    "for 10 s, every thread of process %d was inside the C library, the "
                    "allocator, the loader or a signal handler, where loading the shim could harm "
                    "it. Try again, or start it with ftrace-analyze --run --patch.",
                    target->pid);
    return fail(error,
                "for 10 s, a thread of process %d was inside the shim, or had no room on its "
                "stack. Try again later.",
                target->pid);
}
