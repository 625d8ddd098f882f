/* One self-contained page: the files in page/, around a report as JSON. This is what the pages of a
 * run and of a comparison share. */
#ifndef EXPORTS_HTML_PAGE_H
#define EXPORTS_HTML_PAGE_H

#include "output/exports/difference.h"
#include "output/exports/labels.h"
#include "output/json.h"

typedef struct {
    const Output *output;
    Json *json;
    Labels *labels;
    const RunInfo *run;
} HtmlPage;

HtmlPage html_page_begin(const Output *output, const Profile *profile, const char *title);
void html_page_end(HtmlPage *page, const GPtrArray *warnings);

/* For text from a trace, which may hold any bytes. */
void html_page_text(const HtmlPage *page, const char *key, const char *text);

/* Writes the function's number in the page's list of functions. */
void html_page_function(const HtmlPage *page, const char *key, const Function *function);

/* Opens the object of one choice in the page's selector, and writes its tree. `key` stands for it
 * in the page's address. `changes` may be NULL. The caller adds "facts", and closes the object. */
void html_page_begin_part(const HtmlPage *page, const char *key, const char *label,
                          const Profile *profile, const PathChange *changes);

#endif
