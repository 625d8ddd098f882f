#include "stack/parked.h"

#include "base/arena.h"
#include "base/memory.h"
#include "store/records.h"

enum { BELOW, ABOVE };

/* A treap, sorted by `low`: a program may have a coroutine for each of its connections. */
static Parked *root;
static bool is_changing;
volatile size_t parked_count;

typedef struct Spare {
    struct Spare *next;
} Spare;

static Spare *spare_entries, *spare_arrays[33]; /* arrays of 2^n frames */

void parked_begin(void) {
    if (is_changing) {
        root = NULL;
        parked_count = 0;
    }
    is_changing = false;
}

static void *take_spare(Spare **list, size_t size) {
    Spare *spare = *list;
    if (!spare)
        return arena_allocate(size);
    *list = spare->next;
    return spare;
}

static void add_spare(Spare **list, void *memory) {
    ((Spare *)memory)->next = *list;
    __atomic_store_n(list, memory, __ATOMIC_RELEASE); /* another thread may fork */
}

static unsigned size_order(uint32_t count) {
    return 32 - (unsigned)__builtin_clz(count);
}

static void set_changing(bool changing) {
    __atomic_thread_fence(__ATOMIC_RELEASE);
    is_changing = changing;
    __atomic_thread_fence(__ATOMIC_RELEASE);
}

static uint64_t priority(const Parked *parked) {
    return table_hash(parked->low, 0);
}

static void insert(Parked *parked) {
    set_changing(true);
    Parked **link = &root;
    while (*link && priority(*link) > priority(parked))
        link = &(*link)->sides[parked->low > (*link)->low];
    Parked *rest = *link, **ends[] = {&parked->sides[BELOW], &parked->sides[ABOVE]};
    *link = parked;
    while (rest) {
        bool side = rest->low > parked->low;
        *ends[side] = rest;
        ends[side] = &rest->sides[!side];
        rest = rest->sides[!side];
    }
    *ends[BELOW] = *ends[ABOVE] = NULL;
    parked_count++;
    set_changing(false);
}

void parked_take(Parked *parked) {
    set_changing(true);
    Parked **link = &root;
    while (*link != parked)
        link = &(*link)->sides[parked->low > (*link)->low];
    Parked *halves[] = {parked->sides[BELOW], parked->sides[ABOVE]};
    while (halves[BELOW] && halves[ABOVE]) {
        bool side = priority(halves[ABOVE]) > priority(halves[BELOW]);
        *link = halves[side];
        link = &halves[side]->sides[!side];
        halves[side] = *link;
    }
    *link = halves[BELOW] ? halves[BELOW] : halves[ABOVE];
    parked_count--;
    set_changing(false);
}

void parked_free(Parked *parked) {
    if (!parked->lender)
        add_spare(&spare_arrays[size_order(parked->count)], parked->frames);
    add_spare(&spare_entries, parked);
}

void parked_around(uintptr_t sp, Parked *nearest[2]) {
    nearest[BELOW] = nearest[ABOVE] = NULL;
    for (Parked *parked = root; parked; parked = parked->sides[parked->low <= sp])
        nearest[parked->low > sp] = parked;
}

Parked *parked_find_loan(uintptr_t sp, uint64_t ticket) {
    Parked *nearest[2];
    parked_around(sp, nearest);
    return nearest[BELOW] && nearest[BELOW]->ticket == ticket ? nearest[BELOW] : NULL;
}

static uint64_t high_of(const Parked *parked) {
    return parked->frames[0].sp > parked->low ? parked->frames[0].sp : parked->low;
}

/* Coroutines that were dropped leave their frames here until their memory is a stack again. But one
 * stack may also be a local variable on another, and is then small beside it. */
static bool replaces(const Parked *new, const Parked *old) {
    enum { SMALLEST_STACK = 16 << 10 };
    const Parked *outer = new->low < old->low ? new : old, *inner = outer == new ? old : new;
    bool is_inside =
        high_of(outer) - outer->low > SMALLEST_STACK && high_of(inner) < high_of(outer);
    return new->low == old->low ||
           (!new->lender && !old->lender &&high_of(outer) >= inner->low && !is_inside);
}

static void drop_replaced(const Parked *new) {
    Parked *nearest[2];
    for (uint64_t from = new->lender ? new->low : high_of(new); from >= new->low;) {
        parked_around((uintptr_t)from, nearest);
        Parked *old = nearest[BELOW];
        from = old ? old->low - 1 : 0;
        if (old && replaces(new, old)) {
            parked_take(old);
            parked_free(old);
        }
    }
}

/* Nothing tells a coroutine that was dropped from one that waits. So when there are too many, those
 * that have waited longest go. */
static void drop_oldest(uint64_t last_ticket) {
    enum { MOST_PARKED = 1 << 18, CHECKED_EVERY = 1024 };
    static size_t most = MOST_PARKED;
    if (parked_count < most &&
        (spare_entries || parked_count % CHECKED_EVERY != CHECKED_EVERY - 1 || memory_can_spare(0)))
        return;
    most = parked_count;
    uint64_t oldest_kept = last_ticket - parked_count * 3 / 4;
    Parked *nearest[2];
    for (uintptr_t from = UINTPTR_MAX; parked_around(from, nearest), nearest[BELOW] && from;) {
        Parked *old = nearest[BELOW];
        from = old->low ? (uintptr_t)old->low - 1 : 0;
        if (!old->lender && old->ticket < oldest_kept) {
            parked_take(old);
            parked_free(old);
        }
    }
    RECORD_NOTE_ONCE("Too many coroutines were suspended or dropped to keep the frames of all. If "
                     "the oldest were resumed, their calls lack their outer parents.");
}

uint64_t parked_add(const Parked *parked) {
    static uint64_t last_ticket;
    drop_oldest(last_ticket);
    Parked *copy = take_spare(&spare_entries, sizeof *copy);
    if (!copy)
        return 0;
    *copy = *parked;
    if (!parked->lender) {
        unsigned order = size_order(parked->count);
        if (!(copy->frames = take_spare(&spare_arrays[order], sizeof(Frame) << order))) {
            add_spare(&spare_entries, copy);
            return 0;
        }
        memcpy(copy->frames, parked->frames, parked->count * sizeof(Frame));
    }
    copy->low = parked->departure.sp ? parked->departure.sp : parked->frames[parked->count - 1].sp;
    copy->ticket = ++last_ticket;
    drop_replaced(copy);
    insert(copy);
    return copy->ticket;
}
