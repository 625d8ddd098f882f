/* Where a module's code uses the functions that it imports. The processor's folder provides this.
 */
#ifndef PRELOAD_PATCH_USES_H
#define PRELOAD_PATCH_USES_H

#include "ftrace_record_format.h"
#include "patch/image.h"
#include "patch/list.h"

/* A slot of the GOT. */
typedef struct {
    uintptr_t slot;
    /* In an executable for a fixed address, its entry in the PLT may be the function's address for
     * the whole process. Other modules then call it too, so it stays as it is. Otherwise 0. */
    uintptr_t public_entry;
    uint32_t symbol;
    uint32_t gate;    /* its number plus 1, once it has one */
    bool takes_three; /* arguments at most */
    bool escapes;     /* the code may do more with the function's address than call it */
} Import;

typedef enum {
    USE_THROUGH_SLOT, /* a call or a jump, as in the PLT */
    USE_LOAD,         /* into a register that is only ever called */
    USE_DIRECT,       /* a call of the public entry, or a jump to it */
} UseKind;

typedef struct {
    uintptr_t end; /* of the instruction */
    Import *import;
    UseKind kind;
} Use;

/* Adds to `uses` by rising address, and sets `escapes`. False if memory ran out. */
bool uses_find(List *uses, const Image *image, const List *imports);

/* Whether a function of `image` could tell a stub from its caller, or is called in an odd way. */
FtTiming uses_judge_callee(const Image *image, uintptr_t function);

#endif
