/* The page's account of FTRACE_LIBCALLS. */
#ifndef EXPORTS_HTML_LIBCALLS_H
#define EXPORTS_HTML_LIBCALLS_H

#include "output/exports/html_page.h"

/* Adds "libraryCalls": the functions that were entered as such, and what their figures lack. */
void html_write_libcalls(const HtmlPage *page, const Profile *profile);

#endif
