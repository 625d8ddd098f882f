/* Finds main's stack pointer from inside frames of several kinds, by their unwind rules. */
#include "names/eh_frame.h"

#include <alloca.h>
#include <stdio.h>

#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

static uintptr_t expected;

__attribute__((noipa)) static void look(void) {
    uintptr_t pc = (uintptr_t)__builtin_return_address(0) - 1, cfa = 0;
    EhRule rule = eh_frame_rule(pc);
    eh_rule_apply(rule, (uintptr_t)__builtin_dwarf_cfa(), *(uintptr_t *)__builtin_frame_address(0),
                  &cfa);
    printf("%s%s %s\n", rule.kind == EH_CFA_SAVED ? "*" : "",
           rule.base == EH_REGISTER_SP ? "sp" : "fp", cfa == expected ? "right" : "wrong");
}

__attribute__((noipa)) static void measure(void) {
    expected = (uintptr_t)__builtin_dwarf_cfa();
}

__attribute__((noipa)) static void plain(void) {
    look();
    KEEP(0);
}

__attribute__((noipa)) static void growing(int size) {
    KEEP(alloca(size));
    look();
    KEEP(0);
}

__attribute__((noipa)) static void realigned(int size) {
    _Alignas(64) char aligned[64];
    KEEP(aligned);
    KEEP(alloca(size));
    look();
    KEEP(0);
}

int main(void) {
    measure();
    plain();
    growing(100);
    realigned(100);
}
