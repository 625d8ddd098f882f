/* Finds the intact chunks of a file, whatever lies between them, and goes on as the file grows. */
#ifndef TRACE_SCAN_H
#define TRACE_SCAN_H

#include "base/progress.h"
#include "trace/trace_file.h"

typedef enum {
    FLAW_UNWRITTEN, /* zeros: space that a writer claimed and did not fill */
    FLAW_TORN,      /* a chunk that is cut off, or fails its checksum */
    FLAW_GARBAGE,
} FlawKind;

typedef struct {
    FlawKind kind;
    uint64_t start;
    uint64_t end;
    FtChunk header; /* of a torn chunk */
} Flaw;

/* `payload` has passed its checksum. It is NULL for a chunk that has none: a live or free one. */
typedef void (*ChunkFunc)(void *data, uint64_t offset, const FtChunk *header, const void *payload);

typedef struct {
    const TraceFile *file;
    ChunkFunc found;
    void *data;
    uint64_t position; /* everything before it has been found, or is a flaw */
    GArray *flaws;     /* Flaw */
    uint64_t repeated_headers_lost_events;
    uint32_t repeated_headers_loss_errno;
    void *buffer; /* of FT_MAX_CHUNK_SIZE; free for other uses between scans */
} Scan;

Scan scan_new(const TraceFile *file, ChunkFunc found, void *data);
void scan_clear(Scan *scan);

/* Reports each chunk not reported before, also those that have since filled a flaw. */
void scan_advance(Scan *scan, ProgressFunc progress);

#endif
