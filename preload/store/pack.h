/* Turns full live chunks into their packed twins. Only inside a section. */
#ifndef PRELOAD_PACK_H
#define PRELOAD_PACK_H

#include "store/blocks.h"

/* For a new process, in which no other thread is packing. */
void pack_begin(void);

/* Each appends the twin to the file, or returns false. */
bool pack_events(const Block *block, uint32_t count);
bool pack_records(const Block *block);

#endif
