/* Names one call exactly. Times cannot: neighbouring events often share theirs. */
#ifndef CALLS_CALL_ID_H
#define CALLS_CALL_ID_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A position orders a thread's events: the sequence number of a chunk, and below it the number of
 * that chunk's slots up to and with the event's. */
enum { POSITION_SLOT_BITS = 17, END_OF_CHUNK = (1 << POSITION_SLOT_BITS) - 1 };

typedef struct {
    uint32_t thread_key; /* 0: no call */
    uint64_t first;      /* the position of its enter */
    uint64_t last;       /* of its exit or, if it has none, the end of a chunk */
} CallId;

/* By thread, and then in the order in which they end. */
int call_id_compare(CallId a, CallId b);

static inline bool call_id_contains(CallId outer, CallId inner) {
    return outer.thread_key == inner.thread_key && outer.first <= inner.first &&
           inner.last <= outer.last;
}

/* As --call takes it. */
char *call_id_text(CallId id);
bool call_id_parse(const char *text, CallId *id);

#endif
