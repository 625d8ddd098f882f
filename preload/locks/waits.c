#include "locks/waits.h"

#include "locks/journal.h"
#include "stack/site_cache.h"

/* A thread that is signalled takes about this long to wake, so a shorter hold has not kept it. */
enum { WAKING_NS = 50000 };
static uint64_t waking_ticks;

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)

void waits_begin(void) {
    waking_ticks = clock_ticks_in(clock_rate(clock_sync()), WAKING_NS);
}

static uint64_t later(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

/* ---- Shares ---- */

static void clear_shares(Locker *waiter, uint64_t now) {
    FtLockState *state = waiter->state;
    for (size_t i = 0; i < FT_MOST_SHARES && LOAD(state->shares[i].thread); i++)
        state->shares[i] = (FtLockShare){0};
    STORE(state->held, 0);
    STORE(state->wait.woken, 0);
    STORE(waiter->counted_from, now);
    STORE(waiter->counted_to, now);
}

/* The last one is for all further sites. Readers may come here side by side. */
static FtLockShare *share_for(FtLockState *state, uint32_t site, uint32_t thread) {
    FtLockShare *share = state->shares;
    for (; share < state->shares + FT_MOST_SHARES - 1; share++) {
        uint32_t none = 0;
        if (!LOAD(share->thread) &&
            __atomic_compare_exchange_n(&share->thread, &none, thread, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            STORE(share->site, site);
        if (LOAD(share->site) == site)
            break;
    }
    return share;
}

static void add_share(Locker *waiter, FtLockHold hold, uint32_t thread, uint64_t now) {
    FtLockState *state = waiter->state;
    uint64_t from = later(hold.since, LOAD(waiter->counted_from));
    if (from >= now || (hold.kind == FT_LOCK_READ && waiter->ignores_readers))
        return;
    FtLockShare *share = share_for(state, hold.site, thread);
    if (__atomic_fetch_add(&share->ticks, now - from, __ATOMIC_RELAXED) <= now - from)
        STORE(share->thread, thread);
    uint64_t counted = later(from, __atomic_exchange_n(&waiter->counted_to, now, __ATOMIC_RELAXED));
    uint64_t held = LOAD(state->held) + (now > counted ? now - counted : 0);
    STORE(state->held, later(held, now - from));
}

/* For a wait that no release has ended. */
static void add_present_holders(Locker *waiter, uint64_t now, bool are_dead) {
    EACH_WAITER_ROW (row) {
        FtLockState *state = row->locker->state;
        uint32_t count = are_dead && row->locker == waiter ? 0 : LOAD(state->hold_count);
        for (uint32_t i = 0; i < count && i < FT_MOST_HOLDS; i++)
            if (state->holds[i].lock == waiter->state->wait.lock) {
                add_share(waiter, state->holds[i], row->locker->index, now);
                if (are_dead)
                    state->holds[i].lock = 0;
                break;
            }
    }
}

/* Copies the shares, scaled down to add up to at most `most`. Returns how many there are. */
static uint16_t take_shares(const FtLockState *state, uint64_t most, FtLockShare *shares) {
    uint64_t sum = 0, held = LOAD(state->held);
    uint16_t count = 0;
    for (; count < FT_MOST_SHARES && LOAD(state->shares[count].thread); count++)
        sum += (shares[count] = state->shares[count]).ticks;
    most = held < most ? held : most;
    if (sum <= most)
        return count;
    unsigned shift = sum >> 31 ? 33 - (unsigned)__builtin_clzll(sum) : 0;
    for (uint16_t i = 0; i < count; i++)
        shares[i].ticks = (shares[i].ticks >> shift) * (most >> shift) / ((sum >> shift) + 1)
                          << shift;
    return count;
}

/* ---- Holding ---- */

void waits_forget_hold(FtLockState *state, uint32_t index) {
    uint32_t count = state->hold_count;
    if (index >= count || count > FT_MOST_HOLDS)
        return;
    for (; index + 1 < count; index++)
        state->holds[index] = state->holds[index + 1];
    state->hold_count = count - 1;
}

/* The latest hold of that lock, or -1. */
static int find_hold(const FtLockState *state, uintptr_t lock) {
    uint32_t count = state->hold_count;
    int index = count <= FT_MOST_HOLDS ? (int)count - 1 : -1;
    while (index >= 0 && state->holds[index].lock != lock)
        index--;
    return index;
}

static void tell_waiters(const Locker *locker, FtLockHold hold) {
    uint64_t now = clock_ticks();
    EACH_WAITER_ROW (row)
        if (__atomic_load_n(&row->lock, __ATOMIC_ACQUIRE) == hold.lock && row->locker != locker) {
            add_share(row->locker, hold, locker->index, now);
            STORE(row->locker->state->wait.woken, now);
            STORE(row->locker->state->wait.waker, locker->index);
        }
}

void waits_release(Locker *locker, uintptr_t lock, Release release, const Caller *caller) {
    FtLockState *state = locker->state;
    int index = find_hold(state, lock);
    FtLockHold hold = index >= 0 ? state->holds[index] : (FtLockHold){.lock = lock};
    if (index >= 0)
        waits_forget_hold(state, (uint32_t)index);
    else if (state->mutex == lock) /* a cancelled wait for a condition has taken it back */
        waits_finish(locker, ENDING_GAVE_UP);

    /* A wrapper that waits in a loop is still running when it waits again. */
    bool waits_again = release == RELEASE_TO_WAIT && locker->candidates.is_of_condition;
    if (locker->candidates.lock == lock && !waits_again)
        sites_find_holder(locker, hold.site, caller);

    if (release == RELEASE_NOTHING || !waiters_may_want(lock) ||
        (hold.kind == FT_LOCK_READ && find_hold(state, lock) >= 0))
        return;
    if (index < 0) /* it was taken unseen, or by another thread */
        hold.site = sites_unwind(locker, caller, 0);
    tell_waiters(locker, hold);
}

static bool may_be_woken(const WaiterRow *row, uintptr_t condition) {
    return __atomic_load_n(&row->condition, __ATOMIC_ACQUIRE) == condition &&
           !LOAD(row->locker->state->is_surely_woken);
}

/* Which of several threads a signal wakes is not known, so each takes the latest for its own. */
void waits_signal(Locker *locker, uintptr_t condition, bool wakes_all, const Caller *caller) {
    uint32_t count = 0;
    EACH_WAITER_ROW (row)
        count += may_be_woken(row, condition);
    if (!count)
        return;
    FtLockShare signal = {.site = sites_unwind(locker, caller, 0), .thread = locker->index};
    signal.ticks = clock_ticks();
    EACH_WAITER_ROW (row)
        if (may_be_woken(row, condition)) {
            FtLockState *state = row->locker->state;
            clear_shares(row->locker, signal.ticks);
            state->signal = signal;
            STORE(state->is_surely_woken, wakes_all || count == 1);
            waiters_set(&row->lock, (uintptr_t)state->mutex);
        }
}

/* ---- Waiting ---- */

uint64_t waits_start(Locker *locker, const Wanted *wanted, uintptr_t sp) {
    waits_finish(locker, ENDING_GAVE_UP); /* a signal handler has interrupted that one */
    FtLockState *state = locker->state;
    bool is_condition = wanted->kind == FT_LOCK_CONDITION;
    uint32_t area = sites_area_of(locker->thread, wanted->lock);
    state->mutex = wanted->mutex;
    state->mutex_area = is_condition ? sites_area_of(locker->thread, wanted->mutex) : 0;
    state->is_surely_woken = false;
    state->signal = (FtLockShare){0};
    locker->ignores_readers = wanted->ignores_readers;
    locker->waiting_sp = sp;
    locker->candidates.is_of_condition |= is_condition && locker->candidates.site == wanted->site;

    uint64_t now = clock_ticks();
    clear_shares(locker, now);
    state->wait = (FtLockWait){
        .start = now, .area = area, .site = wanted->site, .kind = (uint8_t)wanted->kind};
    __atomic_store_n(&state->wait.lock, wanted->lock, __ATOMIC_RELEASE);
    waiters_set(&locker->row->lock, is_condition ? 0 : wanted->lock);
    waiters_set(&locker->row->condition, is_condition ? wanted->lock : 0);
    return now;
}

static void record_lock_wait(Locker *locker, FtLockWait wait) {
    FtLockShare shares[FT_MOST_SHARES];
    wait.share_count = take_shares(locker->state, wait.ticks, shares);
    journal_add(locker, &wait, shares);
}

/* What it then spent on getting its mutex back is a wait for that. */
static void record_condition_wait(Locker *locker, FtLockWait wait) {
    const FtLockState *state = locker->state;
    FtLockShare signal = state->signal;
    bool was_signalled = signal.ticks && wait.outcome == FT_WAIT_SUCCEEDED;
    uint64_t held = LOAD(state->held);
    FtLockWait retaking = wait;
    retaking.lock = state->mutex;
    retaking.area = state->mutex_area;
    retaking.kind = FT_LOCK_MUTEX;
    retaking.ticks = was_signalled && held > waking_ticks && held <= wait.ticks ? held : 0;

    wait.ticks -= retaking.ticks;
    retaking.start += wait.ticks;
    wait.share_count = was_signalled;
    wait.woken = was_signalled ? signal.ticks : 0;
    wait.waker = signal.thread;
    signal.ticks = wait.ticks;
    journal_add(locker, &wait, &signal);
    if (retaking.ticks)
        record_lock_wait(locker, retaking);
}

void waits_finish(Locker *locker, Ending ending) {
    FtLockState *state = locker->state;
    if (!state->wait.lock)
        return;
    waiters_set(&locker->row->condition, 0);
    waiters_set(&locker->row->lock, 0);
    FtLockWait wait = state->wait;
    uint64_t now = later(clock_ticks(), wait.start);
    bool is_condition = wait.kind == FT_LOCK_CONDITION;
    if (!is_condition && (ending == ENDING_GAVE_UP || ending == ENDING_TAKEN_FROM_DEAD)) {
        add_present_holders(locker, now, ending == ENDING_TAKEN_FROM_DEAD);
        wait.woken = 0;
    }
    STORE(state->wait.lock, 0);
    if (ending == ENDING_VOID || (ending == ENDING_PERHAPS_AT_ONCE && !LOAD(state->held)) ||
        site_cache_is_paused())
        return;
    wait.ticks = now - wait.start;
    wait.outcome = ending == ENDING_GAVE_UP ? FT_WAIT_GAVE_UP : FT_WAIT_SUCCEEDED;
    if (is_condition)
        record_condition_wait(locker, wait);
    else
        record_lock_wait(locker, wait);
}

void waits_before_jump(Locker *locker, uintptr_t sp, uintptr_t target) {
    bool stays_on_signal_stack = sp > locker->waiting_sp && target > sp;
    if (target < locker->waiting_sp || stays_on_signal_stack)
        return;
    journal_abandon_adding(locker);
    waits_finish(locker, ENDING_GAVE_UP);
}
