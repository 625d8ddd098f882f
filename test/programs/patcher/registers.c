/* Fills every register, calls a function that ends in a tail call, and checks that the callee and
 * the caller both still find them all. Enough rounds fill a block, which takes the slow path. */
#include <cpuid.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { ROUNDS = 40000, X87_TO_AVX_512 = 0xE7, AREA = 2688 };
enum { TAGS = 4, MXCSR = 24, REGISTERS = 32, REGISTERS_END = 416, HEADER = 512, EXTENSIONS = 576 };

typedef struct {
    _Alignas(64) uint8_t vector[AREA];
    uint64_t general[15];
} State;

State given, inside, after, original;
uint32_t parts;
void run(void);

__asm__(".macro each operation, state\n .set at, 2688\n"
        ".irp r, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15\n"
        ".ifc \\operation, load\n mov \\state+at(%rip), %\\r\n"
        ".else\n mov %\\r, \\state+at(%rip)\n .endif\n .set at, at + 8\n .endr\n .endm\n"
        ".macro vectors operation, state\n mov parts(%rip), %eax\n xor %edx, %edx\n"
        "\\operation \\state(%rip)\n .endm\n"
        ".macro save state\n each store, \\state\n vectors xsave, \\state\n"
        "each load, \\state\n .endm\n"
        ".macro function name\n .balign 16\n .type \\name, @function\n"
        "\\name: .cfi_startproc\n .endm\n"
        ".macro end name\n .cfi_endproc\n .size \\name, . - \\name\n .endm\n"
        "function callee\n .nops 5\n save inside\n ret\n end callee\n"
        "function jumper\n .nops 5\n jmp callee\n end jumper\n"
        "function run\n save original\n vectors xrstor, given\n each load, given\n call jumper\n"
        "save after\n vectors xrstor, original\n each load, original\n ret\n end run\n");

static void fill(void *place, size_t size) {
    static uint8_t next = 1;
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)place)[i] = next = next * 5 + 1;
}

static int differs(const State *state) {
    return memcmp(state->general, given.general, sizeof given.general) ||
           memcmp(state->vector, given.vector, TAGS + 1) ||
           memcmp(state->vector + MXCSR, given.vector + MXCSR, 4) ||
           memcmp(state->vector + REGISTERS, given.vector + REGISTERS, REGISTERS_END - REGISTERS) ||
           memcmp(state->vector + EXTENSIONS, given.vector + EXTENSIONS, AREA - EXTENSIONS);
}

int main(void) {
    uint32_t high, size, offset, unused;
    __asm__("xgetbv" : "=a"(parts), "=d"(high) : "c"(0));
    parts &= X87_TO_AVX_512;
    fill(given.general, sizeof given.general);
    for (int i = 0; i < 8; i++)
        fill(given.vector + REGISTERS + 16 * i, 10);
    fill(given.vector + REGISTERS + 128, 256);
    for (int part = 2; part < 8; part++)
        if (parts >> part & 1 && __get_cpuid_count(13, part, &size, &offset, &unused, &unused))
            fill(given.vector + offset, size);
    /* Rounding towards zero, and a full x87 stack. */
    memcpy(given.vector, "\x7f\x0f\x00\x00\xff", TAGS + 1);
    memcpy(given.vector + MXCSR, "\x80\x7f", 2);
    given.vector[HEADER] = parts;

    int changed = 0;
    for (int round = 0; round < ROUNDS; round++) {
        run();
        changed += differs(&inside) + differs(&after);
    }
    printf("%d\n", changed);
}
