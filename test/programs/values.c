/* Calls functions with every way of passing a C value. test_args.py knows the values. */
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

volatile double sink;
volatile int one = 1;

enum colour { RED, GREEN = 5, BLUE = -2 };
struct mixed {
    double weight;
    int count;
};
struct pair {
    long first, second;
};
struct large {
    long words[5];
};
struct request {
    int id;
    unsigned urgent : 1;
    int level : 5;
    char method[4];
    struct request *next;
    void *body;
};

APART long integers(signed char a, unsigned short b, int c, uint64_t d, int64_t e, bool f) {
    sink = a + b + c + d + e + f;
    return e + one;
}

APART float reals(float x, int n, double y) {
    sink = x + n + y;
    return x * 2;
}

APART enum colour paint(enum colour from, enum colour to) {
    sink = from;
    return to;
}

APART int stacked(int a, int b, int c, int d, int e, int f, short g, const char *h, long i) {
    sink = a + b + c + d + e + f + g + i + *h;
    return g;
}

APART double floods(double a, double b, double c, double d, double e, double f, double g, double h,
                    double i, int n) {
    return a + b + c + d + e + f + g + h + i + n;
}

APART int after_structures(struct mixed m, int a, struct large l, double x, struct pair p,
                           struct pair q, int b) {
    sink = m.weight + m.count + l.words[one] + x + p.first + p.second + q.first + q.second;
    return a + b;
}

APART struct large returns_large(int a, int b) {
    return (struct large){{a, b}};
}

APART long double after_long_double(long a, long b, long c, long d, long e, long f, int g,
                                    long double wide, int h) {
    return a + b + c + d + e + f + g + wide + h;
}

APART int variadic(const char *format, int count, ...) {
    va_list rest;
    va_start(rest, count);
    sink = va_arg(rest, double) + *format;
    va_end(rest);
    return count;
}

APART const char *text(const char *string) {
    sink = (uintptr_t)string;
    return one ? "fine" : "";
}

APART void serve(struct request *request) {
    sink = (uintptr_t)request;
}

APART int tail_callee(int n) {
    return n * 3 * one;
}

APART int tail_caller(int n) {
    return tail_callee(n + 1);
}

/* Optimisers drop `unused`, make `fixed` a constant and pass `*pointer` in place of its address. */
static __attribute__((noinline)) int rewritten(int unused, int fixed, const int *pointer,
                                               int last) {
    sink = fixed;
    sink = *pointer;
    sink = last;
    return last + 1;
}

APART int ignores_first(int ignored, int used) {
    return used * one;
}

static __attribute__((noinline)) int private_sum(int a, int b) {
    sink = a;
    return a + b;
}

APART int overwrites(int a, int b) {
    a = b;
    sink = a;
    return a;
}

static void pass_strings(void) {
    char *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + 4096, 4096, PROT_NONE);
    memset(pages, 'x', 4096);
    text("a \"b\"\n\033[2J<é>");
    text("");
    text(NULL);
    text((const char *)8);
    text(pages + 4096);
    text(pages + 4090); /* unterminated */
    text(pages);        /* too long */
    pages[4095] = '\0';
    text(pages + 4090);
}

int main(void) {
    int number = 40 * one;
    sink = integers(-3, 65535, -100000, UINT64_MAX, INT64_MIN, true);
    sink = reals(0.1f, 7, -2.5e-300);
    sink = paint(BLUE, GREEN) + paint(RED, 77);
    sink = stacked(1, 2, 3, 4, 5, 6, -7, "eight", 9000000000);
    sink = floods(1, 2, 3, 4, 5, 6, 7, 8, 9.5, 10);
    sink = after_structures((struct mixed){1.5, 2}, 3, (struct large){{4, 5}}, 6.5,
                            (struct pair){7, 8}, (struct pair){9, 10}, 11);
    sink = returns_large(12, 13).words[1];
    sink = after_long_double(1, 2, 3, 4, 5, 6, 7, 8.0L, 9);
    sink = variadic("%f", 1, 2.0);
    pass_strings();
    struct request next = {.id = 8}, request = {7, 1, -3, "POST", &next, "hello"};
    serve(&request);
    serve(NULL);
    sink = tail_caller(4);
    rewritten(99 * one, 17, &number, 21 * one);
    rewritten(98 * one, 17, &number, 22 * one);
    sink = ignores_first(31 * one, 32 * one);
    sink = private_sum(one, 2 * one) + private_sum(3 * one, 4 * one);
    sink = overwrites(51 * one, 52 * one);
    puts("done");
    return 0;
}
