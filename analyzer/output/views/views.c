#include "output/report.h"

extern const Writer flat_view, tree_view, info_view;

/* The first is the default. */
const Writer *const all_views[] = {
    &flat_view,
    &tree_view,
    &info_view,
    NULL,
};
