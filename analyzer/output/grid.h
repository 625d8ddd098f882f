/* The text form of a table: aligns cells, and fits them to the terminal. For table.c only. */
#ifndef OUTPUT_GRID_H
#define OUTPUT_GRID_H

#include "output/column.h"
#include "output/text.h"

typedef struct Grid Grid;

/* `columns` must outlive the grid. Those without a title are not shown. */
Grid *grid_new(const Output *output, const Column *columns, size_t column_count);

/* Takes a cell of a shown column. `before` and `after` are safe already. */
void grid_add(Grid *grid, size_t column, Style style, const char *before, const char *text,
              const char *after);
void grid_end_row(Grid *grid);
void grid_break(Grid *grid, const char *text);

/* Writes the rows that it still holds, and frees the grid. */
void grid_finish(Grid *grid);

#endif
