/* The thunks of entry/valued.h. They lay a ValuedEntry out on the stack. */

#define SAVED(base) 8 * (base)(%rsp)

/* Leaves their address in %rdi. The return address is `sp_offset` above the stack pointer. */
.macro save_registers sp_offset
    lea -VALUED_ENTRY(%rsp), %rsp
    .cfi_adjust_cfa_offset VALUED_ENTRY
    .set base, 0
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
    mov %\register, SAVED(base)
    .set base, base + 1
    .endr
    mov %r10, VALUED_KEPT(%rsp)
    mov %r11, VALUED_KEPT + 8(%rsp)
    lea VALUED_ENTRY + \sp_offset(%rsp), %rdi
    mov %rdi, SAVED(NUMBER_OF_SP)
    movq $0, SAVED(NUMBER_OF_SP + 1)
    mov %rsp, %rdi
.endm

.macro save_vectors numbers:vararg
    .irp number, \numbers
    movq %xmm\number, SAVED(NUMBER_OF_XMM0 + \number)
    .endr
.endm

.macro unsave_registers
    .set base, 0
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
    mov SAVED(base), %\register
    .set base, base + 1
    .endr
    mov VALUED_KEPT(%rsp), %r10
    mov VALUED_KEPT + 8(%rsp), %r11
    lea VALUED_ENTRY(%rsp), %rsp
    .cfi_adjust_cfa_offset -VALUED_ENTRY
.endm

.macro valued_thunk name, may_loop
begin \name
    open_entry
    restore
    save_registers SLOT
    save_vectors 0, 1, 2, 3, 4, 5, 6, 7
    mov $\may_loop, %esi
    call valued_enter_quickly
    test %rax, %rax
    jz 1f
    call patched_run_slowly
1:  unsave_registers
    go_on_enter
end \name
.endm

    .text
    valued_thunk valued_enter_thunk, 0
    valued_thunk valued_loop_thunk, 1

/* Takes the place of the exit thunk, in a process that records values. */
begin valued_exit_thunk
    save_registers 0
    save_vectors 0, 1
    call valued_exit_quickly
    cmp $1, %eax /* an ExitRest */
    je 3f
    jb 2f
    lea valued_exit(%rip), %rax
    call patched_run_slowly
2:  .cfi_remember_state
    unsave_registers
    ret
3:  .cfi_restore_state
    unsave_registers
    close_call cmpl
    jmp patched_exit_none
end valued_exit_thunk
