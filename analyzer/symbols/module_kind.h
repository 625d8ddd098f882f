/* Traces and saved profiles give a module's kind only by its path. */
#ifndef SYMBOLS_MODULE_KIND_H
#define SYMBOLS_MODULE_KIND_H

#include "symbols/function.h"

ModuleKind module_kind_of(const char *path);

/* Only for the kinds that have no file: generated, labels and unknown. */
const char *module_kind_path(ModuleKind kind);

#endif
