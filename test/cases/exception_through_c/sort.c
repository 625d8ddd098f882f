/* Plain C, built without -fexceptions. */
#include <stdlib.h>

static void (*on_compare)(void);

static int compare(const void *left, const void *right) {
    on_compare();
    return *(const int *)left - *(const int *)right;
}

void sort_pair(void (*callback)(void)) {
    int pair[] = {2, 1};
    on_compare = callback;
    qsort(pair, 2, sizeof *pair, compare);
}
