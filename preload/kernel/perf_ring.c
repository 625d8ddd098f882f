#include "kernel/perf_ring.h"

#include <asm/perf_regs.h>
#include <linux/perf_event.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <time.h>

#include "kernel/allowance.h"

#ifdef __aarch64__
#define SAMPLED_REGISTERS                                                                          \
    (UINT64_C(1) << PERF_REG_ARM64_X29 | UINT64_C(1) << PERF_REG_ARM64_SP |                        \
     UINT64_C(1) << PERF_REG_ARM64_PC)
#else
#define SAMPLED_REGISTERS (1 << PERF_REG_X86_BP | 1 << PERF_REG_X86_SP | 1 << PERF_REG_X86_IP)
#endif

/* Rings count against a small limit on locked memory. */
enum { RING_BYTES = 8 * 1024, TOP_RING_BYTES = 64 * 1024, DEEP_RING_BYTES = 128 * 1024 };

/* A sample with its stack, and the note of a loss that may have to go before it. */
static uint64_t longest_write(const PerfRing *ring) {
    enum { BESIDE_THE_STACK = 128 };
    return BESIDE_THE_STACK +
           (ring->data_size >= DEEP_RING_BYTES ? PERF_STACK_DEEP : PERF_STACK_TOP);
}

static int open_event(PerfRequest request) {
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = PERF_ATTR_SIZE_VER5,
        .config = request.period_ns ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_DUMMY,
        .sample_period = request.period_ns,
        .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = SAMPLED_REGISTERS,
        .sample_stack_user = request.stack,
        .exclude_kernel = !request.in_kernel,
        .exclude_hv = 1,
        .context_switch = 1,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
    return (int)SYSTEM_CALL(perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static PerfRing *map_event(PerfRequest *request, size_t size) {
    int fd = open_event(*request);
    if (fd < 0) {
        request->in_kernel = false;
        fd = open_event(*request);
    }
    if (fd < 0)
        return NULL;
    PerfRing *ring = system_map(fd, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED);
    system_close(fd); /* the mapping keeps the event alive */
    /* A kernel that only imitates Linux may not fill these in. */
    if (!ring || (ring->data_size && ring->data_offset + ring->data_size == size))
        return ring;
    system_unmap(ring, size);
    return NULL;
}

PerfRing *perf_ring_open(PerfRequest *request) {
    size_t page = getauxval(AT_PAGESZ);
    size_t size = page + round_up(request->stack == PERF_STACK_DEEP ? DEEP_RING_BYTES
                                  : request->stack                  ? TOP_RING_BYTES
                                                                    : RING_BYTES,
                                  page);
    if (!allowance_take(ALLOWANCE_RINGS, size))
        return NULL;
    PerfRing *ring = map_event(request, size);
    if (!ring)
        allowance_give_back(ALLOWANCE_RINGS);
    return ring;
}

static size_t size_of(const PerfRing *ring) {
    return (size_t)(ring->data_offset + ring->data_size);
}

void perf_ring_close(PerfRing *ring) {
    system_unmap(ring, size_of(ring));
    allowance_give_back(ALLOWANCE_RINGS);
}

static bool blank_out(PerfRing *ring, size_t size) {
    if (!system_map_over(ring, -1, 0, size))
        return false;
    ring->data_offset = size;
    return true;
}

bool perf_ring_retire(PerfRing *ring) {
    return blank_out(ring, size_of(ring));
}

PerfChange perf_ring_change(PerfRing *ring, PerfRequest request) {
    size_t size = size_of(ring);
    int fd = open_event(request);
    if (fd < 0)
        return PERF_UNCHANGED;
    bool is_mapped = system_map_over(ring, fd, 0, size);
    system_close(fd);
    if (!is_mapped) /* the old mapping may be gone all the same */
        blank_out(ring, size);
    return is_mapped ? PERF_CHANGED : PERF_RETIRED;
}

const volatile uint32_t *perf_ring_word(const PerfRing *ring) {
    return (const volatile uint32_t *)&ring->data_head;
}

/* Records wrap around the end, but never inside an aligned word. */
static const void *at(const PerfRing *ring, uint64_t position) {
    return (const char *)ring + ring->data_offset + (position & (ring->data_size - 1));
}

static uint64_t next_word(const PerfRing *ring, uint64_t *position) {
    *position += sizeof(uint64_t);
    return *(const uint64_t *)at(ring, *position - sizeof(uint64_t));
}

static void read_sample(const PerfRing *ring, uint64_t position, PerfRecord *record) {
    record->kind = PERF_SAMPLED;
    record->ns = next_word(ring, &position);
    if (next_word(ring, &position) == PERF_SAMPLE_REGS_ABI_NONE)
        return;
    record->fp = (uintptr_t)next_word(ring, &position);
    record->sp = (uintptr_t)next_word(ring, &position);
    record->pc = (uintptr_t)next_word(ring, &position);
    uint64_t room = next_word(ring, &position);
    record->stack_position = position;
    position += room;
    record->stack_size = room ? next_word(ring, &position) : 0;
}

static void read_switch(const PerfRing *ring, uint64_t position, uint16_t misc,
                        PerfRecord *record) {
    record->kind = PERF_SWITCHED;
    record->ns = next_word(ring, &position);
    if (misc & PERF_RECORD_MISC_SWITCH_OUT)
        record->state =
            misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? FT_STATE_PREEMPTED : FT_STATE_BLOCKED;
}

/* The kernel tells of a loss only with its next record, when the stack may have moved on. */
bool perf_ring_drain(PerfRing *ring, void (*use)(const PerfRecord *record, void *data), void *data,
                     uint32_t *word) {
    uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE), tail = ring->data_tail;
    bool was_full = head - tail + longest_write(ring) > ring->data_size;
    for (const struct perf_event_header *header; tail < head && (header = at(ring, tail))->size;
         tail += header->size) {
        PerfRecord record = {.ring = ring};
        if (header->type == PERF_RECORD_SAMPLE)
            read_sample(ring, tail + sizeof *header, &record);
        else if (header->type == PERF_RECORD_SWITCH)
            read_switch(ring, tail + sizeof *header, header->misc, &record);
        else
            continue;
        use(&record, data);
    }
    __atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
    *word = (uint32_t)head;
    return was_full;
}

uintptr_t perf_ring_stack_word(const PerfRecord *sample, uintptr_t address) {
    uintptr_t offset = address - sample->sp;
    if (offset >= sample->stack_size || offset % sizeof(uintptr_t) != 0)
        return 0;
    return *(const uintptr_t *)at(sample->ring, sample->stack_position + offset);
}
