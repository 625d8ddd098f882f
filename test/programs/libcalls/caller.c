/* Calls library.c and libc in every way that a gate could spoil, and checks what comes back. */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

typedef double Vector __attribute__((vector_size(32)));

#define APART __attribute__((noinline))
#define CHECK(truth) ((truth) ? (void)0 : _exit(__LINE__))

extern volatile int total;
void bump(int amount), bump_inside(void), visit(void (*visitor)(int));
void (*address_of_bump(void))(int);
int replaced(void), fail_with(int error), chosen(void), age(void), old_age(void), next_own(void);
__asm__(".symver old_age, age@V1");
long double halve(long double value);
__attribute__((target("avx"))) Vector twice(Vector values);
double add_up(int count, ...);
const char *who_calls(void);
__attribute__((weak)) void missing(void);

static volatile int rounds = 100;

APART void loop(void) {
    for (int i = rounds; i > 0; i--)
        free(malloc(i));
    total++;
}

APART void tail(int amount) {
    bump(amount);
}
APART void visitor(int amount) {
    bump(amount);
    total++;
}

APART void compare(void) {
    void (*volatile own)(int) = bump;
    CHECK(own == address_of_bump() && own == dlsym(RTLD_DEFAULT, "bump"));
}

APART void addresses(void) {
    compare();
    for (int i = rounds; i > 0; i--)
        bump(i);
    bump_inside();
    if (missing)
        missing();
}

APART void names(const char *text) {
    char copy[4];
    for (int i = 0; i < 3; i++)
        CHECK(strlen(text) == 3 && chosen() == 7 && age() == 2 && old_age() == 1 && time(NULL) > 0);
    CHECK(memcpy(copy, text, 4) && memmove(copy, text, 2) && replaced() == 2 && close(-1) < 0);
}

__attribute__((target("avx"))) APART void vectors(void) {
    Vector result = twice((Vector){1, 2, 3, 4});
    CHECK(result[0] == 2 && result[3] == 8);
}

APART void values(void) {
    for (int i = 0; i < 3; i++) {
        errno = 11;
        CHECK(fail_with(22) == 11 && errno == 22 && halve(5) == 2.5L && next_own() == i + 1);
        CHECK(add_up(9, 1., 2., 3., 4., 5., 6., 7., 8., 9.) == 45);
        if (__builtin_cpu_supports("avx"))
            vectors();
    }
}

APART void callers(const char *program) {
    void *places[1];
    Dl_info found;
    CHECK(strcmp(who_calls(), program) == 0);
    CHECK(backtrace(places, 1) == 1 && dladdr(places[0], &found));
    CHECK(strcmp(found.dli_fname, program) == 0);
    CHECK(dlsym(RTLD_NEXT, "bump_inside") && dlopen("libplugin.so", RTLD_LAZY));
}

static jmp_buf point;
static ucontext_t outer, inner;

APART void leap(int amount) {
    longjmp(point, amount);
}

APART void coroutine(void) {
    for (;;) {
        bump(1);
        swapcontext(&inner, &outer);
    }
}

APART void jumps(void) {
    static char stack[1 << 16];
    for (volatile int i = 0; i < 3; i++)
        if (!setjmp(point))
            visit(leap);
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&inner, coroutine, 0);
    for (volatile int i = 0; i < 3; i++)
        swapcontext(&outer, &inner);
    int status = 0;
    if (vfork() == 0)
        _exit(3);
    CHECK(wait(&status) > 0 && WEXITSTATUS(status) == 3);
}

APART void rights(void) {
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        CHECK(!strstr(line, " rwx"));
}

int main(int argc, char **argv) {
    loop();
    tail(argc);
    visit(visitor);
    addresses();
    names("abc");
    values();
    callers(argv[0]);
    jumps();
    rights();
    puts("ok");
    return 0;
}
