/* A module's symbols. They are never needed to find functions, only to learn more about them. */
#ifndef PRELOAD_PATCH_SYMBOLS_H
#define PRELOAD_PATCH_SYMBOLS_H

#include "patch/image.h"

typedef void SymbolVisitor(const Elf64_Sym *symbol, const char *name, void *data);

void symbols_visit_dynamic(const Image *image, SymbolVisitor *visit, void *data);

/* Those of .symtab, if the file has one and is still what was loaded. */
void symbols_visit_static(const Image *image, SymbolVisitor *visit, void *data);

#endif
