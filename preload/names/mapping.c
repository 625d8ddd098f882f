#include "names/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "base/text.h"

typedef struct {
    uintptr_t start;
    FileNumber file;
    Text *path; /* or NULL */
} Search;

/* START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH */
static void read_line(char *line, void *data) {
    Search *search = data;
    const char *cursor = line;
    if (text_read_number(&cursor, 16) != search->start)
        return;
    for (int field = 0; field < 3; field++) {
        cursor += strcspn(cursor, " ");
        cursor += strspn(cursor, " ");
    }
    uint64_t major = text_read_number(&cursor, 16);
    cursor += strspn(cursor, ":");
    search->file.device = major << 32 | text_read_number(&cursor, 16);
    cursor += strspn(cursor, " ");
    search->file.inode = text_read_number(&cursor, 10);
    if (search->path && (cursor = strchr(cursor, '/')))
        TEXT_ADD(search->path, cursor);
}

static int search_maps(Search *search) {
    int fd = system_open("/proc/self/maps", O_RDONLY);
    if (fd < 0)
        return fd;
    text_read_lines(fd, read_line, search);
    system_close(fd);
    return 0;
}

int mapping_at(uintptr_t start, Mapping *mapping) {
    static const char mark[] = " (deleted)";
    static char path[PATH_MAX];
    static struct statx status;
    Text text = TEXT_IN(path);
    Search search = {.start = start, .path = &text};
    int result = search_maps(&search);
    char *end = text.length > strlen(mark) ? path + text.length - strlen(mark) : path;
    bool is_deleted = strcmp(end, mark) == 0 && system_stat(path, &status) != 0;
    if (is_deleted)
        *end = '\0';
    *mapping = (Mapping){search.file, is_deleted, path};
    return result;
}

int mapping_number_of(int fd, FileNumber *number) {
    /* Shared, so that it cannot merge with a neighbour of the loader's. */
    void *page = system_map(fd, 0, 1, PROT_NONE, MAP_SHARED);
    if (!page)
        return -ENOMEM;
    Search search = {.start = (uintptr_t)page};
    int result = search_maps(&search);
    system_unmap(page, 1);
    *number = search.file;
    return result;
}

/* Whether the page is still the file's own, and not a copy that someone has written to. */
static bool is_pristine(uintptr_t start, size_t page_size) {
    const uint64_t belongs_to_file = UINT64_C(1) << 61;
    uint64_t entry = 0;
    int fd = system_is_readable(start) ? system_open("/proc/self/pagemap", O_RDONLY) : -1;
    if (fd >= 0) {
        system_read_at(fd, &entry, sizeof entry, start / page_size * sizeof entry);
        system_close(fd);
    }
    return entry & belongs_to_file;
}

static char *remap(const void *address, size_t size, size_t new_size, int flags) {
    enum { HIGHEST_ERRNO = 4095 };
    long result = SYSTEM_CALL(mremap, address, size, new_size, MREMAP_MAYMOVE | flags);
    return result < 0 && result >= -HIGHEST_ERRNO ? NULL : (char *)result;
}

/* Only root may open /proc/self/map_files/. But anyone may move a page and leave its mapping
 * behind, which the kernel fills from the file again, and then let the moved one grow. */
const char *mapping_duplicate(uintptr_t start, size_t size) {
    size_t page_size = getauxval(AT_PAGESZ);
    char *page = size > 0 && is_pristine(start, page_size)
                     ? remap((void *)start, page_size, page_size, MREMAP_DONTUNMAP)
                     : NULL;
    if (!page)
        return NULL;
    char *whole = remap(page, page_size, size, 0);
    if (whole && system_is_readable((uintptr_t)whole + (size - 1) / page_size * page_size))
        return whole;
    system_unmap(whole ? whole : page, whole ? size : page_size);
    return NULL;
}
