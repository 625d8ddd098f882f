/* What stub.S finds on the stack of a borrowed thread, just below its red zone. */
#ifndef ATTACH_FRAME_H
#define ATTACH_FRAME_H

#define FRAME_FUNCTION 0
#define FRAME_ARGUMENTS 8
#define FRAME_RESULT 40
#define FRAME_MEMORY 48
#define FRAME_ERRNO_ADDRESS 56
#define FRAME_ERRNO 64
#define FRAME_ALL_SIGNALS 72
#define FRAME_MASK 80
#define FRAME_DESCRIPTORS 104
#define FRAME_DESCRIPTOR_COUNT 10
#define FRAME_REGISTERS 144

#define RED_ZONE 128
#define STUB_MEMORY_SIZE 0x80000 /* scratch room, then a stack, then the vector registers */
#define STUB_VECTOR_SIZE 0x1000
#define STUB_VECTOR_PARTS 0xe7 /* up to AVX-512 */

#ifndef __ASSEMBLER__
#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>

typedef struct {
    uint64_t function; /* the next to call; with none, the thread goes back to the program */
    uint64_t arguments[4], result;
    uint64_t memory;
    uint64_t errno_address, errno_value; /* put back at the end, if there is an address */
    uint64_t all_signals, mask;
    uint8_t message_header[sizeof(struct cmsghdr)];
    int32_t received[8], sockets[2]; /* the kernel writes these, and they are closed at the end */
    uint64_t rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15, flags, pc;
} StubFrame;

_Static_assert(offsetof(StubFrame, result) == FRAME_RESULT &&
                   offsetof(StubFrame, mask) == FRAME_MASK &&
                   offsetof(StubFrame, received) == FRAME_DESCRIPTORS &&
                   offsetof(StubFrame, rax) == FRAME_REGISTERS,
               "one layout");

/* The code, and the places in it that follow two of its system calls. */
extern const uint8_t stub_start[], stub_after_asking[], stub_after_unblocking[], stub_end[];
#endif

#endif
