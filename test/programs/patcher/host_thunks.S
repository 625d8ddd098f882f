/* The thunks of host.c. */
#include "patch/interface.h"

#define FRAME 128
#define STUB (-32)
#define VECTOR_STATE 0xe7 /* x87, SSE, AVX and AVX-512 */

    .text
    .globl host_enter, host_exit
    .hidden host_enter, host_exit
host_enter:
    .cfi_startproc
    mov %rdx, PATCH_MOVED(%rsp)
    mov host_is_busy@gottpoff(%rip), %rdx
    cmpb $0, %fs:(%rdx)
    jne .Lplain
    sub $FRAME, %rsp
    .cfi_adjust_cfa_offset FRAME
    mov %rbp, (%rsp)
    .cfi_rel_offset %rbp, 0
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    .irp register, rcx, rsi, rdi, r8, r9, r10, r11
    push %\register
    .endr
    and $-64, %rsp
    mov %rax, %rdi
    mov FRAME(%rbp), %rsi
    call host_count
    cmp $1, %rax
    jne 1f

    sub $3072, %rsp
    .irp word, 0, 1, 2, 3, 4, 5, 6, 7
    movq $0, 512 + 8 * \word(%rsp)
    .endr
    mov $VECTOR_STATE, %eax
    xor %edx, %edx
    xsave64 (%rsp)
    mov FRAME(%rbp), %rdi
    call host_make_stub
    mov %rax, %rcx
    mov $VECTOR_STATE, %eax
    xor %edx, %edx
    xrstor64 (%rsp)
    mov %rcx, %rax

1:  mov %rax, FRAME + STUB(%rbp)
    lea -7 * 8(%rbp), %rsp
    .irp register, r11, r10, r9, r8, rdi, rsi, rcx
    pop %\register
    .endr
    mov (%rsp), %rbp
    .cfi_def_cfa_register %rsp
    .cfi_restore %rbp
    add $FRAME, %rsp
    .cfi_adjust_cfa_offset -FRAME
    test %rax, %rax
    jnz .Lwrap
.Lplain:
    mov PATCH_SAVED_RAX(%rsp), %rax
    mov PATCH_SAVED_RDX(%rsp), %rdx
    jmp *PATCH_MOVED(%rsp)
.Lwrap:
    mov PATCH_SAVED_RAX(%rsp), %rax
    mov PATCH_SAVED_RDX(%rsp), %rdx
    add $8, %rsp
    .cfi_adjust_cfa_offset -8
    jmp *STUB - 8(%rsp)
    .cfi_endproc

host_exit:
    .cfi_startproc
    ret
    .cfi_endproc

    .section .note.GNU-stack, "", @progbits
