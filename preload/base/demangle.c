#include "base/demangle.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"

/* As in the analyzer, a longer symbol stays mangled. */
enum { LONGEST_SYMBOL = 8 << 10, LONGEST_NAME = 64 << 10 };

static char *buffer;
static Text name;

#ifdef FTRACE_DEMANGLER

#include <libiberty/demangle.h>

/* libiberty's demanglers keep all that they need on the stack, far more than a program's may have
 * room for. */
enum { LEAST_STACK = 256 << 10, STACK_PER_BYTE = 768, RUST_STACK = 1 << 20 };

static struct {
    char symbol[LONGEST_SYMBOL + 1];
    int options; /* 0 for Rust */
    bool succeeded;
    void *escape[5];
    char *stack;
    size_t stack_size;
} job;

/* A name can be exponentially longer than its symbol, and the demanglers cannot be told to stop. */
static OPAQUE void append(const char *piece, size_t length, void *unused) {
    (void)unused;
    text_add_bytes(&name, piece, length);
    if (name.length + 1 == name.capacity)
        __builtin_longjmp(job.escape, 1);
}

static OPAQUE void run_job(void) {
    job.succeeded = true;
    if (__builtin_setjmp(job.escape))
        return;
    job.succeeded = job.options ? cplus_demangle_v3_callback(job.symbol, job.options, append, NULL)
                                : rust_demangle_callback(job.symbol, 0, append, NULL);
}

void call_on_stack(void (*function)(void), void *top) __attribute__((visibility("hidden")));
__asm__(".pushsection .text\n.globl call_on_stack\n.hidden call_on_stack\n"
        ".type call_on_stack, %function\n.p2align 4\ncall_on_stack:\n"
#if defined(__x86_64__)
        "push %rbp; mov %rsp, %rbp; mov %rsi, %rsp; call *%rdi; leave; ret\n"
#elif defined(__i386__)
        "push %ebp; mov %esp, %ebp; mov 12(%ebp), %esp; call *8(%ebp); leave; ret\n"
#else
        "stp x29, x30, [sp, -16]!; mov x29, sp; mov sp, x1; blr x0\n"
        "mov sp, x29; ldp x29, x30, [sp], 16; ret\n"
#endif
        ".size call_on_stack, . - call_on_stack\n.popsection");

static bool run_demangler(const char *symbol, size_t length, int options) {
    size_t size =
        round_up(options ? length * STACK_PER_BYTE + LEAST_STACK / 2 : RUST_STACK, LEAST_STACK);
    if (length > LONGEST_SYMBOL)
        return false;
    if (size > job.stack_size) {
        char *larger = arena_borrow(size), *old = job.stack;
        if (!larger)
            return false;
        size_t old_size = job.stack_size;
        job.stack = larger;
        __atomic_store_n(&job.stack_size, size, __ATOMIC_RELEASE); /* another thread may fork */
        arena_give_back(old, old_size);
    }
    text_add_bytes(&TEXT_IN(job.symbol), symbol, length);
    job.options = options;
    call_on_stack(run_job, job.stack + job.stack_size);
    return job.succeeded;
}

/* Rust's older mangling is that of C++, with a hash as the last scope. */
static bool demangle_rust(const char *symbol) {
    return (symbol[1] == 'R' || (symbol[1] == 'Z' && symbol[2] == 'N' && strstr(symbol, "17h"))) &&
           run_demangler(symbol, strcspn(symbol, "@"), 0);
}

static bool demangle_cxx(const char *symbol, bool whole) {
    int options = DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT | (whole ? 0 : DMGL_RET_DROP);
    name.length = 0;
    return symbol[1] == 'Z' && run_demangler(symbol, strcspn(symbol, ".@"), options);
}

#else

static bool demangle_rust(const char *symbol) {
    (void)symbol;
    return false;
}

static bool demangle_cxx(const char *symbol, bool whole) {
    (void)symbol, (void)whole;
    return false;
}

#endif

/* gfortran writes __module_MOD_procedure. */
static bool demangle_fortran(const char *symbol) {
    const char *separator = symbol[1] == '_' ? strstr(symbol + 2, "_MOD_") : NULL;
    if (!separator)
        return false;
    const char *procedure = separator + strlen("_MOD_");
    text_add_bytes(&name, symbol + 2, (size_t)(separator - symbol - 2));
    TEXT_ADD(&name, "::");
    text_add_bytes(&name, procedure, strcspn(procedure, ".@"));
    return true;
}

Demangled demangle(const char *symbol, bool whole) {
    if (symbol[0] != '_' || (!buffer && !(buffer = arena_allocate(LONGEST_NAME))))
        return (Demangled){0};
    name = (Text){.chars = text_emptied(buffer), .capacity = LONGEST_NAME};
    if (demangle_fortran(symbol) || demangle_rust(symbol))
        return (Demangled){name.chars, false};
    return demangle_cxx(symbol, whole) ? (Demangled){name.chars, true} : (Demangled){0};
}
