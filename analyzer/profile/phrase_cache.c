#include "profile/phrase_cache.h"

enum { LENGTH = PHRASE_LENGTH, INDEX_BITS = 15, PHRASE_COUNT = 1 << INDEX_BITS };

/* Codes, and sums of steps, are kept four to a word, in lanes of 16 bits. */
enum { LANES = 4, MOST_OCCURRENCES = UINT16_MAX / STEP_IS_LONG };
#define EACH_LANE UINT64_C(0x0001000100010001)
#define EACH_BYTE UINT64_C(0x0101010101010101)
#define LOW_BYTES (UINT8_MAX * EACH_LANE)

/* Eight events, but for their times. */
typedef struct {
    uint64_t codes[2]; /* of the enters, and then zeros */
    uint32_t flags;    /* a bit for each event: 1 for an enter */
} Wording;

typedef struct {
    uint64_t even_steps; /* the sums of those before events 0, 2, 4 and 6 */
    uint64_t codes[2];
    uint64_t form;      /* see form_of(); 0 while unused */
    uint64_t odd_steps; /* apart from the even ones: gcc would add the two as a vector, slowly */
    uint64_t count;
} Phrase;

struct PhraseCache {
    Phrase phrases[PHRASE_COUNT];
    /* The node where each one ends. The next lookup waits for that alone, so it is kept dense. */
    uint32_t ends[PHRASE_COUNT];
    uint16_t used[PHRASE_COUNT]; /* their indices, so that a short thread is quick to flush */
    size_t used_count;
};

PhraseCache *phrase_cache_new(void) {
    return g_new0(PhraseCache, 1);
}

void phrase_cache_free(PhraseCache *cache) {
    g_free(cache);
}

/* The node where a phrase starts, the unit of its steps, and its flags. */
static uint64_t form_of(uint32_t from, unsigned shift, uint32_t flags) {
    return (uint64_t)from << 32 | (shift + 1) << 8 | flags;
}

static uint32_t lane(uint64_t word, unsigned index) {
    return word >> index % LANES * 16 & UINT16_MAX;
}

/* Adds the phrase's sums to the tally, and returns the node where it ends. */
static uint32_t add_phrase(Tally *tally, const Phrase *phrase) {
    uint32_t node = (uint32_t)(phrase->form >> 32);
    unsigned shift = (phrase->form >> 8 & UINT8_MAX) - 1;
    for (unsigned i = 0, enters = 0; i < LENGTH; i++) {
        uint64_t steps = lane(i % 2 ? phrase->odd_steps : phrase->even_steps, i / 2);
        tally->nodes[node].ticks += steps << shift;
        if (phrase->form >> i & 1) {
            node = tally_child(tally, node, lane(phrase->codes[enters / LANES], enters));
            tally->nodes[node].count += phrase->count;
            enters++;
        } else {
            node = tally_caller(tally, node);
        }
    }
    return node;
}

void phrase_cache_flush(PhraseCache *cache, Tally *tally) {
    while (cache->used_count) {
        Phrase *phrase = &cache->phrases[cache->used[--cache->used_count]];
        if (phrase->count)
            add_phrase(tally, phrase);
        phrase->form = 0;
    }
}

static bool has_only_plain_codes(const Phrase *phrase) {
    for (unsigned i = 0; i < bits_in_byte[phrase->form & UINT8_MAX]; i++) {
        uint32_t code = lane(phrase->codes[i / LANES], i);
        if (code == FT_WIDE_CODE || frame_change(code) != FRAME_CALLED)
            return false;
    }
    return true;
}

static inline void add_occurrence(Phrase *phrase, uint64_t steps) {
    phrase->count++;
    phrase->even_steps += steps & LOW_BYTES;
    phrase->odd_steps += steps >> 8 & LOW_BYTES;
}

/* The first occurrence goes straight to the tally, so a phrase that never comes again costs one
 * walk. False if it is no phrase: it has another kind of event, or a large function id. */
static bool replace_phrase(PhraseCache *cache, Tally *tally, size_t index, uint64_t form,
                           Wording wording, uint64_t steps) {
    const Phrase fresh = {.codes = {wording.codes[0], wording.codes[1]}, .form = form};
    if (!has_only_plain_codes(&fresh))
        return false;
    Phrase *phrase = &cache->phrases[index], first = fresh;
    if (!phrase->form)
        cache->used[cache->used_count++] = (uint16_t)index;
    else if (phrase->count)
        add_phrase(tally, phrase);
    *phrase = fresh;
    add_occurrence(&first, steps);
    cache->ends[index] = add_phrase(tally, &first);
    return true;
}

static uint64_t word_at(const void *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline Wording read_wording(uint8_t flags, const uint16_t *codes) {
    static const uint16_t masks[2 * LENGTH] = {[0 ... LENGTH - 1] = UINT16_MAX};
    const uint16_t *mask = masks + LENGTH - bits_in_byte[flags];
    return (Wording){
        {word_at(codes) & word_at(mask), word_at(codes + LANES) & word_at(mask + LANES)}, flags};
}

static size_t hash_of(Wording wording) {
    uint64_t rest = wording.codes[1] ^ (uint64_t)wording.flags << 40;
    return (wording.codes[0] * 0x9E3779B97F4A7C15u + rest * 0xD6E8FEB86659FD93u) >>
           (64 - INDEX_BITS);
}

uint32_t phrase_cache_take(PhraseCache *cache, Tally *tally, uint32_t node, EventCursor *cursor,
                           uint64_t end_ticks) {
    const Events *events = cursor->events;
    const unsigned shift = events->shift;
    const uint64_t end_of_epoch = cursor->reading | UINT32_MAX;
    const uint64_t most_steps = (MIN(end_ticks, end_of_epoch) - cursor->reading) >> shift;
    uint64_t steps_left = most_steps;
    const uint16_t *codes = cursor->code;
    size_t at = cursor->slot / LENGTH;
    Wording wording = read_wording(events->flags[at], codes);
    for (size_t end = events->count / LENGTH; at < end; at++) {
        uint64_t steps = word_at(events->steps + at * LENGTH);
        uint64_t sum = ((steps + (steps >> 8)) & LOW_BYTES) * EACH_LANE >> 48;
        if (G_UNLIKELY(steps & STEP_IS_LONG * EACH_BYTE || sum >= steps_left))
            break;

        size_t index = (hash_of(wording) + node) % PHRASE_COUNT;
        Phrase *phrase = &cache->phrases[index];
        uint64_t form = form_of(node, shift, wording.flags);
        bool is_known = phrase->form == form && phrase->codes[0] == wording.codes[0] &&
                        phrase->codes[1] == wording.codes[1] && phrase->count < MOST_OCCURRENCES;
        if (G_UNLIKELY(!is_known) && !replace_phrase(cache, tally, index, form, wording, steps))
            break;

        /* These loads come first: behind the stores, some processors would hold them up. */
        codes += bits_in_byte[wording.flags];
        wording = read_wording(events->flags[at + 1], codes);
        node = cache->ends[index];
        if (is_known)
            add_occurrence(phrase, steps);
        steps_left -= sum;
    }
    cursor->slot = (uint32_t)(at * LENGTH);
    cursor->code = codes;
    cursor->reading += (most_steps - steps_left) << shift;
    cursor->now = cursor->reading;
    return node;
}
