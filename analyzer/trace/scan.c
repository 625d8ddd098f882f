#include "trace/scan.h"

enum { SEARCH_STEP = 16 << 10 };

Scan scan_new(const TraceFile *file, ChunkFunc found, void *data) {
    return (Scan){.file = file,
                  .found = found,
                  .data = data,
                  .position = file->header.size,
                  .flaws = g_array_new(false, false, sizeof(Flaw)),
                  .buffer = g_malloc(FT_MAX_CHUNK_SIZE)};
}

void scan_clear(Scan *scan) {
    g_array_unref(scan->flaws);
    g_free(scan->buffer);
}

static bool is_chunk_at(const char *bytes) {
    FtChunk header;
    memcpy(&header, bytes, sizeof header);
    return chunk_header_is_valid(&header);
}

/* Skips to the next chunk header before `end`. It looks at every byte, because a copy that lost or
 * gained some has shifted the chunks that follow. */
static Flaw skip_to_chunk(Scan *scan, uint64_t start, uint64_t end) {
    Flaw flaw = {.kind = FLAW_UNWRITTEN, .start = start, .end = start};
    char *bytes = scan->buffer;
    while (flaw.end < end) {
        size_t step = MIN(SEARCH_STEP, end - flaw.end), wanted = step + sizeof(FtChunk);
        size_t got = trace_file_read(scan->file, flaw.end, bytes, wanted);
        memset(bytes + got, 0, wanted - got);
        for (size_t at = 0; at < step; at++, flaw.end++) {
            if (!bytes[at])
                continue;
            if (flaw.end > start && is_chunk_at(bytes + at))
                return flaw;
            flaw.kind = FLAW_GARBAGE;
        }
    }
    return flaw;
}

/* Deals with what lies at `offset`, and returns where that ends. */
static uint64_t scan_one(Scan *scan, uint64_t offset, uint64_t end) {
    union {
        FtChunk chunk;
        FtFileHeader file;
    } header;
    size_t got = trace_file_read(scan->file, offset, &header, sizeof header);
    if (got >= FT_SHORTEST_HEADER && file_header_is_valid(&header.file)) {
        scan->repeated_headers_lost_events += header.file.lost_events;
        if (!scan->repeated_headers_loss_errno)
            scan->repeated_headers_loss_errno = header.file.loss_errno;
        return offset + header.file.size;
    }
    Flaw flaw;
    if (got >= sizeof header.chunk && chunk_header_is_valid(&header.chunk)) {
        const FtChunk *chunk = &header.chunk;
        uint64_t next = offset + sizeof *chunk + chunk->size;
        bool intact = chunk->checksum ? trace_file_read_payload(scan->file, offset, chunk,
                                                                scan->buffer, chunk->size)
                                      : next <= scan->file->size;
        if (intact) {
            scan->found(scan->data, offset, chunk, chunk->checksum ? scan->buffer : NULL);
            return next;
        }
        flaw = (Flaw){FLAW_TORN, offset, MIN(next, end), *chunk};
    } else {
        flaw = skip_to_chunk(scan, offset, end);
    }
    g_array_append_val(scan->flaws, flaw);
    return flaw.end;
}

void scan_advance(Scan *scan, ProgressFunc progress) {
    g_autoptr(GArray) old_flaws = scan->flaws;
    scan->flaws = g_array_new(false, false, sizeof(Flaw));
    for (guint i = 0; i < old_flaws->len; i++) {
        const Flaw *flaw = &g_array_index(old_flaws, Flaw, i);
        for (uint64_t at = flaw->start; at < flaw->end && at < scan->position;)
            at = scan_one(scan, at, flaw->end);
    }

    uint64_t size = scan->file->size;
    while (scan->position < size) {
        guint flaws_before = scan->flaws->len;
        uint64_t next = scan_one(scan, scan->position, size);
        /* A flaw at the very end may be a chunk on its way: the next scan starts there. */
        if (next >= size && scan->flaws->len > flaws_before)
            break;
        scan->position = next;
        if (progress && next < size)
            progress((double)next / (double)size);
    }
}
