"""Hand-written functions for test_patcher.py: each way of moving an entry, and each reason not to.

`fn NAME` starts a function with an unwind entry, `end NAME` ends it, and `;` parts instructions.
Every library exports f(), which is called with 0, 1 and 5.
"""

from typing import NamedTuple

MACROS = r"""
.macro fn name, align=16
    .balign \align
    .type \name, @function
\name: .cfi_startproc
.endm
.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm
.macro grow
    push %rbx
    .cfi_adjust_cfa_offset 8
.endm
.macro shrink
    pop %rbx
    .cfi_adjust_cfa_offset -8
.endm
.section .note.GNU-stack, "", @progbits
.text
.globl f
.protected f
"""

DOUBLE = "fn double; lea (%rdi,%rdi), %rax; nop; ret; end double;"
FAR = ".skip 200, 0x90;"


class Entry(NamedTuple):
    code: str
    results: list   # of f(0), f(1) and f(5)
    calls: int      # of patched functions, in those three
    left: dict = {}
    unwinds: bool = True    # whether its own unwind rules are right at every instruction


MOVED = {
    "rip_relative": Entry("fn f; mov n(%rip), %rax; ret; end f; .data; n: .quad 9", [9, 9, 9], 3),
    "rip_relative_with_immediate": Entry(
        "fn f; addq $2, n(%rip); subq $2, n(%rip); mov n(%rip), %rax; ret; end f;"
        ".data; n: .quad 9", [9, 9, 9], 3),
    "endbr64": Entry("fn f; endbr64; grow; lea 1(%rdi), %rax; shrink; ret; end f", [1, 2, 6], 3),
    "short_branch": Entry(
        "fn f; test %edi, %edi; jz 1f; grow; mov $4, %eax; shrink; ret; 1: mov $3, %eax; ret;"
        "end f", [3, 4, 4], 3),
    "three_branches": Entry(
        "fn f; xchg %eax, %edi; dec %eax; js 1f; jz 2f; ret; 1: mov $7, %eax; ret;"
        "2: mov $8, %eax; ret; end f", [7, 8, 4], 3),
    "long_branch": Entry(
        f"fn f; test %edi, %edi; jz 1f; mov $4, %eax; ret; {FAR} 1: mov $3, %eax; ret; end f",
        [3, 4, 4], 3),
    "jrcxz": Entry(
        "fn f; mov %edi, %ecx; jrcxz 1f; mov $4, %eax; ret; 1: mov $3, %eax; ret; end f",
        [3, 4, 4], 3),
    "call": Entry("fn f; grow; call double; inc %rax; shrink; ret; end f;" + DOUBLE, [1, 3, 11], 6),
    "branch_then_call": Entry(
        "fn f; test %edi, %edi; jz 1f; call double; ret; 1: mov $7, %eax; ret; end f;" + DOUBLE,
        [7, 2, 10], 5),
    "indirect_call": Entry(
        "fn f; endbr64; grow; call *p(%rip); shrink; ret; end f;" + DOUBLE
        + ".data; p: .quad double", [0, 2, 10], 6),
    "short_call": Entry(
        "fn f; lea double(%rip), %rsi; jmp g; end f;" + DOUBLE
        + "fn g; grow; call *%rsi; shrink; ret; end g", [0, 2, 10], 9),
    "call_keeps_return_address": Entry(
        "fn f; call who; 1: lea 1b(%rip), %rcx; sub %rcx, %rax; ret; end f;"
        "fn who; mov (%rsp), %rax; ret; end who", [0, 0, 0], 3, {"reads_return": 1}),
    "tail_call": Entry("fn f; inc %edi; jmp double; end f;" + DOUBLE, [2, 4, 12], 6),
    "into_padding": Entry("fn f; mov %edi, %eax; ret; end f;" + DOUBLE, [0, 1, 5], 3),
    "island_before": Entry(
        DOUBLE + "fn f; xor %eax, %eax; 1: add %edi, %eax; dec %edi; jg 1b; ret; end f",
        [0, 1, 15], 3),
    "island_after": Entry(
        "fn f; xor %eax, %eax; 1: add %edi, %eax; dec %edi; jg 1b; ret; end f;" + DOUBLE,
        [0, 1, 15], 3),
    "long_loop_to_start": Entry(
        "fn f; lea -1(%rdi), %rdi; test %rdi, %rdi; {disp32} jg f; mov %rdi, %rax; ret; end f",
        [-1, 0, 0], 3),
    "short_loop_to_start": Entry(
        DOUBLE + "fn f; 1: lea -1(%rdi), %rdi; test %rdi, %rdi; jg 1b; mov %rdi, %rax; ret; end f",
        [-1, 0, 0], 3),
    "loop_within_moved": Entry("fn f; 1: dec %rdi; jg 1b; mov %rdi, %rax; ret; end f",
                               [-1, 0, 0], 3),
    "fence": Entry("fn f; lock orq $0, (%rsp); mov %rdi, %rax; ret; end f", [0, 1, 5], 3),
    "keeps_registers": Entry(
        "fn f; mov %rdi, %rax; mov %rdi, %rdx; mov %rdi, %r11; movq %rdi, %xmm9; call g;"
        "movq %xmm9, %rcx; add %rcx, %rax; add %rdx, %rax; add %r11, %rax; ret; end f;"
        "fn g; .skip 5, 0x90; ret; end g", [0, 4, 20], 6),
}

LEFT = {
    "too_short": Entry(
        "fn f; mov %edi, %eax; ret; end f; fn g, 1; mov $1, %eax; ret; end g",
        [0, 1, 5], 0, {"too_short": 1}),
    "falls_through": Entry(
        "fn f; inc %edi; end f; .skip 8, 0x90; fn g, 1; lea 1(%rdi), %rax; nop; ret; end g",
        [2, 3, 7], 3, {"too_short": 1}, unwinds=False),
    "branch_target": Entry(
        "fn f; cld; 1: dec %rdi; jg 1b; mov %rdi, %rax; ret; end f;" + DOUBLE,
        [-1, 0, 0], 0, {"branch_target": 1}),
    "target_of_code_without_unwind_entry": Entry(
        "fn g; cld; 1: mov %rdi, %rax; nop; ret; end g; .type f, @function; f: inc %edi; jmp 1b;"
        ".size f, . - f;" + DOUBLE, [1, 2, 6], 0, {"branch_target": 1, "no_unwind_entry": 1},
        unwinds=False),
    "jump_table_target": Entry(
        "fn f; cld; 1: dec %rdi; setg %al; movzbl %al, %eax; lea t(%rip), %rcx;"
        "movslq (%rcx,%rax,4), %rax; add %rcx, %rax; jmp *%rax; 2: mov %rdi, %rax; ret; end f;"
        ".section .rodata; t: .long 2b - t, 1b - t", [-1, 0, 0], 0, {"branch_target": 1}),
    "pointer_target": Entry(
        "fn f; cld; 1: dec %rdi; jle 2f; jmp *p(%rip); 2: mov %rdi, %rax; ret; end f;"
        ".data; p: .quad 1b", [-1, 0, 0], 0, {"branch_target": 1}),
    "landing_pad": Entry(
        "fn f; .cfi_lsda 0x1b, t; cld; 1: mov %rdi, %rax; nop; ret; end f;"
        ".section .rodata; t: .byte 0xff, 0xff, 1, 4, 0, 1, 1b - f, 0",
        [0, 1, 5], 0, {"branch_target": 1}),
    "return_into_jump": Entry(
        "fn f; lea 1f(%rip), %rsi; jmp g; 1: lea 1(%rdi), %rax; ret; end f;"
        "fn g, 1; grow; call *%rsi; shrink; ret; end g", [1, 2, 6], 3, {"branch_target": 1}),
    "red_zone_across_loop": Entry(
        "fn f; 1: add %rdi, -8(%rsp); dec %rdi; jg 1b; mov %rdi, %rax; ret; end f",
        [-1, 0, 0], 0, {"branch_target": 1}),
    "syscall": Entry(
        "fn f; mov $24, %eax; jmp g; end f; fn g; syscall; add %rdi, %rax; ret; end g",
        [0, 1, 5], 3, {"unmovable": 1}),
    "call_through_stack": Entry(
        "fn f; lea double(%rip), %rax; push %rax; .cfi_adjust_cfa_offset 8; call g; pop %rcx;"
        ".cfi_adjust_cfa_offset -8; ret; end f; fn g; cld; call *8(%rsp); ret; end g;" + DOUBLE,
        [0, 2, 10], 6, {"unmovable": 1}),
    "undecodable": Entry("fn f; lea 1(%rdi), %rax; nop; ret; .byte 6; end f",
                         [1, 2, 6], 0, {"undecodable": 1}),
    "breakpoint": Entry(DOUBLE.replace("double", "f") + "fn g; nop; nop; int3; .skip 8, 0x90; ret;"
                        "end g;" + DOUBLE, [0, 2, 10], 3, {"breakpoint": 1}),
    "reads_return_after_tail_call": Entry(
        "fn f; grow; nop; nop; nop; nop; call g; 1: lea 1b(%rip), %rcx; sub %rcx, %rax; shrink;"
        "ret; end f; fn g; {disp32} jmp who; end g; fn who; grow; mov 8(%rsp), %rax; shrink; ret;"
        "end who", [0, 0, 0], 6, {"reads_return": 1}),
    "pops_return": Entry(
        "fn f; mov %rdi, %rax; pop %rcx; push %rcx; ret; end f", [0, 1, 5], 0, {"reads_return": 1},
        unwinds=False),
    "retpoline": Entry(
        "fn f; lea double(%rip), %rax; jmp g; end f; fn g; call 1f; ud2; 1: mov %rax, (%rsp); ret;"
        "end g;" + DOUBLE, [0, 2, 10], 6, {"convention": 1}, unwinds=False),
    "answers_in_flags": Entry(
        "fn f; mov $0, %eax; call g; setz %al; ret; end f; fn g; cmp $1, %rdi; nop; ret; end g",
        [0, 1, 0], 3, {"convention": 1}),
    "asks_in_flags": Entry(
        "fn f; xor %eax, %eax; cmp $1, %rdi; call g; ret; end f;"
        "fn g; setz %al; nop; nop; ret; end g", [0, 1, 0], 3, {"convention": 1}),
    "known_by_name": Entry(
        "fn f; {disp32} jmp __fentry__; end f;" + DOUBLE.replace("double", "__fentry__"),
        [0, 2, 10], 3, {"convention": 1}),
    "cancellation_window": Entry(
        "fn f; lea 1f(%rip), %rcx; jmp g; end f; fn g; mov $24, %eax; syscall; 1: ret; end g",
        [0, 0, 0], 3, {"convention": 1}),
    "part_with_frame": Entry(
        "fn f; grow; mov %rdi, %rax; nop; jmp .Lpart; end f; .Lpart: .cfi_startproc;"
        ".cfi_def_cfa_offset 16; add $1, %rax; shrink; ret; .cfi_endproc",
        [1, 2, 6], 3, {"no_entry": 1}),
    "part_with_red_zone": Entry(
        "fn f; mov %rdi, -8(%rsp); jmp .Lpart; end f; .Lpart: .cfi_startproc; mov -8(%rsp), %rax;"
        "ret; .cfi_endproc", [0, 1, 5], 3, {"no_entry": 1}),
    "part_that_jumps_back": Entry(
        "fn f; lea 1(%rdi), %rax; nop; jmp .Lpart; 1: ret; end f; .Lpart: .cfi_startproc;"
        "add $1, %rax; nop; jmp 1b; .cfi_endproc", [2, 3, 7], 3, {"no_entry": 1}),
    "part_after_nop": Entry(
        DOUBLE.replace("double", "f") + ".cfi_startproc; nop; .cfi_def_cfa_offset 16;"
        "add $1, %rax; shrink; ret; .cfi_endproc", [0, 2, 10], 3, {"no_entry": 1}),
    "part_reads_return": Entry(
        "fn f; grow; mov %rdi, %rax; nop; jmp .Lpart; end f; .Lpart: .cfi_startproc;"
        ".cfi_def_cfa_offset 16; mov 8(%rsp), %rcx; shrink; ret; .cfi_endproc",
        [0, 1, 5], 0, {"no_entry": 1, "reads_return": 1}),
    "part_by_name": Entry(
        "fn f; {disp32} jmp f.cold; end f;" + DOUBLE.replace("double", "f.cold"),
        [0, 2, 10], 3, {"no_entry": 1}),
}
