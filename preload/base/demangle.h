/* Symbols as their source spelt them: C++, Rust and Fortran. Only inside a section, with the lock
 * held. */
#ifndef PRELOAD_DEMANGLE_H
#define PRELOAD_DEMANGLE_H

#include "base/system.h"

typedef struct {
    const char *name; /* NULL if the symbol is not mangled; good until the next call */
    bool is_cxx;
} Demangled;

/* A C++ name has its parameters, and with `whole` its return type. A very long one is cut. */
Demangled demangle(const char *symbol, bool whole);

#endif
