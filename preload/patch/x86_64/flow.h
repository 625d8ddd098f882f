/* LLVM loads a function's address from the GOT once, and calls the register many times. Such a load
 * may be given a gate's address only if nothing else can ever see the value. */
#ifndef PRELOAD_PATCH_FLOW_H
#define PRELOAD_PATCH_FLOW_H

#include "patch/image.h"
#include "patch/list.h"

/* Room to work in, kept from one question to the next. All zeros at first. */
typedef struct {
    List held;   /* for each byte of the function, the registers that may hold the value there */
    List visits; /* the instructions to look at, in turn */
    List cases;  /* where the function's jump tables lead */
    uintptr_t cases_of;
} Flows;

/* Whether the instruction at `load` fills a register that, on every path, is at most called. */
bool flow_is_only_called(Flows *flows, const Image *image, const EhFunction *function,
                         uintptr_t load, bool takes_three);

void flows_free(Flows *flows);

#endif
