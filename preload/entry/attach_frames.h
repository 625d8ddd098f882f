/* The calls that were already open when the analyzer attached. They return through no stub, so each
 * ends when a later call shows that it has gone. */
#ifndef PRELOAD_ATTACH_FRAMES_H
#define PRELOAD_ATTACH_FRAMES_H

#include "record/thread.h"

/* Opens the traced frames from the one that continues at `pc` outwards, as no new calls. The thread
 * has none open. Anywhere. */
void attach_frames_resume(Thread *thread, uintptr_t pc, uintptr_t sp, uintptr_t fp);

#endif
