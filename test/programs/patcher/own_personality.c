/* Throws past a frame whose personality routine prints by how much the frame's CFA is wrong. */
#include <stdio.h>
#include <stdlib.h>
#include <unwind.h>

_Unwind_Word stack_pointer;
void catcher(void);

__asm__("catcher: .cfi_startproc\n .cfi_personality 0x1b, personality\n"
        "sub $8, %rsp\n .cfi_adjust_cfa_offset 8\n mov %rsp, stack_pointer(%rip)\n"
        "call thrower\n ud2\n .cfi_endproc");

_Unwind_Reason_Code personality(int version, _Unwind_Action actions, _Unwind_Exception_Class class,
                                struct _Unwind_Exception *thrown, struct _Unwind_Context *context) {
    printf("%ld\n", (long)(_Unwind_GetCFA(context) - stack_pointer));
    exit(0);
}

void thrower(void) {
    static struct _Unwind_Exception exception;
    _Unwind_RaiseException(&exception);
    abort();
}

int main(void) {
    catcher();
}
