#include "patch/list.h"

#include <sys/mman.h>

static bool grow(List *list, size_t needed) {
    size_t size = round_up(2 * needed, 16 * PAGE_BYTES);
    long items = list->items
                     ? SYSTEM_CALL(mremap, list->items, list->mapped_size, size, MREMAP_MAYMOVE)
                     : (long)system_allocate(size);
    if (items <= 0)
        return false;
    list->items = (void *)items;
    list->mapped_size = size;
    return true;
}

void *list_extend(List *list, size_t count, size_t item_size) {
    size_t used = list->count * item_size, needed = used + count * item_size;
    if (needed >= list->mapped_size && !grow(list, needed + 1)) {
        list->is_short = true;
        return NULL;
    }
    list->count += count;
    return (char *)list->items + used;
}

void list_free(List *list) {
    if (list->items)
        system_unmap(list->items, list->mapped_size);
    *list = (List){0};
}
