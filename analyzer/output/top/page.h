/* Writes a page of --top to its Output, for the screen and for snapshots alike. */
#ifndef OUTPUT_TOP_PAGE_H
#define OUTPUT_TOP_PAGE_H

#include "output/json.h"
#include "output/top/rows.h"

/* In text, what comes before the first row: the heading and the titles. */
unsigned page_lines_above_rows(const Page *page);

/* The time that the page covers. */
int64_t page_span_ns(const Page *page);

/* Text only. */
void page_write_heading(const Page *page);

/* In text, a line of titles and then a line for each row. `json` is NULL in other formats. */
void page_write_rows(const Page *page, Json *json, const Row *rows, size_t count);

#endif
