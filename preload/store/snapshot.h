/* A copy of the trace, made by the program that writes it. Only inside a section. */
#ifndef PRELOAD_SNAPSHOT_H
#define PRELOAD_SNAPSHOT_H

/* Returns 0 or -errno. Replaces no file but a trace that nobody is writing. */
int snapshot_write(const char *path);

#endif
