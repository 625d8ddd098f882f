#include "store/volume.h"

#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/statfs.h>

#include "base/settings.h"

#define ZFS_MAGIC 0x2FC12FC1u
#define BCACHEFS_MAGIC 0xCA451A4Eu

static void read_volume(int fd, struct statfs64 *volume) {
#ifdef __i386__
    SYSTEM_CALL(fstatfs64, fd, sizeof *volume, volume);
#else
    SYSTEM_CALL(fstatfs, fd, volume);
#endif
}

/* As `chattr +C`: a block that was written once is then overwritten where it is. */
static bool forbid_copy_on_write(int fd) {
    int flags = 0;
    if (SYSTEM_CALL(ioctl, fd, FS_IOC_GETFLAGS, &flags) < 0)
        return false;
    flags = (flags & ~FS_COMPR_FL) | FS_NOCOW_FL;
    return SYSTEM_CALL(ioctl, fd, FS_IOC_SETFLAGS, &flags) == 0 &&
           SYSTEM_CALL(ioctl, fd, FS_IOC_GETFLAGS, &flags) == 0 && (flags & FS_NOCOW_FL);
}

/* An overlay does not say what lies under it. */
static bool copies_on_write(int fd, uint32_t type) {
    bool is_btrfs =
        (type == BTRFS_SUPER_MAGIC || type == OVERLAYFS_SUPER_MAGIC) && forbid_copy_on_write(fd);
    return is_btrfs || type == BTRFS_SUPER_MAGIC || type == ZFS_MAGIC || type == BCACHEFS_MAGIC ||
           type == NILFS_SUPER_MAGIC;
}

/* Where space cannot be reserved, only a disk that the run cannot fill will do. Should another
 * program fill it, btrfs still finds room for a file that is overwritten in place. */
static bool is_safe_when_full(int fd) {
    const uint64_t margin = UINT64_C(1) << 30;
    struct statfs64 volume = {0};
    read_volume(fd, &volume);
    return !copies_on_write(fd, (uint32_t)volume.f_type) ||
           volume.f_bavail * (uint64_t)volume.f_bsize > settings.max_size + margin;
}

bool volume_prepare_mappings(int fd) {
    void *trial = system_map(fd, 0, 1, PROT_READ | PROT_WRITE, MAP_SHARED);
    if (trial)
        system_unmap(trial, 1);
    return trial && is_safe_when_full(fd);
}
