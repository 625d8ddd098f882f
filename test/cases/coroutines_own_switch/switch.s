# void switch_stack(void **save, void *resume)
    .text
    .globl switch_stack
switch_stack:
    .irp register, rbp, rbx, r12, r13, r14, r15
    push %\register
    .endr
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    .irp register, r15, r14, r13, r12, rbx, rbp
    pop %\register
    .endr
    ret
    .section .note.GNU-stack, "", @progbits
