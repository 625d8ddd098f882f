#include "patch/cache.h"

#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>

enum {
    FEWEST_FUNCTIONS = 100, /* fewer are planned in less time than a file takes */
    MOST_BYTES = 64 << 20,
    LONGEST_BUILD_ID = 32,
};

/* The entries and the loops follow. */
typedef struct {
    uint64_t checksum; /* of all that follows it */
    uint64_t fingerprint;
    uint32_t entry_count, loop_count;
    uint32_t left[FT_LEFT_ALONE_COUNT];
} Header;

#define PLAN_SUFFIX ".plan"

typedef char Path[PATH_MAX];

static Path folder;
static uint64_t own_version;

static uint64_t mix(uint64_t left, uint64_t right) {
    unsigned __int128 product = (unsigned __int128)(left ^ right) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Against accidents only. Four lanes keep the multiplier busy. */
static uint64_t hash(uint64_t seed, const void *data, size_t size) {
    const char *bytes = data;
    uint64_t a = seed, b = seed + 1, c = seed + 2, d = size, words[4];
    for (; size >= sizeof words; size -= sizeof words, bytes += sizeof words) {
        memcpy(words, bytes, sizeof words);
        a = mix(a, words[0]);
        b = mix(b, words[1]);
        c = mix(c, words[2]);
        d = mix(d, words[3]);
    }
    while (size--)
        a = mix(a, (uint8_t)*bytes++ + 1);
    return mix(mix(mix(mix(a, 1), b), c), d);
}

static EhCursor build_id_of(const Image *image) {
    return image_note(image, "GNU", NT_GNU_BUILD_ID);
}

void cache_start(const char *chosen_folder, const Image *own) {
    EhCursor id = build_id_of(own);
    own_version = hash(0, (const void *)id.at, id.end - id.at);
    if (chosen_folder && id.at && strlen(chosen_folder) < sizeof folder - NAME_MAX)
        memcpy(folder, chosen_folder, strlen(chosen_folder) + 1);
}

uint64_t cache_fingerprint(const Image *image) {
    EhCursor id = build_id_of(image);
    EhFunction first, last;
    if (!folder[0] || id.at == id.end || image->unwind.count < FEWEST_FUNCTIONS ||
        !eh_frame_function(&image->unwind, 0, &first) ||
        !eh_frame_function(&image->unwind, image->unwind.count - 1, &last))
        return 0;
    /* A stripped copy has the same build id and code, but its symbols say less. */
    struct statx status = {0};
    system_stat(image->path, &status);
    uint64_t sum = hash(mix(own_version + image->ignores_hooks, status.stx_size), image->headers,
                        image->header_count * sizeof(Elf64_Phdr));
    IMAGE_EACH_HEADER (segment, image, PT_LOAD) {
        uintptr_t begin = image->bias + segment->p_vaddr, end = begin + segment->p_filesz;
        begin = begin > first.start ? begin : first.start;
        end = end < last.start + last.size ? end : last.start + last.size;
        if (segment->p_flags & PF_X && segment->p_flags & PF_R && begin < end)
            sum = hash(sum, (const void *)begin, end - begin);
    }
    return sum | 1;
}

static Text path_of(const Image *image, Path path) {
    Text text = {.chars = path, .capacity = sizeof(Path)};
    TEXT_ADD(&text, folder, "/");
    EhCursor id = build_id_of(image);
    for (size_t i = 0; i < LONGEST_BUILD_ID && id.at < id.end; i++) {
        uint8_t byte = eh_read_byte(&id);
        text_add_number(&text, byte / 16, 16);
        text_add_number(&text, byte % 16, 16);
    }
    TEXT_ADD(&text, PLAN_SUFFIX);
    return text;
}

static size_t entries_size(const Header *header) {
    return header->entry_count * sizeof(PlanEntry);
}

static size_t loops_size(const Header *header) {
    return header->loop_count * sizeof(PlanLoop);
}

static uint64_t checksum(const Header *header, const Plan *plan) {
    uint64_t sum = hash(0, &header->fingerprint, sizeof *header - offsetof(Header, fingerprint));
    return hash(hash(sum, plan->entries.items, entries_size(header)), plan->loops.items,
                loops_size(header));
}

static bool read_list(int fd, List *list, size_t count, size_t item_size, size_t offset) {
    void *items = list_extend(list, count, item_size);
    return items &&
           system_read_at(fd, items, count * item_size, offset) == (long)(count * item_size);
}

/* A plan says where to write in the program's code, so nobody else may have had a hand in it. */
static bool is_own(const struct statx *status) {
    return S_ISREG(status->stx_mode) && status->stx_uid == system_user() &&
           !(status->stx_mode & (S_IRWXG | S_IRWXO));
}

static bool read_plan(int fd, Plan *plan, uint64_t fingerprint) {
    struct statx status;
    Header header;
    if (system_fstat(fd, &status) != 0 || !is_own(&status) ||
        system_read_at(fd, &header, sizeof header, 0) != sizeof header ||
        header.fingerprint != fingerprint ||
        status.stx_size != sizeof header + entries_size(&header) + loops_size(&header))
        return false;
    memcpy(plan->left, header.left, sizeof plan->left);
    return read_list(fd, &plan->entries, header.entry_count, sizeof(PlanEntry), sizeof header) &&
           read_list(fd, &plan->loops, header.loop_count, sizeof(PlanLoop),
                     sizeof header + entries_size(&header)) &&
           checksum(&header, plan) == header.checksum;
}

bool cache_load(Plan *plan, const Image *image, uint64_t fingerprint) {
    static Path path;
    int fd = system_open(path_of(image, path).chars, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return false;
    bool is_read = read_plan(fd, plan, fingerprint);
    system_close(fd);
    if (!is_read)
        plan_free(plan);
    return is_read;
}

static void make_folder(void) {
    for (char *slash = folder; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        SYSTEM_CALL(mkdirat, AT_FDCWD, folder, 0700);
    }
    SYSTEM_CALL(mkdirat, AT_FDCWD, folder, 0700);
}

/* Also true of a plan that its writer did not finish. */
static bool is_plan_name(const char *name) {
    size_t digits = strspn(name, "0123456789abcdef");
    return digits && strncmp(name + digits, PLAN_SUFFIX, strlen(PLAN_SUFFIX)) == 0;
}

/* Returns the size of all plans, and names the one that has gone unused for longest. */
static uint64_t measure_folder(int fd, char oldest[NAME_MAX + 1]) {
    static char entries[8192] __attribute__((aligned(8)));
    uint64_t total = 0;
    int64_t oldest_time = INT64_MAX;
    SYSTEM_CALL(lseek, fd, 0, SEEK_SET);
    for (long size; (size = SYSTEM_CALL(getdents64, fd, entries, sizeof entries)) > 0;)
        for (long at = 0; at < size; at += ((const struct dirent64 *)(entries + at))->d_reclen) {
            const char *name = entries + at + offsetof(struct dirent64, d_name);
            struct statx status;
            if (!is_plan_name(name) ||
                SYSTEM_CALL(statx, fd, name, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS, &status) ||
                !is_own(&status))
                continue;
            total += status.stx_size;
            if (status.stx_atime.tv_sec < oldest_time) {
                oldest_time = status.stx_atime.tv_sec;
                memcpy(oldest, name, strlen(name) + 1);
            }
        }
    return total;
}

static void make_room(size_t size) {
    int fd = system_open(folder, O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return;
    char oldest[NAME_MAX + 1];
    while (measure_folder(fd, oldest) > MOST_BYTES - size)
        if (SYSTEM_CALL(unlinkat, fd, oldest, 0) != 0)
            break;
    system_close(fd);
}

void cache_store(const Plan *plan, const Image *image, uint64_t fingerprint) {
    Header header = {.fingerprint = fingerprint,
                     .entry_count = (uint32_t)plan->entries.count,
                     .loop_count = (uint32_t)plan->loops.count};
    memcpy(header.left, plan->left, sizeof header.left);
    header.checksum = checksum(&header, plan);
    size_t size = sizeof header + entries_size(&header) + loops_size(&header);
    if (size > MOST_BYTES)
        return;
    make_folder();
    make_room(size);

    static Path path, unfinished;
    path_of(image, path);
    Text name = path_of(image, unfinished);
    TEXT_ADD(&name, ".");
    text_add_number(&name, system_random(), 16);
    int fd = system_open(unfinished, O_WRONLY | O_CREAT | O_EXCL);
    if (fd < 0)
        return;
    bool is_written = system_write(fd, &header, sizeof header, -1) == 0 &&
                      system_write(fd, plan->entries.items, entries_size(&header), -1) == 0 &&
                      system_write(fd, plan->loops.items, loops_size(&header), -1) == 0;
    system_close(fd);
    if (!is_written || SYSTEM_CALL(renameat, AT_FDCWD, unfinished, AT_FDCWD, path) != 0)
        SYSTEM_CALL(unlinkat, AT_FDCWD, unfinished, 0);
}
