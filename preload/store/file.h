/* The trace file: its header, and appending to it. Only inside a section. */
#ifndef PRELOAD_FILE_H
#define PRELOAD_FILE_H

#include "base/system.h"
#include "ftrace_format.h"

/* Which chunk of which stream of this process. */
typedef struct {
    FtChunkKind kind;
    uint32_t thread;
    uint32_t sequence;
} ChunkIdentity;

/* Opens the run's file for a new process. On failure, says why on stderr. With the lock held. */
bool file_begin(void);

/* The process is about to end, or may be. */
void file_finish(void);

const char *file_path(void);

/* If not, it is written in sequence, and what has not been sent is lost with the process. */
bool file_is_mapped(void);

/* After one failure, which is reported once, the process adds nothing more. */
bool file_is_full(void);

FtChunk file_chunk_header(ChunkIdentity identity, size_t size);

/* Completes the header of `chunk`, whose `size` bytes of payload follow it with room for padding,
 * and appends it. */
bool file_append(FtChunk *chunk, ChunkIdentity identity, size_t size);

/* For a mapped file: appends `*count` copies of a chunk, or fewer if the cap is near. Returns where
 * they begin, or 0. */
uint64_t file_extend(const FtChunk *chunk, size_t size, size_t *count);

/* For one that is not: writes a live chunk out, even when the file is at its cap. */
void file_send(const FtChunk *chunk, size_t size);

/* The offsets of free blocks that processes leave to each other. Taking gives 0 if there is
 * none. */
bool file_offer_spare(unsigned size_class, uint64_t offset);
uint64_t file_take_spare(unsigned size_class);

/* Anywhere. */
void file_count_lost(uint64_t events);

/* Notes, once for the run, why events are being lost. */
void file_report_loss(int error);

#endif
