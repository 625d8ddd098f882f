/* The thunks that only gates lead to: see entry/libcalls.h. They are entered like the enter thunk. */

    .text
begin libcalls_gate_thunk
    open_entry
    lea libcalls_pass(%rip), %rax
    mov %rax, TARGET(%rsp)
    lea libcalls_choose(%rip), %rax
    call patched_run_slowly
    mov FUNCTION(%rsp), %rax
    mov SLOT + PATCH_MOVED(%rsp), %rdx
    lea SLOT(%rsp), %rsp
    .cfi_def_cfa_offset 8
    jmp *TARGET - SLOT(%rsp)
end libcalls_gate_thunk

begin libcalls_pass
    mov %rdx, PATCH_MOVED(%rsp)
    mov PATCH_SAVED_RAX(%rsp), %rax
    mov PATCH_SAVED_RDX(%rsp), %rdx
    jmp *PATCH_MOVED(%rsp)
end libcalls_pass

/* It records a call, in the function's name, of code that only returns. That call is made for the
 * program: see base/own_code.h. */
    .section ftrace_wrappers, "ax", @progbits
begin libcalls_count_thunk
    open_entry
    lea libcalls_nothing(%rip), %rdx
    call patched_enter_thunk
    restore
    lea SLOT(%rsp), %rsp
    .cfi_def_cfa_offset 8
    jmp *PATCH_MOVED(%rsp)
end libcalls_count_thunk

begin libcalls_nothing
    ret
end libcalls_nothing
