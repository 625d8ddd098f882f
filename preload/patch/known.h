/* The functions and runtimes that are known by name to need care. */
#ifndef PRELOAD_PATCH_KNOWN_H
#define PRELOAD_PATCH_KNOWN_H

#include "patch/image.h"
#include "patch/interface.h"

typedef enum {
    KNOWN_NOTHING,
    KNOWN_PART,        /* split off from a function */
    KNOWN_CONVENTION,  /* must not be touched */
    KNOWN_ASKS_CALLER, /* the loader acts for the module that holds its return address */
} KnownFunction;

KnownFunction known_function(const char *name);

/* Whether an import is of start-up code or of instrumentation, and so no call of the program's. */
bool known_as_plumbing(const char *name);

/* Whether it is one of those that compilers call by themselves, with at most three arguments. */
bool known_to_take_three(const char *name);

/* What its name says against timing a call of an import. */
FtTiming known_import_timing(const char *name);

/* What a module's headers, or one of its symbols, say against patching it. */
FtPatchRefusal known_module(const Image *image);
FtPatchRefusal known_symbol(const Elf64_Sym *symbol, const char *name);

/* Whether it is the libunwind of nongnu.org, which needs other unwind rules than LLVM's. */
bool known_as_nongnu_unwinder(const Image *image);

#endif
