/* A pruned tree as a table: the body of --tree and of --callers. */
#ifndef OUTPUT_VIEWS_TREE_TABLE_H
#define OUTPUT_VIEWS_TREE_TABLE_H

#include "output/views/view.h"

typedef enum {
    TREE_OF_CALLEES,       /* the report's own profile */
    TREE_OF_CALLERS,       /* an inverted one, whose nodes have no self time to speak of */
    TREE_OF_FIRST_CALLERS, /* the top of one, as a preface with no notes of its own */
} TreeKind;

/* Writes the table, which JSON calls "nodes", and in text says what it hid. */
void tree_table_write(const Report *report, Json *json, const Profile *tree, TreeKind kind);

#endif
