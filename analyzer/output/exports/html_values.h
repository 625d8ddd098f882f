/* The page's account of arguments, results and tags: what --values shows, for all at once. */
#ifndef EXPORTS_HTML_VALUES_H
#define EXPORTS_HTML_VALUES_H

#include "output/exports/html_page.h"
#include "output/report.h"

/* The set of the profile's Functions that may have values. */
GHashTable *html_functions_with_values(const Report *report);

/* Adds "values" to the open part, for the calls of `functions` in the report's selection. Returns
 * the set of those that had any. */
GHashTable *html_write_values(const HtmlPage *page, const Report *report, GHashTable *functions);

#endif
