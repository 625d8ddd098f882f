#include "output/report.h"

const Writer *const all_exports[] = {
    NULL,
};
