/* The exports that can also show a comparison, as a differential flame graph. */
#ifndef EXPORTS_EXPORTS_H
#define EXPORTS_EXPORTS_H

#include "compare/comparison.h"
#include "output/report.h"

extern const Writer html_export, svg_export;

void html_write_comparison(const Output *output, const Comparison *comparison);
void svg_write_comparison(const Output *output, const Comparison *comparison);

#endif
