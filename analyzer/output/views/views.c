#include "output/report.h"

extern const Writer flat_view;
extern const Writer tree_view;
extern const Writer callers_view;
extern const Writer graph_view;
extern const Writer threads_view;
extern const Writer modules_view;
extern const Writer spread_view;
extern const Writer replay_view;
extern const Writer slowest_view;
extern const Writer values_view;
extern const Writer lines_view;
extern const Writer locks_view;
extern const Writer suggest_view;
extern const Writer info_view;

/* The first is the default. */
const Writer *const all_views[] = {
    &flat_view,    &tree_view,   &callers_view, &graph_view,   &threads_view,
    &modules_view, &spread_view, &replay_view,  &slowest_view, &values_view,
    &lines_view,   &locks_view,  &suggest_view, &info_view,    NULL,
};
