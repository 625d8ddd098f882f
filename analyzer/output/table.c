#include "output/table.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/units.h"
#include "output/grid.h"

struct Table {
    const Output *output;
    Json *json; /* only in JSON */
    Grid *grid; /* only in text */
    bool for_people;
    char *csv_lead; /* what starts each row: the field that names a Part, or nothing */
    Column *columns;
    size_t column_count;
    size_t column; /* of the next cell, like the three fields below */
    Style style;
    const char *before;
    const char *after;
    bool row_started;
};

/* What the format calls the next cell's column, or NULL if it leaves it out. */
static const char *heading(const Table *table) {
    const Column *column = &table->columns[table->column];
    return table->for_people ? column->title : column->key;
}

static void end_row(Table *table) {
    if (table->json)
        json_end_object(table->json);
    else if (table->grid)
        grid_end_row(table->grid);
    else
        fputs(table->for_people ? " |\n" : "\n", table->output->stream);
    table->column = 0;
    table->row_started = false;
}

static void end_cell(Table *table) {
    table->style = STYLE_PLAIN;
    table->before = table->after = "";
    if (++table->column == table->column_count)
        end_row(table);
}

/* False if the format leaves the cell out, which is then done with. */
static bool begin_cell(Table *table) {
    if (!heading(table)) {
        end_cell(table);
        return false;
    }
    if (table->json && !table->row_started)
        json_begin_object(table->json, NULL);
    else if (table->output->format == FORMAT_MARKDOWN)
        fputs(table->row_started ? " | " : "| ", table->output->stream);
    else if (table->output->format == FORMAT_CSV)
        fputs(table->row_started ? "," : table->csv_lead, table->output->stream);
    table->row_started = true;
    return true;
}

/* Writes a cell in any format but JSON, with no escaping beyond what a terminal needs. */
static void put(Table *table, const char *text) {
    FILE *stream = table->output->stream;
    if (table->grid) {
        grid_add(table->grid, table->column, table->style, table->before, text, table->after);
    } else if (table->for_people) {
        g_autofree char *before = text_markdown(table->before);
        g_autofree char *after = text_markdown(table->after);
        const char *emphasis = *text && table->style == STYLE_BOLD ? "**" : "";
        fprintf(stream, "%s%s%s%s%s", before, emphasis, text, emphasis, after);
    } else {
        fputs(text, stream);
    }
}

static char *csv_field(const char *text) {
    g_autofree char *safe = text_safe(text);
    GString *field = g_string_new(safe);
    if (*safe && strchr("=+-@", *safe))
        g_string_prepend_c(field, '\''); /* or a spreadsheet would run it as a formula */
    if (strpbrk(safe, "\",;")) {
        g_string_replace(field, "\"", "\"\"", 0);
        g_string_append_c(g_string_prepend_c(field, '"'), '"');
    }
    return g_string_free(field, FALSE);
}

static void add_string(Table *table, const char *text, char *(*to_markdown)(const char *)) {
    if (!begin_cell(table))
        return;
    if (table->json) {
        json_string(table->json, heading(table), text);
    } else if (table->grid) {
        put(table, text);
    } else {
        g_autofree char *escaped = table->for_people ? to_markdown(text) : csv_field(text);
        put(table, escaped);
    }
    end_cell(table);
}

/* Adds a number, or a word such as `true`, that every format takes as it is. */
static void add_literal(Table *table, const char *literal) {
    if (!begin_cell(table))
        return;
    if (table->json)
        json_number(table->json, heading(table), literal);
    else
        put(table, literal);
    end_cell(table);
}

static void write_headings(Table *table) {
    for (size_t i = 0; i < table->column_count; i++)
        table_text(table, heading(table));
    for (size_t i = 0; table->for_people && i < table->column_count; i++)
        add_literal(table,
                    table->columns[i].flags & (COLUMN_LEFT | COLUMN_ELASTIC) ? ":--" : "--:");
}

static void begin_csv(Table *table, const Part *part) {
    table->csv_lead = part ? g_strconcat(part->kind, ",", NULL) : g_strdup("");
    if (!part || part->first)
        write_headings(table);
    if (part) {
        g_autofree char *label = csv_field(part->label);
        g_free(table->csv_lead);
        table->csv_lead = g_strconcat(label, ",", NULL);
    }
}

Table *table_begin(const Output *output, Json *json, const char *key, const Column *columns,
                   size_t column_count) {
    Table *table = g_new(Table, 1);
    *table = (Table){.output = output,
                     .json = json,
                     .for_people = !json && output->format != FORMAT_CSV,
                     .columns = g_memdup2(columns, column_count * sizeof *columns),
                     .column_count = column_count,
                     .before = "",
                     .after = ""};
    if (json)
        json_begin_array(json, key);
    else if (output->format == FORMAT_CSV)
        begin_csv(table, output->part);
    else if (output->format == FORMAT_MARKDOWN)
        write_headings(table);
    else
        table->grid = grid_new(output, table->columns, column_count);
    return table;
}

void table_end(Table *table) {
    g_assert(table->column == 0);
    json_end_array(table->json);
    if (table->grid)
        grid_finish(table->grid);
    g_free(table->csv_lead);
    g_free(table->columns);
    g_free(table);
}

bool table_is_for_people(const Table *table) {
    return table->for_people;
}

void table_text(Table *table, const char *text) {
    add_string(table, text, text_markdown);
}

/* In Markdown, a code span. */
static void table_code(Table *table, const char *text) {
    add_string(table, text, text_markdown_code);
}

void table_function(Table *table, const Function *function) {
    table_code(table,
               table->for_people ? text_function_name(table->output, function) : function->name);
}

void table_aliases(Table *table, const Function *function) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < function->alias_count && heading(table); i++)
        if (function->aliases[i].kind != ALIAS_REPEAT)
            g_ptr_array_add(names, (void *)function->aliases[i].name);
    g_ptr_array_add(names, NULL);
    if (!table->json) {
        g_autofree char *text = g_strjoinv("; ", (char **)names->pdata);
        table_code(table, text);
    } else if (begin_cell(table)) {
        json_begin_array(table->json, heading(table));
        for (size_t i = 0; names->pdata[i]; i++)
            json_string(table->json, NULL, names->pdata[i]);
        json_end_array(table->json);
        end_cell(table);
    }
}

void table_stack(Table *table, const Function *const *frames, size_t count) {
    if (!table->json) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (size_t i = 0; i < count && heading(table); i++)
            g_string_append_printf(text, "%s%s", i ? " > " : "", frames[i]->name);
        table_code(table, text->str);
    } else if (begin_cell(table)) {
        json_begin_array(table->json, heading(table));
        for (size_t i = 0; i < count; i++)
            json_string(table->json, NULL, frames[i]->name);
        json_end_array(table->json);
        end_cell(table);
    }
}

void table_integer(Table *table, int64_t value) {
    Figure figure = {""};
    if (heading(table))
        snprintf(figure.text, sizeof figure.text, "%" PRId64, value);
    add_literal(table, figure.text);
}

void table_count(Table *table, uint64_t count) {
    if (table->for_people)
        add_literal(table, format_count(count).text);
    else
        table_integer(table, (int64_t)MIN(count, INT64_MAX));
}

void table_duration(Table *table, int64_t ns) {
    if (table->for_people)
        add_literal(table, format_duration(ns).text);
    else
        table_integer(table, ns);
}

void table_percent(Table *table, double part, double whole) {
    if (table->for_people)
        add_literal(table, format_percent(part, whole).text);
    else
        table_real(table, whole != 0 ? 100 * part / whole : 0);
}

void table_real(Table *table, double value) {
    if (!isfinite(value) || !heading(table)) {
        table_null(table);
        return;
    }
    char literal[G_ASCII_DTOSTR_BUF_SIZE];
    const char *format = table->for_people ? "%.3g" : "%.12g";
    add_literal(table, g_ascii_formatd(literal, sizeof literal, format, value));
}

void table_flag(Table *table, bool value) {
    if (table->for_people)
        add_literal(table, value ? "yes" : "no");
    else
        add_literal(table, value ? "true" : "false");
}

void table_null(Table *table) {
    if (table->json)
        add_literal(table, "null");
    else
        add_literal(table, table->for_people ? "-" : "");
}

void table_skip(Table *table) {
    do
        add_literal(table, table->json ? "null" : "");
    while (table->column != 0 && !(table->columns[table->column].flags & COLUMN_STOP));
}

void table_style(Table *table, Style style) {
    table->style = style;
}

void table_affix(Table *table, const char *before, const char *after) {
    table->before = before ? before : "";
    table->after = after ? after : "";
}

void table_break(Table *table, const char *text) {
    if (table->grid)
        grid_break(table->grid, text);
}
