/* --top without a screen: one plain report for each interval. */
#ifndef OUTPUT_TOP_SNAPSHOT_H
#define OUTPUT_TOP_SNAPSHOT_H

#include "output/top/rows.h"

/* Writes the functions of `page` in its Output's format. `number` counts from 1. */
void snapshot_write(const Page *page, unsigned number, bool with_stacks);

#endif
