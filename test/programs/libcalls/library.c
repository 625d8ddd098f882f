/* What caller.c calls. */
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>

typedef double Vector __attribute__((vector_size(32)));

volatile int total;

void bump(int amount) {
    total += amount;
}
void (*address_of_bump(void))(int) {
    return bump;
}
void bump_inside(void) {
    bump(1);
    total++;
}
void visit(void (*visitor)(int)) {
    visitor(1);
    visitor(2);
    total++;
}
int replaced(void) {
    return 1;
}
int fail_with(int error) {
    int before = errno;
    errno = error;
    return before;
}
long double halve(long double value) {
    return value / 2;
}
__attribute__((target("avx"))) Vector twice(Vector values) {
    return values + values;
}
__thread int own_variable;
int next_own(void) {
    return ++own_variable;
}

double add_up(int count, ...) {
    va_list values;
    va_start(values, count);
    double sum = 0;
    while (count--)
        sum += va_arg(values, double);
    va_end(values);
    return sum;
}

const char *who_calls(void) {
    Dl_info caller;
    return dladdr(__builtin_return_address(0), &caller) ? caller.dli_fname : "";
}

static int chosen_code(void) {
    return 7;
}
__attribute__((no_instrument_function)) static void *choose(void) {
    return chosen_code;
}
int chosen(void) __attribute__((ifunc("choose")));

int age_1(void) {
    return 1;
}
int age_2(void) {
    return 2;
}
__asm__(".symver age_1, age@V1; .symver age_2, age@@V2");
