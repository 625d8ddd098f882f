/* A word that the kernel changes at each of its timer ticks: the coarse clock in the page that it
 * shares with every process. Watching it tells a hook when to sample, at no cost and with no
 * rights. */
#ifndef PRELOAD_TICK_H
#define PRELOAD_TICK_H

#include "base/system.h"

/* NULL where there is no such page. Only inside a section. */
const volatile uint32_t *tick_word(void);

/* A child may be in another time namespace, where the word lies elsewhere. */
void tick_begin_child(void);

uint64_t tick_period_ns(void);

#endif
