/* The page's account of FTRACE_LOCKS: what --locks shows. */
#ifndef EXPORTS_HTML_LOCKS_H
#define EXPORTS_HTML_LOCKS_H

#include "output/exports/html_page.h"
#include "output/report.h"

/* Adds "locks" to the open part, for the report's threads, if locks were recorded. */
void html_write_locks(const HtmlPage *page, const Report *report);

#endif
