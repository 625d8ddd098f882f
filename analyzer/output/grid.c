#include "output/grid.h"

enum {
    GAP = 2,
    BATCH_ROWS = 4096,   /* held back to measure; a later batch can only widen the columns */
    ROOMY_ELASTIC = 42,  /* other columns are dropped to leave this much for a name */
    NARROWEST_TEXT = 12, /* below this, overflowing the terminal is the lesser evil */
};

typedef struct {
    char *before; /* like the next two, NULL for a column that is not shown */
    char *text;
    char *after;
    Style style;
} Cell;

typedef struct {
    char *break_text; /* a line of its own, in place of cells */
    Cell cells[];
} Row;

typedef struct {
    unsigned natural; /* of the widest cell so far */
    unsigned width;
    bool shown;
} Measure;

struct Grid {
    const Output *output;
    const Column *columns;
    size_t column_count;
    Measure *measures;
    GPtrArray *rows;
    Row *open_row;
    bool started; /* the titles are written, so the set of columns is final */
};

static Row *row_new(const Grid *grid) {
    return g_malloc0(sizeof(Row) + grid->column_count * sizeof(Cell));
}

static void row_free(const Grid *grid, Row *row) {
    for (size_t i = 0; i < grid->column_count; i++) {
        g_free(row->cells[i].before);
        g_free(row->cells[i].text);
        g_free(row->cells[i].after);
    }
    g_free(row->break_text);
    g_free(row);
}

Grid *grid_new(const Output *output, const Column *columns, size_t column_count) {
    Grid *grid = g_new(Grid, 1);
    *grid = (Grid){.output = output,
                   .columns = columns,
                   .column_count = column_count,
                   .measures = g_new0(Measure, column_count),
                   .rows = g_ptr_array_new()};
    grid->open_row = row_new(grid);
    for (size_t i = 0; i < column_count; i++) {
        grid->measures[i].shown = columns[i].title != NULL;
        if (columns[i].title)
            grid_add(grid, i, STYLE_BOLD, "", columns[i].title, "");
    }
    grid_end_row(grid);
    return grid;
}

void grid_add(Grid *grid, size_t column, Style style, const char *before, const char *text,
              const char *after) {
    Cell cell = {g_strdup(before), text_safe(text), g_strdup(after), style};
    unsigned width = text_width(before) + text_width(cell.text) + text_width(after);
    grid->measures[column].natural = MAX(grid->measures[column].natural, width);
    grid->open_row->cells[column] = cell;
}

/* The width of a row if no elastic column is wider than `elastic_limit`. */
static unsigned set_widths(Grid *grid, unsigned elastic_limit) {
    unsigned total = 0;
    for (size_t i = 0; i < grid->column_count; i++) {
        Measure *measure = &grid->measures[i];
        measure->width = measure->natural;
        if (grid->columns[i].flags & COLUMN_ELASTIC)
            measure->width = MIN(measure->width, elastic_limit);
        if (measure->shown)
            total += measure->width + (total ? GAP : 0);
    }
    return total;
}

static bool drop_a_column(Grid *grid) {
    Measure *victim = NULL;
    unsigned highest = 0;
    for (size_t i = 0; i < grid->column_count; i++) {
        if (grid->measures[i].shown && grid->columns[i].drop_order > highest) {
            highest = grid->columns[i].drop_order;
            victim = &grid->measures[i];
        }
    }
    if (victim)
        victim->shown = false;
    return victim != NULL;
}

static void lay_out(Grid *grid) {
    unsigned available = grid->output->width;
    if (!available) {
        set_widths(grid, G_MAXUINT);
        return;
    }
    unsigned roomy = MAX(ROOMY_ELASTIC, available * 2 / 5);
    while (!grid->started && set_widths(grid, roomy) > available && drop_a_column(grid))
        continue;
    /* Whole names matter more than a straight edge to the one who asked for them. */
    unsigned limit = grid->output->full_names ? G_MAXUINT : available;
    while (set_widths(grid, limit) > available && limit <= available && limit > NARROWEST_TEXT)
        limit--;
}

/* `owed` counts the spaces that are written only if something follows them. */
static void write_cell(const Grid *grid, size_t column, const Cell *cell, unsigned *owed) {
    const Output *output = grid->output;
    unsigned width = grid->measures[column].width;
    unsigned affixes = text_width(cell->before) + text_width(cell->after);
    unsigned room = MAX(width, affixes + NARROWEST_TEXT) - affixes;
    g_autofree char *text = grid->columns[column].flags & COLUMN_CUT_END
                                ? text_fit_start(cell->text, room)
                                : text_fit_name(cell->text, room);
    unsigned used = affixes + text_width(text);
    unsigned padding = width > used ? width - used : 0;
    bool left = grid->columns[column].flags & (COLUMN_LEFT | COLUMN_ELASTIC);
    if (used == 0) {
        *owed += width + GAP;
        return;
    }
    fprintf(output->stream, "%*s", (int)(*owed + (left ? 0 : padding)), "");
    text_put(output, STYLE_DIM, cell->before);
    text_put(output, cell->style, text);
    text_put(output, STYLE_DIM, cell->after);
    *owed = GAP + (left ? padding : 0);
}

static void write_row(const Grid *grid, const Row *row) {
    if (row->break_text) {
        text_line(grid->output, STYLE_DIM, "%s", row->break_text);
        return;
    }
    unsigned owed = 0;
    for (size_t i = 0; i < grid->column_count; i++)
        if (grid->measures[i].shown)
            write_cell(grid, i, &row->cells[i], &owed);
    fputc('\n', grid->output->stream);
}

static void flush(Grid *grid) {
    lay_out(grid);
    grid->started = true;
    for (guint i = 0; i < grid->rows->len; i++) {
        write_row(grid, grid->rows->pdata[i]);
        row_free(grid, grid->rows->pdata[i]);
    }
    g_ptr_array_set_size(grid->rows, 0);
}

void grid_end_row(Grid *grid) {
    g_ptr_array_add(grid->rows, grid->open_row);
    grid->open_row = row_new(grid);
    if (grid->rows->len >= BATCH_ROWS)
        flush(grid);
}

void grid_break(Grid *grid, const char *text) {
    grid->open_row->break_text = g_strdup(text);
    grid_end_row(grid);
}

void grid_finish(Grid *grid) {
    flush(grid);
    row_free(grid, grid->open_row);
    g_ptr_array_unref(grid->rows);
    g_free(grid->measures);
    g_free(grid);
}
