/* --per: one view for each thread or process, in one document. */
#ifndef CLI_PARTS_H
#define CLI_PARTS_H

#include "cli/arguments.h"

bool parts_write(Report *whole, const Writer *view, Per per, GError **error);

#endif
