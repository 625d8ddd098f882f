/* The process that is attached to, as /proc shows it. Nothing here stops it. */
#ifndef ATTACH_TARGET_H
#define ATTACH_TARGET_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { PAGE_BYTES = 4096 };

typedef struct {
    uint64_t begin, end;
    bool is_code;
    bool starts_file;
    char *path; /* "" for none */
} Mapping;

/* An entry of the loader's list. */
typedef struct {
    uint64_t bias, dynamic;
    const Mapping *header; /* the first of its file's */
} LoadedModule;

typedef struct {
    pid_t pid;
    int memory;       /* after an exec it reads and writes nothing */
    GArray *mappings; /* of Mapping, in order */
    GArray *modules;  /* of LoadedModule, in the order of symbol lookup */
    const char *loader_path;
} Target;

/* Fails with errno set. */
bool target_open(Target *target, pid_t pid);

/* Reads the mappings and the modules again. False if the process has gone, or has called exec. */
bool target_refresh(Target *target);

bool target_read(const Target *target, uint64_t address, void *data, size_t size);
bool target_write(const Target *target, uint64_t address, const void *data, size_t size);

const Mapping *target_mapping_at(const Target *target, uint64_t address); /* or NULL */

/* The first definition of a dynamic symbol, or 0; with `in_libc`, that of glibc. These read the
 * process's memory, since its files may be out of reach or replaced. */
uint64_t target_symbol(const Target *target, const char *name, bool in_libc);

/* The ids of its live threads, as pid_t. */
GArray *target_threads(pid_t pid);

/* A file of one of those threads, since the first may have ended. */
char *target_path(pid_t pid, const char *name);

/* A field of a thread's status, such as "TracerPid"; "" if there is none. */
char *target_status(pid_t tid, const char *field);

#endif
