/* The fast way through a thread's enters and exits, which are nearly all of its events.
 *
 * A move is an enter or an exit at one node of a tally. Programs repeat themselves, so each move
 * remembers the one that followed it last time, and an event mostly costs one comparison and two
 * additions. That measured nearly twice as fast as looking each call up in the tally. */
#ifndef PROFILE_MOVE_CACHE_H
#define PROFILE_MOVE_CACHE_H

#include "profile/tally.h"

typedef struct MoveCache MoveCache;

/* Where a thread is. */
typedef struct {
    uint32_t node;
    uint64_t ticks;
} Position;

MoveCache *move_cache_new(void);
void move_cache_free(MoveCache *cache);

/* Takes events until one is neither an enter nor an exit, and returns how many it took. Their sums
 * reach the tally by the next move_cache_flush(), which must come before any other tally is used.
 */
size_t move_cache_take(MoveCache *cache, Tally *tally, Position *position, const uint32_t *codes,
                       const uint64_t *ticks, size_t count);

void move_cache_flush(MoveCache *cache, Tally *tally);

#endif
