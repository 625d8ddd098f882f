/* The commonest case of entry/recorder.h once more, for the two commonest variants: a call that is
 * known and kept, and is no tail call. The compiler's version saves nine registers where these save
 * four. At anything else they change nothing, and go to `otherwise`, which is that version. */

#define SALT site_cache + CACHE_SALT(%rip)
#define CONTROL control_page + HEADER_CONTROL(%rip)

.macro save registers:vararg
    .set place, -16
    .irp register, \registers
    .set place, place - 8
    mov %\register, place(%rsp)
    .endr
.endm

.macro unsave registers:vararg
    .set place, -16
    .irp register, \registers
    .set place, place - 8
    mov place(%rsp), %\register
    .endr
.endm

/* Puts the thread in %r8 and its cursor in %r9. */
.macro find_thread is_tree, otherwise
    mov active_thread@gottpoff(%rip), %r8
    mov %fs:(%r8), %r8
    test %r8, %r8
    jz \otherwise
    .if \is_tree
    mov THREAD_WATCH(%r8), %r9
    mov (%r9), %r9d
    cmp THREAD_SEEN(%r8), %r9d
    jne \otherwise
    .endif
    mov THREAD_CURSOR(%r8), %r9
.endm

/* With the address of the slot in %r10: the two steps of record/cursor.h. */
.macro log_event is_enter, change, otherwise
    rdtsc
    cmp THREAD_EPOCH(%r8), %edx
    jne \otherwise
    shl $32, %rax
    .if \is_enter
    lea (%rax, %r11), %rdx
    .else
    mov %rax, %rdx
    .endif
    mov %r9d, %eax
    cmpxchg %rdx, (%r10)
    jne \otherwise
    add \change(%rip), %r9
    mov %r9, THREAD_CURSOR(%r8)
.endm

/* On a PatchedEntry, with the return address in %rdx. */
.macro enter_shortcut is_tree, otherwise
    save r8, r9, r10, r11
    find_thread \is_tree, 8f
    mov %r9, %r10
    shr $32, %r10
    cmp THREAD_FRAMES_LIMIT(%r8), %r10
    ja 8f
    .if !\is_tree
    movzwl %r9w, %eax
    mov THREAD_SLOTS(%r8), %r11
    cmp %r9d, (%r11, %rax, 8)
    jne 8f
    .endif
    add THREAD_FRAMES(%r8), %r10
    cmpb $0, FRAME_IS_DOUBTED(%r10)
    jne 8f

    imul SALT, %rdx
    add ENTRY_FUNCTION(%rsp), %rdx
    lea ENTRY_SLOT(%rsp), %rax
    sub %rax, %rdx
    add FRAME_SP(%r10), %rdx
    .if \is_tree
    add FRAME_PATH(%r10), %rdx
    .endif
    imul SALT, %rdx
    mov %rdx, %r11
    shr $32, %r11
    mov site_cache + CACHE_ROWS(%rip), %rax
    and (%rax), %r11d
    add %rax, %r11
    cmp ROWS_HASH(%r11), %rdx
    jne 7f
2:  mov ROWS_VALUE(%r11), %rdx
    .if \is_tree
    test $1, %dl
    jz 8f
    mov CONTROL, %eax
    add FRAME_VERDICT(%r10), %rax
    and $-2, %rax /* the control word is even */
    .else
    mov CONTROL, %eax
    .endif
    add SALT, %rax
    cmp ROWS_SECOND(%r11), %rax
    jne 8f
    mov ROWS_FIRST(%r11), %r11
    cmp ENTRY_FUNCTION(%rsp), %r11
    jne 8f

    lea ENTRY_SLOT(%rsp), %rax
    mov %rax, FRAME_SIZE + FRAME_SP(%r10)
    mov %r11, FRAME_SIZE + FRAME_FUNCTION(%r10)
    mov (%rax), %rax
    mov %rax, FRAME_SIZE + FRAME_SITE(%r10)
    mov ENTRY_TARGET(%rsp), %rax
    add $PATCH_STUB_RETURN, %rax
    mov %rax, FRAME_SIZE + FRAME_RETURN_ADDRESS(%r10)
    mov %rdx, FRAME_SIZE + FRAME_VERDICT(%r10)
    movq $NUMBER_OF_PATCHED, FRAME_SIZE + FRAME_TRAITS(%r10)

    .if \is_tree
    add FRAME_PATH(%r10), %r11
    imul .Lpath_multiplier(%rip), %r11
    rol $PATH_ROTATION, %r11
    mov %r11, FRAME_SIZE + FRAME_PATH(%r10)
    cmp $-1, %r9d
    je 8f
    mov %r9, %rax
    add .Lone_enter(%rip), %r9
    cmpxchg %r9, THREAD_CURSOR(%r8)
    jne 8f
    mov THREAD_CURRENT(%r8), %rax
    mov %rdx, (%rax)
    .else
    mov %edx, %r11d
    movzwl %r9w, %r10d
    shl $3, %r10
    add THREAD_SLOTS(%r8), %r10
    log_event 1, .Lone_enter, 8f
    .endif
    unsave r8, r9, r10, r11
    go_on_enter

7:  cmpq $0, ROWS_HASH(%r11)
    je 8f
    add $ROWS_STEP, %r11
    cmp ROWS_HASH(%r11), %rdx
    jne 7b
    jmp 2b
8:  unsave r8, r9, r10, r11
    jmp \otherwise
.endm

/* With the stack pointer at the return slot. */
.macro exit_shortcut is_tree, otherwise
    save rax, rdx, r8, r9
    find_thread \is_tree, 8f
    mov %r9, %rax
    shr $32, %rax
    add THREAD_FRAMES(%r8), %rax
    cmp FRAME_SP(%rax), %rsp
    jne 8f
    cmpw $NUMBER_OF_PATCHED, FRAME_TRAITS(%rax) /* and no tail calls */
    jne 8f
    .if \is_tree
    mov FRAME_VERDICT(%rax), %rdx
    test $1, %dl
    jz 8f
    incq NODE_COUNT - 1(%rdx)
    mov FRAME_VERDICT - FRAME_SIZE(%rax), %rax
    sub .Lone_frame_more(%rip), %r9
    mov %r9, THREAD_CURSOR(%r8)
    mov THREAD_CURRENT(%r8), %r8
    mov %rax, (%r8)
    .else
    mov %r10, -8(%rsp)
    movzwl %r9w, %r10d
    shl $3, %r10
    add THREAD_SLOTS(%r8), %r10
    log_event 0, .Lone_exit, 7f
    mov -8(%rsp), %r10
    .endif
    unsave rax, rdx, r8, r9
    ret

    .if !\is_tree
7:  mov -8(%rsp), %r10
    .endif
8:  unsave rax, rdx, r8, r9
    jmp \otherwise
.endm

    .section .rodata
    .balign 8
.Lpath_multiplier: .quad PATH_MULTIPLIER
.Lone_frame_more: .quad FRAME_SIZE << 32
.Lone_enter: .quad 1 + (FRAME_SIZE << 32)
.Lone_exit: .quad 1 - (FRAME_SIZE << 32)
