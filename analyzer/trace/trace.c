#include "trace/trace.h"

#include "ftrace_lock_format.h"
#include "ftrace_record_format.h"

/* Live chunks are copied, because a running program reuses them within milliseconds. Those of a
 * file that is not seen to change are copied up to this much, and then read in place. */
enum { COPY_ALLOWANCE = 32 << 20, COPY_ATTEMPTS = 3 };

static StreamKind stream_kind_of(const FtChunk *header) {
    switch (header->kind) {
    case FT_CHUNK_RECORDS:
    case FT_CHUNK_PACKED_RECORDS:
        return STREAM_RECORDS;
    case FT_CHUNK_EVENTS:
    case FT_CHUNK_PACKED_EVENTS:
        return STREAM_EVENTS;
    case FT_CHUNK_TREE:
        return STREAM_TREE;
    case FT_CHUNK_LOCKS:
        return STREAM_LOCKS;
    default:
        return STREAM_NONE;
    }
}

/* Waits for locks are not packed, but a twin of theirs never changes either. */
static bool is_packed(const FtChunk *header) {
    return header->kind == FT_CHUNK_PACKED_RECORDS || header->kind == FT_CHUNK_PACKED_EVENTS ||
           (header->kind == FT_CHUNK_LOCKS && header->checksum);
}

/* ---- Streams ---- */

static guint hash_stream(const void *data) {
    const Stream *stream = data;
    return g_int64_hash(&stream->process) * 31 + stream->thread;
}

static gboolean streams_are_equal(const void *left, const void *right) {
    const Stream *a = left, *b = right;
    return a->kind == b->kind && a->process == b->process && a->thread == b->thread;
}

static void clear_chunk(void *chunk) {
    g_free(((Chunk *)chunk)->copy);
}

static void free_stream(void *stream) {
    g_array_unref(((Stream *)stream)->chunks);
    g_free(stream);
}

static Stream stream_key(const FtChunk *header) {
    return (Stream){stream_kind_of(header), header->thread, header->process, NULL};
}

static void add_to_stream(Trace *trace, const Chunk *chunk) {
    Stream key = stream_key(&chunk->header);
    Stream *stream = g_hash_table_lookup(trace->stream_set, &key);
    if (!stream) {
        stream = g_memdup2(&key, sizeof key);
        stream->chunks = g_array_new(false, false, sizeof(Chunk));
        g_array_set_clear_func(stream->chunks, clear_chunk);
        g_hash_table_add(trace->stream_set, stream);
        g_ptr_array_add(trace->streams, stream);
    }
    g_array_append_val(stream->chunks, *chunk);
}

static int compare_sequences(const void *left, const void *right) {
    const Chunk *a = left, *b = right;
    return (a->header.sequence > b->header.sequence) - (a->header.sequence < b->header.sequence);
}

/* Of twins, the packed one goes first; failing that the last, since a pipe may repeat a buffer. */
static int compare_chunks(const void *left, const void *right) {
    const Chunk *a = left, *b = right;
    int order = compare_sequences(a, b);
    order = order ? order : a->in_buffer - b->in_buffer;
    return order ? order : (a->offset < b->offset) - (a->offset > b->offset);
}

/* Drops the later of two twins, and with `drop_buffers` all that lies in a buffer. */
static void weed_stream(Stream *stream, bool drop_buffers) {
    Chunk *chunks = (Chunk *)stream->chunks->data;
    guint kept = 0;
    for (guint i = 0; i < stream->chunks->len; i++) {
        Chunk chunk = chunks[i];
        bool is_twin = kept && compare_sequences(&chunks[kept - 1], &chunk) == 0;
        if (is_twin || (drop_buffers && chunk.in_buffer))
            continue;
        chunks[i] = chunks[kept];
        chunks[kept++] = chunk;
    }
    g_array_set_size(stream->chunks, kept);
}

/* ---- Indexing ---- */

static uint32_t used_size_of_events(const char *payload, uint32_t size) {
    uint32_t used = sizeof(FtEventsHeader);
    while (used < size && ft_code_kind(((const FtSlot *)(payload + used))->code) != FT_EMPTY)
        used += sizeof(FtSlot);
    return used;
}

/* Notes what is needed of a payload before it is read for good. False if it is too short. */
static bool describe_chunk(Trace *trace, Chunk *chunk, const void *payload) {
    bool has_checksum = chunk->header.checksum != 0;
    StreamKind kind = stream_kind_of(&chunk->header);
    chunk->size = chunk->header.size;
    if (kind == STREAM_EVENTS && chunk->size >= sizeof(FtEventsHeader)) {
        const FtEventsHeader *events = payload;
        trace_clock_add(&trace->clock, events->sync, has_checksum);
        chunk->start_ticks = events->start_ticks;
        chunk->context_cut = events->context_cut;
        if (!has_checksum)
            chunk->size = used_size_of_events(payload, chunk->size);
        return true;
    }
    if (kind == STREAM_TREE && chunk->size >= sizeof(FtTreeHeader)) {
        if (chunk->header.sequence == 0)
            trace_clock_add(&trace->clock, ((const FtTreeHeader *)payload)->sync, has_checksum);
        return true;
    }
    if (kind == STREAM_RECORDS && chunk->size >= sizeof(FtRecordsHeader)) {
        uint64_t used = sizeof(FtRecordsHeader) + ((const FtRecordsHeader *)payload)->used;
        if (!has_checksum)
            chunk->size = (uint32_t)MIN(chunk->size, used);
        return true;
    }
    if (kind == STREAM_LOCKS &&
        chunk->size >= (chunk->header.sequence ? sizeof(FtLockWaitsHeader) : sizeof(FtLockState)))
        return true;
    return trace_reject_chunk(trace);
}

static void chunk_found(void *data, uint64_t offset, const FtChunk *header, const void *payload) {
    Trace *trace = data;
    Chunk chunk = {.header = *header, .offset = offset};
    if (header->kind == FT_CHUNK_DEATH && payload && header->size >= sizeof trace->death)
        memcpy(&trace->death, payload, sizeof trace->death);
    else if (!payload && is_packed(header))
        trace_reject_chunk(trace);
    else if (!is_packed(header))
        g_array_append_val(trace->buffers, offset);
    else if (describe_chunk(trace, &chunk, payload))
        g_array_append_val(trace->arrived, chunk);
}

static bool is_in_pass(const FtChunk *header, bool records) {
    StreamKind kind = stream_kind_of(header);
    return kind != STREAM_NONE && (kind == STREAM_RECORDS) == records;
}

static void admit_arrivals(Trace *trace, bool records) {
    Chunk *arrived = (Chunk *)trace->arrived->data;
    guint waiting = 0;
    for (guint i = 0; i < trace->arrived->len; i++) {
        if (is_in_pass(&arrived[i].header, records))
            add_to_stream(trace, &arrived[i]);
        else
            arrived[waiting++] = arrived[i];
    }
    g_array_set_size(trace->arrived, waiting);
}

static void copy_buffer(Trace *trace, uint64_t offset, bool records) {
    Chunk chunk = {.offset = offset, .in_buffer = true};
    FtChunk *header = &chunk.header;
    void *payload = trace->scan.buffer;
    for (int attempt = 0; attempt < COPY_ATTEMPTS; attempt++) {
        if (trace_file_read(trace->file, offset, header, sizeof *header) != sizeof *header ||
            !chunk_header_is_valid(header) || !is_in_pass(header, records))
            return;
        if (!trace_file_read_payload(trace->file, offset, header, payload, header->size))
            continue;
        if (!describe_chunk(trace, &chunk, payload))
            return;
        if (chunk.size <= trace->copy_allowance) {
            trace->copy_allowance -= chunk.size;
            chunk.copy = g_memdup2(payload, chunk.size);
        } else {
            trace->has_uncopied_buffers = true;
        }
        add_to_stream(trace, &chunk);
        return;
    }
}

static bool has_twin(const Trace *trace, const FtChunk *header) {
    Stream key = stream_key(header);
    const Stream *stream = g_hash_table_lookup(trace->stream_set, &key);
    Chunk wanted = {.header = *header};
    return stream && stream->chunks->len &&
           bsearch(&wanted, stream->chunks->data, stream->chunks->len, sizeof wanted,
                   compare_sequences);
}

static uint64_t count_live_chunks(const Trace *trace) {
    uint64_t count = 0;
    for (guint i = 0; i < trace->streams->len; i++) {
        const Stream *stream = trace->streams->pdata[i];
        for (guint j = 0; j < stream->chunks->len; j++)
            count += stream_chunk(stream, j)->header.checksum == 0 && stream->kind != STREAM_LOCKS;
    }
    return count;
}

/* Each writer that was stopped, or is still at work, has a live chunk, and may have claimed space
 * for one chunk more. A writer that failed has counted its losses itself. */
static uint64_t count_flawed_bytes(const Trace *trace) {
    const TraceFile *file = trace->file;
    uint64_t damaged = 0;
    uint64_t claimed = file->header.end > file->size ? file->header.end - file->size : 0;
    uint64_t writers = count_live_chunks(trace), interrupted = claimed > 0;
    for (guint i = 0; i < trace->scan.flaws->len; i++) {
        const Flaw *flaw = &g_array_index(trace->scan.flaws, Flaw, i);
        bool is_last = flaw->end >= file->size;
        if (flaw->kind == FLAW_UNWRITTEN || flaw->header.kind == FT_CHUNK_FREE) {
            claimed += flaw->end - flaw->start;
            interrupted += !is_last || !interrupted;
        } else if (flaw->kind == FLAW_GARBAGE ||
                   !(has_twin(trace, &flaw->header) || file->header.loss_errno)) {
            damaged += flaw->end - flaw->start;
        }
    }
    bool explained = interrupted <= writers && claimed <= writers * FT_MAX_CHUNK_SIZE;
    return damaged + (explained || file->header.loss_errno ? 0 : claimed);
}

static void scan_growth(Trace *trace, ProgressFunc progress) {
    trace_file_refresh(trace->file);
    scan_advance(&trace->scan, progress);
}

/* Under running writers the order matters. A second scan after copying the buffers finds the twins
 * of all that came before the copies. Records go last, to define every id that the events use. */
static void index_buffers(Trace *trace) {
    for (int records = false; records <= true; records++) {
        for (guint i = 0; i < trace->buffers->len; i++)
            copy_buffer(trace, g_array_index(trace->buffers, uint64_t, i), records);
        scan_growth(trace, NULL);
        admit_arrivals(trace, records);
    }
    for (guint i = 0; i < trace->streams->len; i++) {
        Stream *stream = trace->streams->pdata[i];
        g_array_sort(stream->chunks, compare_chunks);
        weed_stream(stream, false);
    }
    trace->flawed_bytes = count_flawed_bytes(trace);
}

Trace *trace_open(const char *path, ProgressFunc progress, GError **error) {
    TraceFile *file = trace_file_open(path, error);
    if (!file)
        return NULL;
    Trace *trace = g_new(Trace, 1);
    *trace = (Trace){
        .file = file,
        .clock = trace_clock_new(file->header.clock),
        .streams = g_ptr_array_new_with_free_func(free_stream),
        .scan = scan_new(file, chunk_found, trace),
        .stream_set = g_hash_table_new(hash_stream, streams_are_equal),
        .buffers = g_array_new(false, false, sizeof(uint64_t)),
        .arrived = g_array_new(false, false, sizeof(Chunk)),
    };
    trace_clock_add(&trace->clock, file->header.start, true);
    uint64_t size_before = file->size;
    scan_growth(trace, progress);
    trace_file_refresh(file);
    trace->copy_allowance = file->size == size_before ? COPY_ALLOWANCE : SIZE_MAX;
    index_buffers(trace);
    return trace;
}

void trace_update(Trace *trace) {
    trace->being_written = false;
    for (guint i = 0; i < trace->streams->len; i++)
        weed_stream(trace->streams->pdata[i], true);
    trace->copy_allowance = SIZE_MAX;
    trace->has_uncopied_buffers = false;
    scan_growth(trace, NULL);
    index_buffers(trace);
}

void trace_close(Trace *trace) {
    g_array_unref(trace->arrived);
    g_array_unref(trace->buffers);
    g_hash_table_unref(trace->stream_set);
    scan_clear(&trace->scan);
    g_ptr_array_unref(trace->streams);
    trace_file_close(trace->file);
    g_free(trace);
}

/* ---- Reading ---- */

const void *trace_read_chunk(Trace *trace, const Chunk *chunk, GByteArray *buffer) {
    if (chunk->copy)
        return chunk->copy;
    g_byte_array_set_size(buffer, chunk->size);
    if (trace_file_read_payload(trace->file, chunk->offset, &chunk->header, buffer->data,
                                chunk->size))
        return buffer->data;
    trace_reject_chunk(trace);
    return NULL;
}

bool trace_reject_chunk(Trace *trace) {
    g_atomic_int_inc(&trace->failed_reads);
    return false;
}

/* ---- Losses ---- */

uint64_t trace_lost_events(const Trace *trace) {
    return trace->file->header.lost_events + trace->scan.repeated_headers_lost_events;
}

uint32_t trace_loss_cause(const Trace *trace) {
    uint32_t cause = trace->file->header.loss_errno;
    return cause ? cause : trace->scan.repeated_headers_loss_errno;
}

uint64_t trace_damaged_bytes(const Trace *trace) {
    const TraceFile *file = trace->file;
    /* Any flaw may be a chunk on its way. One that never arrives shows as a gap in its stream. */
    return (file->header_damaged ? file->header.size : 0) +
           (trace->being_written ? 0 : trace->flawed_bytes);
}
