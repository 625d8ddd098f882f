#include "output/report.h"

/* The first is the default. */
const Writer *const all_views[] = {
    NULL,
};
