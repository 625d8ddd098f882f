#include "trace/snapshot.h"

/* A live chunk is cut to the part that is in use, and sealed. */
static void write_chunk(const Chunk *chunk, const void *payload, FILE *stream) {
    FtChunk header = chunk->header;
    if (!header.checksum) {
        header.size = chunk->size - chunk->size % FT_ALIGNMENT;
        header.size_check = ft_size_check(header.size);
        header.checksum = ft_chunk_checksum(&header, payload);
    }
    fwrite(&header, sizeof header, 1, stream);
    fwrite(payload, header.size, 1, stream);
}

void snapshot_copy(Trace *trace, FILE *stream) {
    if (trace->has_uncopied_buffers)
        trace_update(trace);
    FtFileHeader header = trace->file->header;
    header.end = 0;
    header.control = FT_CONTROL_SNAPSHOT;
    header.size = sizeof header;
    header.checksum = ft_checksum(&header, offsetof(FtFileHeader, checksum), 0);
    memset(header.spares, 0, sizeof header.spares);
    fwrite(&header, sizeof header, 1, stream);

    g_autoptr(GByteArray) buffer = g_byte_array_new();
    for (guint i = 0; i < trace->streams->len; i++) {
        const Stream *chunks = trace->streams->pdata[i];
        for (guint j = 0; j < chunks->chunks->len; j++) {
            const Chunk *chunk = stream_chunk(chunks, j);
            const void *payload = trace_read_chunk(trace, chunk, buffer);
            if (payload)
                write_chunk(chunk, payload, stream);
        }
    }
}
