#include "output/views/tree_table.h"

static bool write_tree(Report *report, G_GNUC_UNUSED GError **error) {
    Json *json = view_begin(report);
    json_integer(json, "lost_events", (int64_t)report->profile->run.lost_events);
    tree_table_write(report, json, report->profile, TREE_OF_CALLEES);
    view_end(report, json);
    return true;
}

const Writer tree_view = {
    .name = "tree",
    .summary = "The call tree, costliest first",
    .flags = WRITER_SETS_IDLE_ASIDE,
    .write = write_tree,
};
