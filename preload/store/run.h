/* A run is the first traced process and all that descends from it. This finds or creates
 * its file. */
#ifndef PRELOAD_RUN_H
#define PRELOAD_RUN_H

#include "base/system.h"
#include "ftrace_format.h"

/* All of these only inside a section, with the lock held. */

/* Joins the run that FTRACE_RUN names, or starts one, and reads the settings. */
void run_join(void);

/* The run's file is this empty one, which is open already. The descriptor stays the caller's. */
void run_adopt(int fd);

/* Puts FTRACE_RUN into the environment, for descendants. */
void run_publish(void);

/* The absolute path that FTRACE_OUTPUT means in this process. */
const char *run_output_path(void);

/* Opens the run's file at `path`, or makes it. Returns a descriptor or -errno, and the header. Its
 * `end` is 0 if the file can only be written in sequence, as a pipe; the descriptor then
 * appends, and does not block. */
int run_open(const char *path, FtFileHeader *header);

/* Opens the file of the run `id` again, wherever a later run has moved it. */
int run_reopen(const char *path, uint64_t id);

#endif
