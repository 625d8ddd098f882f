/* Offsets in the code that code.c writes, for the unwind rules in thunks.S. */
#ifndef PRELOAD_PATCH_LAYOUT_H
#define PRELOAD_PATCH_LAYOUT_H

#define LAYOUT_LONG_JUMP 0xe9 /* its opcode */

/* A trampoline. */
#define LAYOUT_SIZE 64
#define LAYOUT_FUNCTION_END 17 /* of the lea whose last four bytes lead to the function */
#define LAYOUT_MOVED 30
#define LAYOUT_NOTE 63 /* a byte: the moved call's offset, shifted, and the bytes skipped */
#define LAYOUT_CALL_SHIFT 3
#define LAYOUT_SKIPPED_MASK 7
#define LAYOUT_NO_CALL 31

/* A stub. */
#define LAYOUT_PUSH_END 10 /* its last four bytes lead to the return address */

#endif
