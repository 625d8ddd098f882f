/* The header's control word, through which `ftrace-analyze --pause` reaches a running program. */
#ifndef PRELOAD_CONTROL_H
#define PRELOAD_CONTROL_H

#include "base/system.h"
#include "ftrace_format.h"

/* At a fixed place, so that the fast path reads it with one instruction. Zeros, or the file's. */
extern union ControlPage {
    _Alignas(LARGEST_PAGE) FtFileHeader header;
} control_page __attribute__((visibility("hidden")));

ALWAYS_INLINE uint32_t control_word(void) {
    return __atomic_load_n(&control_page.header.control, __ATOMIC_RELAXED);
}

/* Maps the header of the trace that is open there, or with -1 none. Only inside a section. */
void control_listen(int fd);

#endif
