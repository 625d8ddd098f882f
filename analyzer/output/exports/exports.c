#include "output/exports/exports.h"

extern const Writer folded_export, perfetto_export, chrome_export, speedscope_export, pprof_export,
    callgrind_export, dot_export, profile_export;

const Writer *const all_exports[] = {
    &html_export,   &svg_export,        &folded_export, &perfetto_export,
    &chrome_export, &speedscope_export, &pprof_export,  &callgrind_export,
    &dot_export,    &profile_export,    NULL,
};
