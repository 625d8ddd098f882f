/* Runs in the target, on a borrowed thread: calls functions for as long as the analyzer supplies
 * them, and then goes back to the program by itself. It does not use rt_sigreturn, which would make
 * the kernel forget how much of an interrupted sleep is left. */
#include <cet.h>
#include <sys/syscall.h>

#include "attach/x86_64/frame.h"

#define SET_MASK 2
#define READ_WRITE 3
#define PRIVATE_ANONYMOUS 0x22

.macro place name
    .globl \name
\name:
.endm

.macro system_call number
    mov $\number, %eax
    syscall
.endm

.macro set_mask new
    mov $SET_MASK, %edi
    lea \new(%rbx), %rsi
    mov $8, %r10d
    system_call SYS_rt_sigprocmask
.endm

.macro vectors instruction
    mov $STUB_VECTOR_PARTS, %eax
    xor %edx, %edx
    \instruction (%rsp)
.endm

    .section .rodata
place stub_start
    mov %rsp, %rbx
    cld
    lea FRAME_MASK(%rbx), %rdx
    set_mask FRAME_ALL_SIGNALS

    xor %edi, %edi
    mov $STUB_MEMORY_SIZE, %esi
    mov $READ_WRITE, %edx
    mov $PRIVATE_ANONYMOUS, %r10d
    or $-1, %r8
    xor %r9d, %r9d
    system_call SYS_mmap
    test %rax, %rax
    js 5f
    mov %rax, FRAME_MEMORY(%rbx)
    lea STUB_MEMORY_SIZE - STUB_VECTOR_SIZE(%rax), %rsp
    vectors xsave64

1:  xor %edi, %edi
    system_call SYS_getpid
place stub_after_asking
    xor %eax, %eax
    xchg %rax, FRAME_FUNCTION(%rbx)
    test %rax, %rax
    jz 2f
    mov FRAME_ARGUMENTS(%rbx), %rdi
    mov FRAME_ARGUMENTS + 8(%rbx), %rsi
    mov FRAME_ARGUMENTS + 16(%rbx), %rdx
    mov FRAME_ARGUMENTS + 24(%rbx), %rcx
    call *%rax
    mov %rax, FRAME_RESULT(%rbx)
    jmp 1b

2:  mov $FRAME_DESCRIPTOR_COUNT, %ebp
3:  mov FRAME_DESCRIPTORS - 4(%rbx, %rbp, 4), %edi
    test %edi, %edi
    js 4f
    system_call SYS_close
4:  dec %ebp
    jnz 3b
    mov FRAME_ERRNO_ADDRESS(%rbx), %rdi
    test %rdi, %rdi
    jz 4f
    mov FRAME_ERRNO(%rbx), %eax
    mov %eax, (%rdi)
4:  vectors xrstor64
    mov %rbx, %rsp
    mov FRAME_MEMORY(%rbx), %rdi
    mov $STUB_MEMORY_SIZE, %esi
    system_call SYS_munmap

5:  xor %edx, %edx
    set_mask FRAME_MASK
place stub_after_unblocking
    lea FRAME_REGISTERS(%rbx), %rsp
    .irp register, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
    pop %\register
    .endr
    popfq
    ret $RED_ZONE
place stub_end

    .section .note.GNU-stack, "", @progbits
