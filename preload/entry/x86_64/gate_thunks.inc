/* The thunks that only gates lead to: see entry/libcalls.h. They are entered like the enter thunk. */

/* Runs a PatchedWork on the call's first argument, and goes on to the thunk in the entry's target. */
.macro thunk_with_work name, work, next
begin \name
    open_entry
    lea \next(%rip), %rax
    mov %rax, TARGET(%rsp)
    lea \work(%rip), %rax
    mov %rdi, %rdx
    call patched_run_slowly
    mov FUNCTION(%rsp), %rax
    mov SLOT + PATCH_MOVED(%rsp), %rdx
    lea SLOT(%rsp), %rsp
    .cfi_def_cfa_offset 8
    jmp *TARGET - SLOT(%rsp)
end \name
.endm

    .text
thunk_with_work libcalls_gate_thunk, libcalls_choose, libcalls_pass
thunk_with_work libcalls_catch_thunk, libcalls_begin_catch, patched_enter_thunk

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
