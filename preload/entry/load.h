/* The shim's constructor, and what runs when a process forks or exits. */
#ifndef PRELOAD_LOAD_H
#define PRELOAD_LOAD_H

/* Reads the settings, if that is still to do. Anywhere. */
void load_settings(void);

/* With FTRACE_PATCH, and once libc has started, does the work of the constructor before its turn.
 */
void load_early_to_patch(void);

/* Only what needs no settings, and the constructor has left undone. Only inside a section. */
void load_for_attaching(void);

/* In a forked child, before the program goes on. Anywhere. */
void load_begin_child(void);

/* Leaves the trace as small and as well checksummed as it can be. Recording may go on. Anywhere. */
void load_finish(void);

#endif
