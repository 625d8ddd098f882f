#include "patch/stubs.h"

#include "names/eh_frame.h"
#include "patch/list.h"
#include "patch/machine.h"

#include <sys/mman.h>

enum {
    STUBS_PER_PAGE = PAGE_BYTES / PATCH_STUB_SIZE,
    /* A search runs on past the last home, and stops at the final entry, which stays 0. */
    INDEX_LENGTH = PATCH_INDEX_MASK / sizeof(uint32_t) + 4096,
    REFUSAL_BITS = 14,
};

/* No address has these top bits. A free stub's R is this, plus the number of the next free one. */
#define NO_RETURN UINT64_C(0xa5f7ace500000000)

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)

/* A reader takes an entry of the index, then compares the stub's own R. So whatever a writer is
 * doing, a reader can miss a stub, but never gets a wrong one. */
uint32_t stubs_index[INDEX_LENGTH];

static uintptr_t exit_thunk;
static uint32_t used = 1, written, first_free;
static bool is_full, avoids_landing_pads;

/* The latest return addresses that were refused, by hash. They lack an unwind entry, or have this
 * bit set. */
#define HAS_LANDING_PADS (UINT64_C(1) << 63)
static uintptr_t refusals[1 << REFUSAL_BITS];
static bool has_refusals;

void stubs_start(uintptr_t thunk) {
    exit_thunk = thunk;
    machine_returns[0] = NO_RETURN;
}

ALWAYS_INLINE uint32_t *home_of(uintptr_t return_address) {
    return &stubs_index[(return_address & PATCH_INDEX_MASK) / sizeof(uint32_t)];
}

ALWAYS_INLINE uintptr_t *refusal_of(uintptr_t return_address) {
    return &refusals[return_address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - REFUSAL_BITS)];
}

ALWAYS_INLINE uintptr_t return_of(uint32_t entry) {
    return LOAD(machine_returns[entry / sizeof(uintptr_t)]);
}

ALWAYS_INLINE PatchStub found(uint32_t entry) {
    return (PatchStub){(uintptr_t)&machine_stubs[entry / sizeof(uintptr_t) * PATCH_STUB_SIZE],
                       PATCH_STUB_FOUND};
}

PatchStub stubs_find(uintptr_t return_address) {
    uint32_t entry;
    for (const uint32_t *place = home_of(return_address); (entry = LOAD(*place)); place++)
        if (return_of(entry) == return_address)
            return found(entry);
    uintptr_t refusal = LOAD(*refusal_of(return_address));
    if (refusal == return_address)
        return (PatchStub){.status = PATCH_STUB_NO_UNWIND_ENTRY};
    if (refusal == (return_address | HAS_LANDING_PADS))
        return (PatchStub){.status = PATCH_STUB_LANDING_PADS};
    return (PatchStub){.status = LOAD(is_full) ? PATCH_STUB_TABLE_FULL : PATCH_STUB_UNKNOWN};
}

static bool write_page(void) {
    uint8_t *page = &machine_stubs[written * PATCH_STUB_SIZE];
    for (uint32_t i = 0; i < STUBS_PER_PAGE; i++)
        machine_write_stub(page + i * PATCH_STUB_SIZE, &machine_returns[written + i], &exit_thunk);
    if (SYSTEM_CALL(mprotect, page, PAGE_BYTES, PROT_READ | PROT_EXEC) != 0)
        return false;
    written += STUBS_PER_PAGE;
    return true;
}

/* 0 if there is none. */
static uint32_t take_number(void) {
    uint32_t number = first_free;
    if (number)
        first_free = (uint32_t)machine_returns[number];
    else if (used < PATCH_STUB_COUNT && (used < written || write_page()))
        number = used++;
    else
        STORE(is_full, true);
    return number;
}

/* A personality routine that takes no table finds its state by the frame's CFA, as LuaJIT's does.
 * Above a stub, that is a word too high. */
static bool needs_true_frame(const EhFunction *caller) {
    return caller->has_own_personality || (caller->lsda && avoids_landing_pads);
}

/* The call lies before its return address. A made-up return address may be a function's start. */
static bool find_caller(uintptr_t return_address, EhFunction *caller) {
    return eh_frame_find_loaded(return_address - 1, caller) ||
           eh_frame_find_loaded(return_address, caller);
}

static PatchStub refuse(uintptr_t return_address, uintptr_t mark) {
    has_refusals = true;
    STORE(*refusal_of(return_address), return_address | mark);
    return stubs_find(return_address);
}

PatchStub stubs_make(uintptr_t return_address) {
    PatchStub stub = stubs_find(return_address);
    if (stub.status != PATCH_STUB_UNKNOWN)
        return stub;
    EhFunction caller;
    if (!find_caller(return_address, &caller))
        return refuse(return_address, 0);
    if (needs_true_frame(&caller))
        return refuse(return_address, HAS_LANDING_PADS);
    uint32_t *place = home_of(return_address);
    while (*place)
        place++;
    uint32_t number = place < &stubs_index[INDEX_LENGTH - 1] ? take_number() : 0;
    if (!number)
        return (PatchStub){.status = PATCH_STUB_TABLE_FULL};
    STORE(machine_returns[number], return_address);
    STORE(*place, number * (uint32_t)sizeof(uintptr_t));
    return found(*place);
}

/* Later entries move up into the hole, so that no search ends early. */
static void remove_from_index(uintptr_t return_address) {
    uint32_t *hole = home_of(return_address);
    while (return_of(*hole) != return_address)
        hole++;
    for (uint32_t *place = hole + 1; *place; place++)
        if (home_of(return_of(*place)) <= hole) {
            STORE(*hole, *place);
            hole = place;
        }
    STORE(*hole, 0);
}

void stubs_release(uintptr_t begin, uintptr_t end) {
    for (uint32_t number = used - 1; number; number--) {
        if (machine_returns[number] < begin || machine_returns[number] >= end)
            continue;
        remove_from_index(machine_returns[number]);
        STORE(machine_returns[number], NO_RETURN + first_free);
        first_free = number;
        STORE(is_full, false);
    }
}

void stubs_forget_refusals(void) {
    for (size_t i = 0; has_refusals && i < COUNT_OF(refusals); i++)
        if (refusals[i])
            STORE(refusals[i], 0);
    has_refusals = false;
}

void stubs_avoid_landing_pads(void) {
    avoids_landing_pads = true;
}
