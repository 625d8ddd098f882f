#include "profile/move_cache.h"

/* Two for each node: into it and out of it. The nodes of a larger tree take turns. */
enum { MOVE_COUNT = 1 << 17 };

/* All zeros is a true move too: an exit at the root, which stays there. */
typedef struct {
    uint64_t count; /* apart from `ticks`: gcc would add the two as one vector, which is slower */
    uint32_t from;
    uint32_t code;
    uint32_t to;
    uint32_t next_offset; /* in bytes, which saves a shift on the loop's critical path */
    uint64_t ticks;       /* spent in `from` before it */
} Move;

struct MoveCache {
    Move moves[MOVE_COUNT];
};

MoveCache *move_cache_new(void) {
    return g_new0(MoveCache, 1);
}

void move_cache_free(MoveCache *cache) {
    g_free(cache);
}

static void flush_move(Move *move, Tally *tally) {
    tally->nodes[move->from].ticks += move->ticks;
    tally->nodes[move->to].count += move->code == FT_EXIT ? 0 : move->count;
    *move = (Move){0};
}

void move_cache_flush(MoveCache *cache, Tally *tally) {
    for (size_t i = 0; i < MIN(2 * (size_t)tally->count, MOVE_COUNT); i++)
        flush_move(&cache->moves[i], tally);
}

static Move *find_move(MoveCache *cache, Tally *tally, uint32_t from, uint32_t code) {
    uint32_t child = code == FT_EXIT ? 0 : tally_child(tally, from, code);
    Move *move = &cache->moves[(child ? 2 * child : 2 * from + 1) % MOVE_COUNT];
    if (G_UNLIKELY(move->from != from || move->code != code)) {
        flush_move(move, tally);
        *move = (Move){.from = from, .code = code, .to = child ? child : tally_caller(tally, from)};
    }
    return move;
}

size_t move_cache_take(MoveCache *cache, Tally *tally, Position *position, const uint32_t *codes,
                       const uint64_t *ticks, size_t count) {
    char *base = (char *)cache->moves;
    Move *last = &(Move){0};
    uint32_t node = position->node;
    uint64_t now = position->ticks;
    size_t i = 0;
    for (; i < count; i++) {
        Move *move = (Move *)(base + last->next_offset);
        if (G_UNLIKELY((move->code ^ codes[i]) | (move->from ^ node))) {
            if (ft_code_kind(codes[i]) != FT_ENTER)
                break;
            move = find_move(cache, tally, node, codes[i]);
            last->next_offset = (uint32_t)((char *)move - base);
        }
        uint64_t then = ticks[i];
        move->count++;
        move->ticks += then - now;
        now = then;
        node = move->to;
        last = move;
    }
    *position = (Position){node, now};
    return i;
}
