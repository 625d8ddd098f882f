/* The patcher's own thunks, the room for stubs, and the unwind rules of all code that it writes. */
#include "patch/interface.h"
#include "patch/x86_64/layout.h"

#define RSP 7
#define RIP 16

#define CFA_OFFSET 0x80
#define CFA_DEF_CFA 0x0c
#define CFA_DEF_CFA_EXPRESSION 0x0f
#define CFA_VAL_EXPRESSION 0x16

#define OP_DEREF 0x06
#define OP_DUP 0x12
#define OP_DROP 0x13
#define OP_AND 0x1a
#define OP_MINUS 0x1c
#define OP_MUL 0x1e
#define OP_OR 0x21
#define OP_PLUS 0x22
#define OP_SHL 0x24
#define OP_SHR 0x25
#define OP_SHRA 0x26
#define OP_BRANCH 0x28
#define OP_EQ 0x29
#define OP_GE 0x2a
#define OP_GT 0x2b
#define OP_LT 0x2d
#define OP_NE 0x2e
#define OP_SKIP 0x2f
#define UNSIGNED(byte) 0x08, (byte)
#define WORD(word) \
    0x0d, ((word) & 0xff), ((word) >> 8 & 0xff), ((word) >> 16 & 0xff), ((word) >> 24)
#define SMALL(number) (0x30 + (number))
#define SIGNED(byte) 0x09, ((byte) & 0xff)
#define ADD(small) 0x23, (small)
#define REGISTER(number) (0x70 + (number)), 0
#define LOAD(size) 0x94, (size)

/* From the end of an instruction to what its last four bytes lead to. */
#define FOLLOW \
    OP_DUP, UNSIGNED(4), OP_MINUS, LOAD(4), UNSIGNED(32), OP_SHL, UNSIGNED(32), OP_SHRA, OP_PLUS

.macro begin name
    .globl \name
    .hidden \name
    .type \name, @function
\name:
    .cfi_startproc
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro variable name, size
    .globl \name
    .hidden \name
\name:
    .skip \size
.endm

.macro count bytes:vararg
    .set .Lcount, 0
    .irp byte, \bytes
    .set .Lcount, .Lcount + 1
    .endr
.endm

.macro cfa_is bytes:vararg
    count \bytes
    .cfi_escape CFA_DEF_CFA_EXPRESSION, .Lcount, \bytes
.endm

.macro register_is number, bytes:vararg
    count \bytes
    .cfi_escape CFA_VAL_EXPRESSION, \number, .Lcount, \bytes
.endm

/* A stub's frame holds nothing: until the push, its stack pointer is its caller's, T. But libgcc
 * tells frames apart by their CFAs, so the CFA is T + 8, and a rule gives the stack pointer.
 *
 * The libunwind of nongnu.org ignores that rule, and takes the CFA for the stack pointer. Where it
 * is loaded, a stub is two frames. The first has the two values swapped, and returns to the middle
 * of the stub's call. The second takes its stack pointer for its CFA, which leaves each unwinder
 * with the CFA that it needs. */
#define SECOND_FRAME 2
#define STUB REGISTER(RIP), SIGNED(-PATCH_STUB_SIZE), OP_AND
#define IN_STUB REGISTER(RIP), SMALL(PATCH_STUB_SIZE - 1), OP_AND
#define T IN_STUB, SMALL(LAYOUT_PUSH_END), OP_GE, IN_STUB, SMALL(SECOND_FRAME), OP_EQ, OP_MINUS, \
    SMALL(8), OP_MUL, REGISTER(RSP), OP_PLUS
#define PUSH_DISTANCE STUB, ADD(LAYOUT_PUSH_END - 4), OP_DEREF, WORD(0x7fffffff), OP_AND
#define R PUSH_DISTANCE, STUB, OP_PLUS, ADD(LAYOUT_PUSH_END), OP_DEREF
/* A slot for R is half a stub's size, so twice its address less the stub's is the same for all. */
#define IS_FIRST_OF_TWO PUSH_DISTANCE, ADD(LAYOUT_PUSH_END), SMALL(2), OP_MUL, STUB, OP_PLUS, \
    WORD(PATCH_STUBS_SIZE / 2), OP_MINUS, OP_DEREF, IN_STUB, SMALL(SECOND_FRAME), OP_NE, OP_AND

/* These rules keep to the few operations that valgrind reads without a warning. */
    .section .bss.stubs, "aw", @nobits
    .balign 4096
begin ftrace_return_stub
    cfa_is T, ADD(8), IS_FIRST_OF_TWO, SMALL(8), OP_MUL, OP_MINUS
    /* These two start with the CFA on the stack. */
    register_is RSP, SIGNED(-1), OP_MUL, T, SMALL(2), OP_MUL, OP_PLUS, ADD(8)
    register_is RIP, T, OP_EQ, STUB, ADD(SECOND_FRAME), R, OP_MINUS, OP_MUL, R, OP_PLUS
    .skip PATCH_STUBS_SIZE
end ftrace_return_stub
variable machine_returns, (PATCH_STUBS_SIZE / 2)
variable machine_stubs_are_two_frames, 8

    .text
    .balign 16
begin machine_unwrap_thunk
    mov %rdx, PATCH_MOVED(%rsp)
    mov (%rsp), %rax
    lea ftrace_return_stub(%rip), %rdx
    sub %rdx, %rax
    cmp $PATCH_STUBS_SIZE, %rax
    jae 1f
    shr $4, %rax
    lea machine_returns(%rip), %rdx
    mov (%rdx, %rax, 8), %rax
    mov %rax, (%rsp)
1:  mov PATCH_SAVED_RAX(%rsp), %rax
    mov PATCH_SAVED_RDX(%rsp), %rdx
    jmp *PATCH_MOVED(%rsp)
end machine_unwrap_thunk

/* The loader's compiler knows that the function is empty, and may keep values in any register. */
#define LOADER_FRAME 32
    .balign 16
begin machine_loader_thunk
    mov %rdx, PATCH_MOVED(%rsp)
    sub $LOADER_FRAME, %rsp
    .cfi_adjust_cfa_offset LOADER_FRAME
    mov %rbp, (%rsp)
    .cfi_rel_offset %rbp, 0
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    .irp register, rcx, rsi, rdi, r8, r9, r10, r11
    push %\register
    .endr
    sub $512, %rsp
    and $-16, %rsp
    fxsave64 (%rsp)
    call modules_loader_event
    fxrstor64 (%rsp)
    lea -7 * 8(%rbp), %rsp
    .irp register, r11, r10, r9, r8, rdi, rsi, rcx
    pop %\register
    .endr
    mov (%rsp), %rbp
    .cfi_def_cfa_register %rsp
    .cfi_restore %rbp
    add $LOADER_FRAME, %rsp
    .cfi_adjust_cfa_offset -LOADER_FRAME
    mov PATCH_SAVED_RAX(%rsp), %rax
    mov PATCH_SAVED_RDX(%rsp), %rdx
    jmp *PATCH_MOVED(%rsp)
end machine_loader_thunk

/* A trampoline is described as a signal frame that has interrupted the original instruction, with
 * every register as it is. The function's own unwind entry and landing pads do the rest.
 *
 *   - At a long jump, which includes every island, that instruction is the jump's target.
 *   - In the head, it is the first one that was moved.
 *   - After a moved call has pushed its return address, it is that call, with the push undone.
 *   - Otherwise it is the one at the same offset.
 *
 * The one entry covers all addresses, since it is handed out only for those where it is right. */
#define IS_NO_JUMP REGISTER(RIP), LOAD(1), UNSIGNED(LAYOUT_LONG_JUMP), OP_NE
#define NOTE REGISTER(RIP), UNSIGNED(LAYOUT_NOTE), OP_OR, LOAD(1)
#define CALL_OFFSET NOTE, UNSIGNED(LAYOUT_CALL_SHIFT), OP_SHR
#define OFFSET REGISTER(RIP), UNSIGNED(LAYOUT_SIZE - 1), OP_AND, UNSIGNED(LAYOUT_MOVED), OP_MINUS

.macro go opcode, label
    .byte \opcode
    .short \label - . - 2
.endm

    .section .rodata
    .balign 8
    .globl machine_trampoline_unwind
    .hidden machine_trampoline_unwind
machine_trampoline_unwind:
    .byte 1, 0x1b, 0xff, 0xff /* version, a relative pointer to the entries, no search table */
    .long .Lcommon - .
.Lcommon:
    .long .Lentry - . - 4
    .long 0
    .byte 1
    .asciz "zRS"
    .byte 1, 0x78, RIP /* code and data factors: 1 and -8 */
    .byte 1, 0         /* addresses are absolute */
    .balign 8
.Lentry:
    .long .Lend - . - 4
    .long . - .Lcommon
    .quad 1, 1 << 62
    .byte 0

    /* Below the stack pointer, where no other frame's CFA is. */
    .byte CFA_DEF_CFA_EXPRESSION, 2, 0x70 + RSP, 0x78

    .byte CFA_VAL_EXPRESSION, RSP
    .uleb128 2f - 1f
1:  .byte OFFSET, CALL_OFFSET, OP_GT, IS_NO_JUMP, OP_AND, UNSIGNED(8), OP_MUL
    .byte REGISTER(RSP), OP_PLUS
2:
    .byte CFA_VAL_EXPRESSION, RIP
    .uleb128 5f - 1f
1:  .byte IS_NO_JUMP
    go OP_BRANCH, 2f
    .byte REGISTER(RIP), ADD(5), FOLLOW
    go OP_SKIP, 5f
2:  .byte OFFSET, OP_DUP, UNSIGNED(0), OP_GT, OP_MUL /* at least 0 */
    .byte OP_DUP, CALL_OFFSET, OP_LT
    go OP_BRANCH, 3f
    .byte OP_DROP, CALL_OFFSET
3:  .byte NOTE, UNSIGNED(LAYOUT_SKIPPED_MASK), OP_AND, OP_PLUS
    .byte REGISTER(RIP), SIGNED(-LAYOUT_SIZE), OP_AND, ADD(LAYOUT_FUNCTION_END), FOLLOW, OP_PLUS
5:  .balign 8
.Lend:
    .long 0

/* All through a gate, the stack is as at a function's entry. */
    .balign 8
    .globl machine_gate_unwind
    .hidden machine_gate_unwind
machine_gate_unwind:
    .byte 1, 0x1b, 0xff, 0xff
    .long .Lgate_common - .
.Lgate_common:
    .long .Lgate_entry - . - 4
    .long 0
    .byte 1
    .asciz "zR"
    .byte 1, 0x78, RIP
    .byte 1, 0
    .byte CFA_DEF_CFA, RSP, 8, CFA_OFFSET + RIP, 1
    .balign 8
.Lgate_entry:
    .long .Lgate_end - . - 4
    .long . - .Lgate_common
    .quad 1, 1 << 62
    .byte 0
    .balign 8
.Lgate_end:
    .long 0

    .section .note.GNU-stack, "", @progbits
