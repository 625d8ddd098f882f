#include "trace/death.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* As the shim does. Returns 0 if the trace takes no more. */
static uint64_t claim(int fd, size_t size) {
    struct stat status;
    if (fstat(fd, &status) != 0 || status.st_size < (off_t)sizeof(FtFileHeader))
        return 0;
    FtFileHeader *header = mmap(NULL, sizeof *header, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (header == MAP_FAILED)
        return 0;
    uint64_t offset = header->end && !header->loss_errno
                          ? __atomic_fetch_add(&header->end, size, __ATOMIC_RELAXED)
                          : 0;
    munmap(header, sizeof *header);
    return offset;
}

void death_append(const char *path, FtDeath death) {
    struct {
        FtChunk header;
        FtDeath payload;
    } chunk = {{.magic = FT_CHUNK_MAGIC,
                .kind = FT_CHUNK_DEATH,
                .size = sizeof death,
                .size_check = ft_size_check(sizeof death)},
               death};
    chunk.header.checksum = ft_chunk_checksum(&chunk.header, &chunk.payload);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return;
    uint64_t offset = claim(fd, sizeof chunk);
    /* Space that stays unwritten is what a killed writer leaves too. */
    ssize_t written = offset ? pwrite(fd, &chunk, sizeof chunk, (off_t)offset) : 0;
    (void)written;
    close(fd);
}
