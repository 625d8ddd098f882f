/* Reads the stack pointer out of a jmp_buf, where glibc keeps it scrambled. */
#ifndef PRELOAD_WRAPPERS_JUMP_BUFFER_H
#define PRELOAD_WRAPPERS_JUMP_BUFFER_H

#include <setjmp.h>

#include "base/system.h"

/* 0 if this glibc's way of scrambling is not understood. Anywhere. */
uintptr_t jump_buffer_sp(const struct __jmp_buf_tag *buffer);

#endif
