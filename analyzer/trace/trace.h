/* One trace, indexed: its chunks sorted into streams, its clock, and what is missing from it. */
#ifndef TRACE_TRACE_H
#define TRACE_TRACE_H

#include "trace/clock.h"
#include "trace/scan.h"

/* A function id that stands for all the outer frames of a stack, when those are not known. No exit
 * closes it. */
enum { LOST_FRAMES = FT_OPERAND_MASK };

typedef struct {
    FtChunk header;
    uint64_t offset;
    uint32_t size;        /* of the payload that was in use when it was indexed */
    bool in_buffer;       /* it lies where a writer may put something else */
    void *copy;           /* of such a payload, or NULL */
    uint64_t start_ticks; /* with the next field, from an FtEventsHeader */
    bool context_cut;
} Chunk;

typedef enum { STREAM_NONE, STREAM_RECORDS, STREAM_EVENTS, STREAM_TREE, STREAM_LOCKS } StreamKind;

typedef struct {
    StreamKind kind;
    uint32_t thread;
    uint64_t process;
    GArray *chunks; /* Chunk, by sequence number and without twins */
} Stream;

typedef struct {
    TraceFile *file;
    TraceClock clock;
    FtDeath death;             /* all zeros if none was seen */
    GPtrArray *streams;        /* Stream, as found; they stay where they are */
    gint failed_reads;         /* chunks that were indexed, but could not be read or understood */
    bool has_uncopied_buffers; /* a running writer would spoil them; trace_update() copies all */
    bool being_written;        /* its reader has found a writer alive since the last update */

    /* Private. */
    Scan scan;
    GHashTable *stream_set;
    GArray *buffers; /* the offsets of the chunks that are not packed */
    GArray *arrived; /* Chunks that are in no stream yet */
    size_t copy_allowance;
    uint64_t flawed_bytes; /* damage, unless a writer is alive */
} Trace;

/* `progress` may be NULL. */
Trace *trace_open(const char *path, ProgressFunc progress, GError **error);
void trace_close(Trace *trace);

/* Takes in what has been written since. Pointers to Chunks become invalid. */
void trace_update(Trace *trace);

static inline const Chunk *stream_chunk(const Stream *stream, size_t index) {
    return &g_array_index(stream->chunks, Chunk, index);
}

/* The chunk's payload, in `buffer` or elsewhere; or NULL, which is counted in `failed_reads`. Any
 * thread may call it. */
const void *trace_read_chunk(Trace *trace, const Chunk *chunk, GByteArray *buffer);

/* Counts a payload that makes no sense, and returns false. Any thread may call it. */
bool trace_reject_chunk(Trace *trace);

uint64_t trace_lost_events(const Trace *trace);
uint32_t trace_loss_cause(const Trace *trace); /* as FtFileHeader's `loss_errno` */

/* How many bytes of the file are unreadable or missing, leaving out writes that were interrupted
 * without loss. */
uint64_t trace_damaged_bytes(const Trace *trace);

#endif
