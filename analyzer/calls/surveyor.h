/* One core's share of a survey. A thread's chunks are cut into legs, which are read apart. A call
 * that lies within one leg is visited there. What a leg knows of the others is noted in it, and one
 * more surveyor, which reads no events, joins those notes in order. */
#ifndef CALLS_SURVEYOR_H
#define CALLS_SURVEYOR_H

#include "calls/surveyor_state.h"

typedef struct {
    const Thread *thread;
    Window window;
    ChunkRange chunks;
    bool ends_thread;
    struct LegNotes *notes; /* from reading it until joining it; NULL if it held nothing */
} Leg;

void surveyor_read(Surveyor *surveyor, ExcerptReader *reader, Leg *leg);
void surveyor_join(Surveyor *surveyor, Leg *leg);

#endif
