/* One column of a table. */
#ifndef OUTPUT_COLUMN_H
#define OUTPUT_COLUMN_H

typedef enum {
    COLUMN_LEFT = 1 << 0,    /* aligned as words are, not as numbers */
    COLUMN_ELASTIC = 1 << 1, /* the same, and cut to fit a terminal */
    COLUMN_CUT_END = 1 << 2, /* with COLUMN_ELASTIC: cut at the end, not in the middle */
    COLUMN_STOP = 1 << 3,    /* table_skip() stops here */
} ColumnFlags;

typedef struct {
    const char *key;   /* in JSON and CSV, or NULL to leave the column out of them */
    const char *title; /* in text and Markdown, likewise */
    ColumnFlags flags;
    unsigned drop_order; /* a narrow terminal loses the highest first, and never 0 */
} Column;

#endif
