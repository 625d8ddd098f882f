/* Text for people: names made harmless, fitted to a width, and coloured. */
#ifndef OUTPUT_TEXT_H
#define OUTPUT_TEXT_H

#include <glib.h>

#include "output/output.h"
#include "symbols/function.h"

typedef enum { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_RED, STYLE_YELLOW, STYLE_GREEN } Style;

/* The short name, or the whole one with --full-names. Not yet safe for a terminal. */
const char *text_function_name(const Output *output, const Function *function);

/* A copy on one line that is valid UTF-8 and cannot steer a terminal: control characters, direction
 * overrides and stray bytes become \xNN. */
char *text_safe(const char *text);

/* The terminal cells that a safe text takes. */
unsigned text_width(const char *safe);

/* A copy of a safe text in at most `width` cells. It loses its middle, as a name ends in what tells
 * it apart. */
char *text_fit(const char *safe, unsigned width);

/* The same, but it loses its end, as suits a line of source. */
char *text_fit_start(const char *safe, unsigned width);

/* The same for a function's name, which first loses its outer scopes and then its arguments. */
char *text_fit_name(const char *safe, unsigned width);

#define NOTABLE_SHARE_OF_TIME 0.02

/* Red for a large share of the whole, yellow for a notable one. */
Style text_heat(double part, double whole);

/* Writes a safe text as it is. */
void text_put(const Output *output, Style style, const char *safe);

unsigned text_paragraph_width(const Output *output);

/* These make the result safe. A line is then cut to the width, and a paragraph wrapped. An item of
 * a list is indented, and wrapped only where there is a width. */
void text_line(const Output *output, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
void text_paragraph(const Output *output, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
void text_item(const Output *output, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Any text as Markdown that shows just that text, also in a table cell: as prose, or as code. */
char *text_markdown(const char *text);
char *text_markdown_code(const char *text);

/* A JSON string, with its quotes. What is not UTF-8 becomes U+FFFD. */
char *text_json(const char *text);

#endif
