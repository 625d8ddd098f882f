/* A process that is killed cannot say when that was. Whoever started it can, and adds that to its
 * trace. */
#ifndef TRACE_DEATH_H
#define TRACE_DEATH_H

#include "ftrace_format.h"

/* Other writers may still be at work. A trace that cannot be written stays as it is. */
void death_append(const char *path, FtDeath death);

#endif
