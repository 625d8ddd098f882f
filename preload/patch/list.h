/* An array that grows without malloc. All zeros is an empty list; growing may move the items. */
#ifndef PRELOAD_PATCH_LIST_H
#define PRELOAD_PATCH_LIST_H

#include "base/system.h"

enum { PAGE_BYTES = 4096 };

typedef struct {
    void *items;
    size_t count, mapped_size;
    bool is_short; /* memory ran out, and an item was dropped */
} List;

/* Adds `count` items for the caller to fill in. NULL if there is no memory. */
void *list_extend(List *list, size_t count, size_t item_size);
void list_free(List *list);

#define LIST_ADD(list, Type, ...)                                                                  \
    do {                                                                                           \
        typeof(Type) *added = list_extend(list, 1, sizeof(Type));                                  \
        if (added)                                                                                 \
            *added = (Type){__VA_ARGS__};                                                          \
    } while (0)

#define LIST_EACH(Type, item, list)                                                                \
    for (typeof(Type) *(item) = (list)->items; (item) != (Type *)(list)->items + (list)->count;    \
         (item)++)

#endif
