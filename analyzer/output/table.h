/* One description of a table, written as text, JSON, CSV or Markdown, in constant memory.
 *
 * Give one cell for every column, in order, whether or not the format shows it; the last cell ends
 * the row. Text may hold any bytes. */
#ifndef OUTPUT_TABLE_H
#define OUTPUT_TABLE_H

#include "output/column.h"
#include "output/json.h"
#include "output/text.h"

typedef struct Table Table;

/* In JSON, the rows become the array `key` of the open object of `json`. `columns` are copied. */
Table *table_begin(const Output *output, Json *json, const char *key, const Column *columns,
                   size_t column_count);

/* Writes what remains, and frees the table. */
void table_end(Table *table);

/* Text and Markdown are for people; JSON and CSV are for programs. */
bool table_is_for_people(const Table *table);

void table_text(Table *table, const char *text);
void table_integer(Table *table, int64_t value); /* an id or a line number */
void table_count(Table *table, uint64_t count);  /* for people, with commas */
void table_duration(Table *table, int64_t ns);   /* for programs, in nanoseconds */
void table_percent(Table *table, double part, double whole);
void table_real(Table *table, double value);
void table_flag(Table *table, bool value);
void table_null(Table *table); /* "-" for people, null in JSON, empty in CSV */

/* Leaves cells empty up to the next column that is a COLUMN_STOP, or else to the end of the row. */
void table_skip(Table *table);

/* Its `name` for programs, its display name for people. */
void table_function(Table *table, const Function *function);

/* The function's other names: an array in JSON, and otherwise joined by "; ". */
void table_aliases(Table *table, const Function *function);

/* A list of names: an array in JSON, and otherwise joined by " > ". */
void table_stack(Table *table, const Function *const *frames, size_t count);

/* These two apply to the next cell, for people only. `before` and `after` may be NULL, and are
 * never cut; both must be safe for a terminal and last until the cell is given. */
void table_style(Table *table, Style style);
void table_affix(Table *table, const char *before, const char *after);

/* A line between two rows, in text only. It may be empty. */
void table_break(Table *table, const char *text);

#endif
