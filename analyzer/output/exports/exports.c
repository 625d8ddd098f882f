#include "output/report.h"

extern const Writer profile_export;

const Writer *const all_exports[] = {
    &profile_export,
    NULL,
};
