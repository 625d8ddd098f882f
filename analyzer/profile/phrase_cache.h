/* The fast way through a thread's enters and exits, which are nearly all of its events.
 *
 * A phrase is eight such events in a row, from one node of a tally. Programs repeat themselves, so
 * nearly every phrase has been seen before. It then costs one lookup and a few additions, with no
 * branch that depends on which functions were called. */
#ifndef PROFILE_PHRASE_CACHE_H
#define PROFILE_PHRASE_CACHE_H

#include "profile/tally.h"
#include "trace/events.h"

enum { PHRASE_LENGTH = 8 };

typedef struct PhraseCache PhraseCache;

PhraseCache *phrase_cache_new(void);
void phrase_cache_free(PhraseCache *cache);

/* Phrases start at every eighth slot, and need a clock that has not gone back. */
static inline bool phrase_can_start(const EventCursor *cursor) {
    return cursor->slot % PHRASE_LENGTH == 0 && cursor->reading == cursor->now;
}

/* Takes events for as long as they make phrases of short steps that end before `end_ticks`, which
 * is not before the cursor's time. Returns the node that they lead to from `node`. Their sums reach
 * the tally by the next phrase_cache_flush(), which must come before any other tally is used. */
uint32_t phrase_cache_take(PhraseCache *cache, Tally *tally, uint32_t node, EventCursor *cursor,
                           uint64_t end_ticks);

void phrase_cache_flush(PhraseCache *cache, Tally *tally);

#endif
