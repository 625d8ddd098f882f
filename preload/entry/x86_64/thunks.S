/* Where trampolines and stubs lead: see entry/patched.h. Every instruction has a true unwind rule,
 * since a signal's handler may throw, or ask for a backtrace. */
#include <cet.h>

#include "patch/interface.h"

/* A PatchedEntry, from its start. */
#define TARGET 0
#define FUNCTION 8
#define SLOT 40

/* patched_state. */
#define INDEX patched_state(%rip)
#define RETURNS patched_state + 8(%rip)
#define STUB_BIAS patched_state + 16(%rip)
#define STUBS patched_state + 24(%rip)

#define VARIANT fork_wiped(%rip)

.macro begin name
    .globl \name
    .hidden \name
    .type \name, @function
\name:
    .cfi_startproc
    _CET_ENDBR
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

/* The variants by their numbers, the commonest first. */
.macro for_each_variant action, kind
    \action 1, \kind, plain
    \action 5, \kind, tree
    \action 6, \kind, blind_tree
    \action 2, \kind, sampled
    \action 3, \kind, filtered
    \action 4, \kind, general
.endm

.macro open_entry
    mov %rdx, PATCH_MOVED(%rsp)
    mov %rax, FUNCTION - SLOT(%rsp)
    lea -SLOT(%rsp), %rsp
    .cfi_adjust_cfa_offset SLOT
.endm

/* Does the rest of the work, which is in %rax and %rdx, and goes on to the function. */
.macro close_entry kind
    test %rax, %rax
    jnz .L\kind\()_slowly
    go_on_\kind
.endm

.macro restore
    mov SLOT + PATCH_SAVED_RAX(%rsp), %rax
    mov SLOT + PATCH_SAVED_RDX(%rsp), %rdx
.endm

.macro go_on_enter
    .cfi_remember_state
    restore
    lea SLOT + 8(%rsp), %rsp
    .cfi_def_cfa_offset 0
    jmp *TARGET - SLOT - 8(%rsp)
    .cfi_restore_state
.endm

.macro go_on_tail_call
    .cfi_remember_state
    restore
    lea SLOT(%rsp), %rsp
    .cfi_def_cfa_offset 8
    jmp *PATCH_MOVED(%rsp)
    .cfi_restore_state
.endm

.macro try_entry number, kind, name
    cmpl $\number, VARIANT
    jne 1f
    call patched_\kind\()_\name
    close_entry \kind
1:
.endm

.macro leave_unwrapped
    lea patched_unwrapped(%rip), %rax
    mov %rax, TARGET(%rsp)
.endm

/* Sets the carry flag if the return address is a stub's. */
.macro is_stub place
    mov \place, %rax
    sub STUBS, %rax
    cmp $PATCH_STUBS_SIZE, %rax
.endm

    .text
    .balign 64
begin patched_enter_thunk
    open_entry
.Lfind_stub:
    mov SLOT(%rsp), %edx
    and $PATCH_INDEX_MASK, %edx
    add INDEX, %rdx
    mov (%rdx), %eax
    add RETURNS, %rax
    mov (%rax), %rdx
    cmp SLOT(%rsp), %rdx
    jne .Lnot_first
.Lfound:
    add %rax, %rax
    add STUB_BIAS, %rax
    mov %rax, TARGET(%rsp)
    for_each_variant try_entry, enter
.Lenter_all_slowly:
    lea patched_enter(%rip), %rax
.Lenter_slowly:
.Ltail_call_slowly:
    call patched_run_slowly
    go_on_enter

.Lnot_first:
    leave_unwrapped
    is_stub SLOT(%rsp)
    jnc .Lsearch
    for_each_variant try_entry, tail_call
    jmp .Lenter_all_slowly

/* %rdx keeps the place in the index, and TARGET what was read there. */
.Lsearch:
    mov SLOT(%rsp), %edx
    and $PATCH_INDEX_MASK, %edx
    add INDEX, %rdx
2:  mov (%rdx), %eax
    test %eax, %eax
    jz 3f
    add RETURNS, %rax
    mov %rax, TARGET(%rsp)
    mov (%rax), %rax
    add $4, %rdx
    cmp SLOT(%rsp), %rax
    jne 2b
    mov TARGET(%rsp), %rax
    jmp .Lfound
3:  leave_unwrapped
    call patched_enter_without_stub
    close_entry enter
end patched_enter_thunk

begin patched_loop_thunk
    open_entry
    is_stub SLOT(%rsp)
    jnc .Lfind_stub
    leave_unwrapped
    call patched_enter_perhaps_looping
    close_entry tail_call
end patched_loop_thunk

/* Stands in for a stub, where the return address stays as it is. */
begin patched_unwrapped
    .cfi_def_cfa_offset 0
    lea -8(%rsp), %rsp
    .cfi_def_cfa_offset 8
    jmp *PATCH_MOVED(%rsp)
end patched_unwrapped

.macro try_exit number, kind, name
    cmpl $\number, VARIANT
    je patched_\kind\()_\name
.endm

    .balign 64
begin patched_exit_thunk
    for_each_variant try_exit, exit
    jmp patched_exit_none
end patched_exit_thunk

/* Calls the PatchedWork in %rax with the argument in %rdx, and keeps every other register. */
#define WORK -8(%rbp)
#define ARGUMENT -16(%rbp)
#define PUSHED 9
#define VECTOR_HEADER 512
begin patched_run_slowly
    push %rbp
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset %rbp, 0
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    .irp register, rax, rdx, rcx, rsi, rdi, r8, r9, r10, r11
    push %\register
    .endr
    and $-16, %rsp
    call patched_is_recording
    test %al, %al
    jz 4f

    sub patched_vector_size(%rip), %rsp
    and $-64, %rsp
    xor %edx, %edx
    .irp word, 0, 1, 2, 3, 4, 5, 6, 7
    mov %rdx, VECTOR_HEADER + 8 * \word(%rsp)
    .endr
    mov patched_vector_parts(%rip), %eax
    test %eax, %eax
    jz 1f
    xsave64 (%rsp)
    jmp 2f
1:  fxsave64 (%rsp)

2:  lea 16(%rbp), %rdi
    mov ARGUMENT, %rsi
    mov (%rbp), %rdx
    call *WORK

    xor %edx, %edx
    mov patched_vector_parts(%rip), %eax
    test %eax, %eax
    jz 3f
    xrstor64 (%rsp)
    jmp 4f
3:  fxrstor64 (%rsp)

4:  lea -8 * PUSHED(%rbp), %rsp
    .irp register, r11, r10, r9, r8, rdi, rsi, rcx, rdx, rax, rbp
    pop %\register
    .endr
    .cfi_def_cfa %rsp, 8
    .cfi_restore %rbp
    ret
end patched_run_slowly

    .section .note.GNU-stack, "", @progbits
