/* An open trace file: its header, and checked reads of single chunks. Files are read, not mapped,
 * so that they take no memory and may shrink or grow at any moment. */
#ifndef TRACE_TRACE_FILE_H
#define TRACE_TRACE_FILE_H

#include <glib.h>
#include <stdbool.h>

#include "ftrace_format.h"

typedef struct {
    char *path;
    int fd;
    uint64_t size;
    FtFileHeader header; /* made up, if it is damaged */
    bool header_damaged;
} TraceFile;

/* If `path` is no trace, the error says what it is instead, and what to do. */
TraceFile *trace_file_open(const char *path, GError **error);
void trace_file_close(TraceFile *file);

/* Catches up with writers: reads the size and the header's counters again. */
void trace_file_refresh(TraceFile *file);

/* Returns how many bytes there were. Any thread may call it. */
size_t trace_file_read(const TraceFile *file, uint64_t offset, void *buffer, size_t size);

bool file_header_is_valid(const FtFileHeader *header);
bool chunk_header_is_valid(const FtChunk *header);

/* Reads `size` bytes of the payload of the chunk at `offset`; all of it, if it has a checksum.
 * False if they are damaged, or if the chunk there is no longer the one that `header` describes. */
bool trace_file_read_payload(const TraceFile *file, uint64_t offset, const FtChunk *header,
                             void *payload, size_t size);

#endif
