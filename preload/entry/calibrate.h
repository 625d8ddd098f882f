/* Measures what recording a call costs on this machine, so that the analyzer can take it out. */
#ifndef PRELOAD_CALIBRATE_H
#define PRELOAD_CALIBRATE_H

#include "ftrace_record_format.h"

/* An empty function whose calls come in by that kind of entry. */
void calibrate_add_probe(FtEntry entry, void (*probe)(void));

/* Records the cost of each kind of entry that can occur, which takes some microseconds for each. A
 * long run does it again and again, as the machine's speed changes. A forked child begins with its
 * parent's results. Only inside a section. */
void calibrate(void);

#endif
