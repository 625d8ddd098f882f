#include "store/pack.h"

#include <lz4.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/memory.h"
#include "ftrace_record_format.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <sys/platform/x86.h>
#endif

enum {
    MOST_SLOTS = 32 * 1024, /* of a large block */
    GROUP = 32,             /* slots that are split at once */
    LONGEST_VARINT = 5,
    MOST_WORKSPACES = 64,
    MOST_PACKED = MOST_SLOTS * (3 + sizeof(uint32_t) + LONGEST_VARINT),
};

/* Far too large for a stack. Threads that pack at the same moment each take one. */
typedef struct Workspace {
    LZ4_stream_t lz4;
    uint8_t flags[MOST_SLOTS / 8];
    uint16_t codes[MOST_SLOTS];
    uint32_t wide[MOST_SLOTS];
    uint8_t steps[MOST_SLOTS / 2];
    uint8_t long_steps[MOST_SLOTS * LONGEST_VARINT];
    uint16_t gathers[256][8]; /* for each byte of flags, the shuffle that keeps their codes */
    uint32_t are_wide[MOST_SLOTS / GROUP], are_long[MOST_SLOTS / GROUP];
    uint32_t user; /* the generation of the process in which a thread has taken it */
    FtChunk chunk;
    char payload[MOST_PACKED];
} Workspace;

typedef struct {
    Workspace *space;
    const FtSlot *slots;
    unsigned shift;
    uint16_t *codes;
    uint32_t *wide;
    uint8_t *long_steps;
} Columns;

/* A thread that finds no space free, and cannot have another, keeps the lock and uses `reserve`. */
static Workspace *spaces[MOST_WORKSPACES], reserve;
static uint32_t generation;

void pack_begin(void) {
    generation++;
}

static Workspace *take_workspace(void) {
    lock_acquire();
    for (size_t i = 0; i < COUNT_OF(spaces); i++) {
        if (!spaces[i] &&
            (!memory_can_spare(sizeof reserve) || !(spaces[i] = memory_map_zeros(sizeof reserve))))
            break;
        if (__atomic_load_n(&spaces[i]->user, __ATOMIC_ACQUIRE) != generation) {
            spaces[i]->user = generation;
            lock_release();
            return spaces[i];
        }
    }
    return &reserve;
}

static bool append_twin(Workspace *space, const Block *block, FtChunkKind kind, const char *end) {
    ChunkIdentity identity = {kind, block->chunk->thread, block->chunk->sequence};
    bool written = file_append(&space->chunk, identity, (size_t)(end - space->payload));
    if (space == &reserve)
        lock_release();
    else
        __atomic_store_n(&space->user, 0, __ATOMIC_RELEASE); /* pairs with take_workspace() */
    return written;
}

static uint32_t compress(Workspace *space, const void *data, size_t size, char *out) {
    return (uint32_t)LZ4_compress_fast_extState(&space->lz4, data, out, (int)size,
                                                LZ4_compressBound((int)size), 1);
}

ALWAYS_INLINE uint32_t step_at(const Columns *columns, uint32_t index) {
    uint32_t before = index ? columns->slots[index - 1].time >> columns->shift : 0;
    return ((columns->slots[index].time >> columns->shift) - before) &
           (UINT32_MAX >> columns->shift);
}

ALWAYS_INLINE void add_long_step(Columns *columns, uint32_t step) {
    for (; step > 0x7F; step >>= 7)
        *columns->long_steps++ = (uint8_t)(step | 0x80);
    *columns->long_steps++ = (uint8_t)step;
}

static void split_slots(Columns *columns, uint32_t from, uint32_t to) {
    for (uint32_t i = from; i < to; i++) {
        uint32_t code = columns->slots[i].code, step = step_at(columns, i);
        if (code >= FT_WIDE_CODE) {
            *columns->wide++ = code;
            code = FT_WIDE_CODE;
        }
        if (step >= FT_LONG_STEP) {
            add_long_step(columns, step);
            step = FT_LONG_STEP;
        }
        uint8_t *flags = &columns->space->flags[i / 8];
        *flags = (uint8_t)((i % 8 ? *flags : 0) | (code != FT_EXIT) << i % 8);
        if (code != FT_EXIT)
            *columns->codes++ = (uint16_t)code;
        uint8_t *pair = &columns->space->steps[i / 2];
        *pair = (uint8_t)(i % 2 ? *pair | step << 4 : step);
    }
}

#ifdef __x86_64__
#define AVX2 __attribute__((target("avx2,popcnt")))

/* The codes or the times of eight slots, in the order 0 1 4 5 2 3 6 7. */
#define HALVES(slots, which)                                                                       \
    _mm256_castps_si256(_mm256_shuffle_ps(_mm256_loadu_ps((const float *)(slots)),                 \
                                          _mm256_loadu_ps((const float *)((slots) + 4)), which))
enum { CODES = 0x88, TIMES = 0xDD };

/* Narrows the halves of sixteen slots to 16 bits, saturating, in their true order. */
AVX2 ALWAYS_INLINE __m256i narrow(__m256i first, __m256i second) {
    const __m256i most = _mm256_set1_epi32(UINT16_MAX);
    __m256i packed =
        _mm256_packus_epi32(_mm256_min_epu32(first, most), _mm256_min_epu32(second, most));
    return _mm256_permutevar8x32_epi32(packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

/* A step that wraps saturates, and so takes the way of the long ones, which is exact. */
AVX2 ALWAYS_INLINE __m256i eight_steps(const FtSlot *slots, __m128i shift) {
    return _mm256_sub_epi32(_mm256_srl_epi32(HALVES(slots, TIMES), shift),
                            _mm256_srl_epi32(HALVES(slots - 1, TIMES), shift));
}

AVX2 ALWAYS_INLINE __m256i sixteen_steps(const FtSlot *slots, __m128i shift) {
    return _mm256_min_epu16(narrow(eight_steps(slots, shift), eight_steps(slots + 8, shift)),
                            _mm256_set1_epi16(FT_LONG_STEP));
}

AVX2 ALWAYS_INLINE __m256i bytes_of(__m256i first, __m256i second) {
    return _mm256_permute4x64_epi64(_mm256_packs_epi16(first, second), 0xD8);
}

/* One bit for each of 32 codes. */
AVX2 ALWAYS_INLINE uint32_t equal_bits(__m256i first, __m256i second, uint16_t code) {
    __m256i wanted = _mm256_set1_epi16((short)code);
    return (uint32_t)_mm256_movemask_epi8(
        bytes_of(_mm256_cmpeq_epi16(first, wanted), _mm256_cmpeq_epi16(second, wanted)));
}

static void prepare_gathers(Workspace *space) {
    for (unsigned flags = 0; flags < COUNT_OF(space->gathers); flags++)
        for (unsigned bit = 0, kept = 0; bit < 8; bit++)
            if (flags >> bit & 1)
                space->gathers[flags][kept++] = (uint16_t)(2 * bit | (2 * bit + 1) << 8);
}

/* Does the part of a group's work whose stores go to fixed places. */
AVX2 ALWAYS_INLINE void narrow_group(Workspace *space, const FtSlot *all, uint32_t from,
                                     __m128i shift) {
    const FtSlot *slots = all + from;
    __m256i first = narrow(HALVES(slots, CODES), HALVES(slots + 8, CODES));
    __m256i second = narrow(HALVES(slots + 16, CODES), HALVES(slots + 24, CODES));
    __m256i steps = bytes_of(sixteen_steps(slots, shift), sixteen_steps(slots + 16, shift));
    __m256i pairs = _mm256_maddubs_epi16(steps, _mm256_set1_epi16(0x1001));
    uint32_t flags = ~equal_bits(first, second, FT_EXIT);
    _mm256_storeu_si256((__m256i *)&space->codes[from], first);
    _mm256_storeu_si256((__m256i *)&space->codes[from + 16], second);
    _mm_storeu_si128(
        (__m128i *)&space->steps[from / 2],
        _mm_packus_epi16(_mm256_castsi256_si128(pairs), _mm256_extracti128_si256(pairs, 1)));
    memcpy(&space->flags[from / 8], &flags, sizeof flags);
    space->are_wide[from / GROUP] = equal_bits(first, second, FT_WIDE_CODE);
    space->are_long[from / GROUP] =
        (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(steps, _mm256_set1_epi8(FT_LONG_STEP)));
}

/* Does what split_slots() does, a group at a time. Returns where it stopped. The passes are apart
 * because a store to an address that is still being worked out holds up the loads behind it. */
AVX2 static uint32_t split_groups(Columns *result, uint32_t from, uint32_t count) {
    Columns columns = *result; /* a copy that stores of bytes cannot alias */
    Workspace *space = columns.space;
    uint32_t to = count - count % GROUP;
    for (uint32_t i = from; i < to; i += GROUP)
        narrow_group(space, columns.slots, i, _mm_cvtsi32_si128((int)columns.shift));

    if (!space->gathers[UINT8_MAX][7]) /* the last, should a fork have cut that short */
        prepare_gathers(space);
    for (uint32_t i = from; i < to; i += GROUP) {
        uint32_t flags;
        memcpy(&flags, &space->flags[i / 8], sizeof flags);
        __m128i kept[GROUP / 8];
#pragma GCC unroll 4
        for (uint32_t k = 0; k < COUNT_OF(kept); k++)
            kept[k] = _mm_shuffle_epi8(
                _mm_loadu_si128((const __m128i *)&space->codes[i + 8 * k]),
                _mm_loadu_si128((const __m128i *)space->gathers[(uint8_t)(flags >> 8 * k)]));
#pragma GCC unroll 4
        for (uint32_t k = 0; k < COUNT_OF(kept); k++) {
            _mm_storeu_si128((__m128i *)columns.codes, kept[k]);
            columns.codes += __builtin_popcount((uint8_t)(flags >> 8 * k));
        }
    }

    for (uint32_t i = from; i < to; i += GROUP) {
        for (uint32_t bits = space->are_wide[i / GROUP]; bits; bits &= bits - 1)
            *columns.wide++ = columns.slots[i + (uint32_t)__builtin_ctz(bits)].code;
        for (uint32_t bits = space->are_long[i / GROUP]; bits; bits &= bits - 1)
            add_long_step(&columns, step_at(&columns, i + (uint32_t)__builtin_ctz(bits)));
    }
    *result = columns;
    return to;
}
#endif

static void split(Columns *columns, uint32_t count) {
    uint32_t done = 0;
#ifdef __x86_64__
    if (count > GROUP && CPU_FEATURE_ACTIVE(AVX2)) {
        split_slots(columns, 0, GROUP); /* the first slot has none before it */
        done = split_groups(columns, GROUP, count);
    }
#endif
    split_slots(columns, done, count);
}

bool pack_events(const Block *block, uint32_t count) {
    if (file_is_full())
        return false;
    Workspace *space = take_workspace();
    const FtEventsHeader *live = block_payload(block);
    FtEventsHeader *header = (FtEventsHeader *)space->payload;
    *header = *live;
    header->sync = clock_sync();
    Columns columns = {
        space,       (const FtSlot *)(live + 1), clock_spare_bits(header->sync), space->codes,
        space->wide, space->long_steps};
    split(&columns, count);

    FtPackedEvents *sizes = (FtPackedEvents *)(header + 1);
    char *end = mempcpy(sizes + 1, space->flags, (count + 7) / 8);
    *sizes = (FtPackedEvents){
        .count = count,
        .shift = columns.shift,
        .codes_size = compress(space, space->codes,
                               (size_t)(columns.codes - space->codes) * sizeof *space->codes, end),
        .wide_count = (uint32_t)(columns.wide - space->wide),
        .long_size = (uint32_t)(columns.long_steps - space->long_steps),
    };
    end = mempcpy(end + sizes->codes_size, space->wide, sizes->wide_count * sizeof *space->wide);
    end = mempcpy(end, space->steps, (count + 1) / 2);
    end = mempcpy(end, space->long_steps, sizes->long_size);
    return append_twin(space, block, FT_CHUNK_PACKED_EVENTS, end);
}

bool pack_records(const Block *block) {
    if (file_is_full())
        return false;
    Workspace *space = take_workspace();
    const FtRecordsHeader *live = block_payload(block);
    FtRecordsHeader *header = (FtRecordsHeader *)space->payload;
    char *packed = (char *)(header + 1);
    *header = (FtRecordsHeader){live->used, compress(space, live + 1, live->used, packed)};
    return append_twin(space, block, FT_CHUNK_PACKED_RECORDS, packed + header->packed_size);
}
