#include "store/records.h"

#include <errno.h>

#include "base/arena.h"
#include "base/fork_wiped.h"
#include "base/lock.h"
#include "store/pack.h"

enum { LONGEST_STRING = 30000 };

static struct {
    Block *block;
    uint32_t sequence;
    bool is_holding;
} stream;

static const char *lasting_notes[32];

void records_begin(void) {
    stream.block = NULL;
    stream.sequence = 0;
    stream.is_holding = false;
}

static size_t capacity(BlockClass size_class) {
    return block_size(size_class) - sizeof(FtChunk) - sizeof(FtRecordsHeader);
}

void records_flush(void) {
    lock_acquire();
    if (stream.block && pack_records(stream.block))
        block_release(stream.block);
    else if (stream.block)
        block_keep(stream.block, true);
    stream.block = NULL;
    lock_release();
}

static FtRecordsHeader *make_room(size_t size) {
    FtRecordsHeader *header = stream.block ? block_payload(stream.block) : NULL;
    if (header && header->used + size <= capacity(stream.block->size_class))
        return header;
    records_flush();
    enum { SMALL_BLOCKS = 4 };
    BlockClass size_class = BLOCK_SMALL;
    while (size > capacity(size_class))
        size_class++;
    if (size_class == BLOCK_SMALL && stream.sequence >= SMALL_BLOCKS)
        stream.block = block_acquire_extra(BLOCK_MEDIUM);
    if (!stream.block && !(stream.block = block_acquire(size_class))) {
        file_report_loss(ENOMEM); /* unless the file has already given a better reason */
        return NULL;
    }
    header = block_payload(stream.block);
    *header = (FtRecordsHeader){0};
    block_publish(stream.block, (ChunkIdentity){FT_CHUNK_RECORDS, 0, stream.sequence++});
    return header;
}

void records_add(FtRecordKind kind, const void *fields, size_t size, const char *const *strings) {
    size_t whole = sizeof(FtRecord) + size;
    for (const char *const *string = strings; *string; string++)
        whole += strnlen(*string, LONGEST_STRING) + 1;
    whole = round_up(whole, FT_ALIGNMENT);

    lock_acquire();
    FtRecordsHeader *header = make_room(whole);
    if (header) {
        FtRecord *record = memset((char *)(header + 1) + header->used, 0, whole);
        *record = (FtRecord){kind, (uint32_t)whole};
        char *end = mempcpy(record + 1, fields, size);
        for (; *strings; strings++)
            end = (char *)mempcpy(end, *strings, strnlen(*strings, LONGEST_STRING)) + 1;
        __atomic_store_n(&header->used, header->used + (uint32_t)whole, __ATOMIC_RELEASE);
    }
    lock_release();
}

void records_note_holding(bool is_holding) {
    if (file_is_mapped() || stream.is_holding == is_holding)
        return;
    lock_acquire();
    stream.is_holding = is_holding;
    FtHoldingRecord record = {is_holding};
    RECORD(FT_RECORD_HOLDING, record, NULL);
    records_flush();
    lock_release();
}

bool records_note_for_good(const char *const *parts) {
    static char chars[1024];
    Text text = TEXT_IN(chars);
    text_add_all(&text, parts);
    size_t i = 0;
    for (; i < COUNT_OF(lasting_notes) && lasting_notes[i]; i++)
        if (strcmp(lasting_notes[i], chars) == 0)
            return false;
    if (i == COUNT_OF(lasting_notes))
        return false;
    __atomic_store_n(&lasting_notes[i], arena_copy(chars, text.length), __ATOMIC_RELEASE);
    if (fork_wiped.stage == STAGE_RECORDING)
        RECORD_TEXT(FT_RECORD_NOTE, chars);
    return true;
}

void records_repeat_notes(void) {
    for (size_t i = 0; i < COUNT_OF(lasting_notes) && lasting_notes[i]; i++)
        RECORD_TEXT(FT_RECORD_NOTE, lasting_notes[i]);
}
