/* Where trampolines and stubs lead: see entry/patched.h. Every instruction has a true unwind rule,
 * since a signal's handler may throw, or ask for a backtrace. */
#include <cet.h>

#include "entry/x86_64/offsets.h"
#include "patch/interface.h"

#include "entry/x86_64/shortcuts.inc"

#define TARGET ENTRY_TARGET
#define FUNCTION ENTRY_FUNCTION
#define SLOT ENTRY_SLOT

#define INDEX patched_state + STATE_INDEX(%rip)
#define RETURNS patched_state + STATE_RETURNS(%rip)
#define STUB_BIAS patched_state + STATE_STUB_BIAS(%rip)
#define STUBS patched_state + STATE_STUBS(%rip)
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

/* The commonest first. */
.macro for_each_variant action, kind
    \action NUMBER_OF_PLAIN, \kind, plain
    \action NUMBER_OF_TREE, \kind, tree
    \action NUMBER_OF_WATCHFUL_TREE, \kind, watchful_tree
    \action NUMBER_OF_SAMPLED, \kind, sampled
    \action NUMBER_OF_FILTERED, \kind, filtered
    \action NUMBER_OF_GENERAL, \kind, general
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
.Lopened:
    cmpb $0, schedule + SCHEDULE_LETS_PASS(%rip)
    jne .Lperhaps_pass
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
    cmpl $NUMBER_OF_PLAIN, VARIANT
    jne 1f
    enter_shortcut 0, .Lenter_in_c
1:  cmpl $NUMBER_OF_TREE, VARIANT
    jne .Lenter_in_c
    enter_shortcut 1, .Lenter_in_c
.Lenter_in_c:
    for_each_variant try_entry, enter
.Lenter_all_slowly:
    lea patched_enter(%rip), %rax
.Lenter_slowly:
.Ltail_call_slowly:
    call patched_run_slowly
    go_on_enter

/* While paused, a call leaves no frame, unless there is news for the slow path. */
.Lperhaps_pass:
    mov CONTROL, %eax
    cmp site_cache + CACHE_COMMAND(%rip), %eax
    jne .Lfind_stub
    mov schedule + SCHEDULE_CLOCK(%rip), %rax
    mov (%rax), %eax
    cmp schedule + SCHEDULE_CLOCK_SEEN(%rip), %eax
    jne .Lfind_stub
    go_on_tail_call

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
    mov %rax, %rdx
    mov TARGET(%rsp), %rax
    jmp .Lfound
3:  leave_unwrapped
    call patched_enter_without_stub
    close_entry enter
end patched_enter_thunk

begin patched_loop_thunk
    open_entry
    is_stub SLOT(%rsp)
    jnc .Lopened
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

.macro try_exit number, compare, name
    \compare $\number, VARIANT
    je patched_exit_\name
.endm

.macro close_call compare
    \compare $NUMBER_OF_PLAIN, VARIANT
    jne 1f
    exit_shortcut 0, patched_exit_plain
1:  \compare $NUMBER_OF_TREE, VARIANT
    jne 1f
    exit_shortcut 1, patched_exit_tree
1:  for_each_variant try_exit, \compare
.endm

/* The wide comparison takes in `has_values`, with which no variant matches. */
    .balign 64
begin patched_exit_thunk
    close_call cmpq
    cmpl $0, WIPED_HAS_VALUES + VARIANT
    jne valued_exit_thunk
    jmp patched_exit_none
end patched_exit_thunk

#include "entry/x86_64/valued.inc"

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

    call patched_borrow_area
    test %rax, %rax
    jnz 5f
    sub patched_vector_size(%rip), %rsp
    and $-64, %rsp
    mov %rsp, %rax
5:  push %rax
    push %rax
    mov %rax, %rdi
    xor %edx, %edx
    .irp word, 0, 1, 2, 3, 4, 5, 6, 7
    mov %rdx, VECTOR_HEADER + 8 * \word(%rdi)
    .endr
    mov patched_vector_parts(%rip), %eax
    test %eax, %eax
    jz 1f
    xsave64 (%rdi)
    jmp 2f
1:  fxsave64 (%rdi)

2:  lea 16(%rbp), %rdi
    mov ARGUMENT, %rsi
    mov (%rbp), %rdx
    call *WORK

    mov (%rsp), %rdi
    xor %edx, %edx
    mov patched_vector_parts(%rip), %eax
    test %eax, %eax
    jz 3f
    xrstor64 (%rdi)
    jmp 6f
3:  fxrstor64 (%rdi)
6:  call patched_return_area

4:  lea -8 * PUSHED(%rbp), %rsp
    .irp register, r11, r10, r9, r8, rdi, rsi, rcx, rdx, rax, rbp
    pop %\register
    .endr
    .cfi_def_cfa %rsp, 8
    .cfi_restore %rbp
    ret
end patched_run_slowly

#include "entry/x86_64/gate_thunks.inc"

    .section .note.GNU-stack, "", @progbits
