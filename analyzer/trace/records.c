#include "trace/records.h"

#include <lz4.h>

static const uint8_t structure_sizes[] = {
    [FT_RECORD_PROCESS] = sizeof(FtProcessRecord),
    [FT_RECORD_MODULE] = sizeof(FtModuleRecord),
    [FT_RECORD_SYMBOL] = sizeof(FtSymbolRecord),
    [FT_RECORD_FUNCTION] = sizeof(FtAddressRecord),
    [FT_RECORD_LABEL] = sizeof(FtAddressRecord),
    [FT_RECORD_ADDRESS] = sizeof(FtAddressRecord),
    [FT_RECORD_THREAD] = sizeof(FtThreadRecord),
    [FT_RECORD_COST] = sizeof(FtCostRecord),
    [FT_RECORD_SAMPLING] = sizeof(FtSamplingRecord),
    [FT_RECORD_THREAD_SOURCE] = sizeof(FtThreadSourceRecord),
    [FT_RECORD_TAIL] = sizeof(FtTailRecord),
    [FT_RECORD_CPU] = sizeof(FtCpuRecord),
    [FT_RECORD_CODE] = sizeof(FtCodeRecord),
    [FT_RECORD_EXIT] = sizeof(FtClockSync),
    [FT_RECORD_ENTRY_COST] = sizeof(FtEntryCostRecord),
    [FT_RECORD_DROPPED] = sizeof(FtDroppedRecord),
    [FT_RECORD_ENTRY] = sizeof(FtEntryRecord),
    [FT_RECORD_DETACHED] = 0,
    [FT_RECORD_LOCK_SITE] = sizeof(FtLockSiteRecord),
    [FT_RECORD_LOCK_ROLE] = sizeof(FtLockRoleRecord),
    [FT_RECORD_LOCK_AREA] = sizeof(FtLockAreaRecord),
    [FT_RECORD_HOLDING] = sizeof(FtHoldingRecord),
    [FT_RECORD_IMPORTS] = sizeof(FtImportsRecord),
    [FT_RECORD_CALLEE] = sizeof(FtCalleeRecord),
    [FT_RECORD_PATCH] = sizeof(FtPatchRecord),
    [FT_RECORD_PATCH_GLOB] = sizeof(FtPatchGlobRecord),
    [FT_RECORD_VALUE] = sizeof(FtValueRecord),
    [FT_RECORD_PATTERN] = sizeof(FtPatternRecord),
};

static bool parse_record(Record *record, const char *at, const char *end) {
    size_t size = structure_sizes[record->kind];
    if ((size_t)(end - at) < size)
        return false;
    memcpy(&record->as, at, size);
    at += size;
    for (int i = 0; i < MAX_RECORD_STRINGS; i++) {
        const char *nul = memchr(at, '\0', (size_t)(end - at));
        record->strings[i] = nul ? at : "";
        at = nul ? nul + 1 : end;
    }
    return true;
}

/* The chunk's `used` bytes of records, in `buffer` or in the payload; or NULL. */
static const char *unpack_records(const Chunk *chunk, const FtRecordsHeader *header,
                                  GByteArray *buffer) {
    const char *bytes = (const char *)(header + 1);
    size_t size = chunk->size - sizeof *header;
    if (chunk->header.kind == FT_CHUNK_RECORDS)
        return header->used <= size ? bytes : NULL;
    if (header->packed_size > size || header->used > FT_MAX_CHUNK_SIZE)
        return NULL;
    g_byte_array_set_size(buffer, header->used + 1);
    int unpacked = LZ4_decompress_safe(bytes, (char *)buffer->data, (int)header->packed_size,
                                       (int)header->used);
    return unpacked == (int)header->used ? (const char *)buffer->data : NULL;
}

uint32_t records_read(Trace *trace, const Chunk *chunk, uint32_t skip, RecordFunc found,
                      void *data) {
    g_autoptr(GByteArray) payload = g_byte_array_new(), unpacked = g_byte_array_new();
    const FtRecordsHeader *header = trace_read_chunk(trace, chunk, payload);
    if (!header)
        return skip;
    const char *bytes = unpack_records(chunk, header, unpacked);
    uint32_t at = skip;
    while (bytes && at + sizeof(FtRecord) <= header->used) {
        FtRecord frame;
        memcpy(&frame, bytes + at, sizeof frame);
        if (frame.size < sizeof frame || frame.size > header->used - at)
            break;
        Record record = {.kind = frame.kind, .has_checksum = chunk->header.checksum != 0};
        if (frame.kind > 0 && frame.kind < G_N_ELEMENTS(structure_sizes)) {
            if (!parse_record(&record, bytes + at + sizeof frame, bytes + at + frame.size))
                break;
            found(data, &record);
        }
        at += frame.size;
    }
    if (!bytes || at < header->used)
        trace_reject_chunk(trace);
    return at;
}
