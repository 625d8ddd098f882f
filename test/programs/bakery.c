/* A little of all that an export must show: threads, recursion, sleep, a region, marks and two
 * lines of unequal cost. The first argument names the region, the mark and the second thread. */
#define _GNU_SOURCE
#include <ftrace.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

static const char *label = "shift";
static volatile unsigned long flour;

/* The same chain of multiplications on both lines, which no processor can shorten. */
static __attribute__((noinline)) void knead(long turns) {
    unsigned long dough = flour;
    for (long i = 0; i < 9 * turns; dough *= dough | 1, i++) { /* long line */
    }
    for (long i = 0; i < turns; dough *= dough | 1, i++) { /* short line */
    }
    flour = dough;
}

static void rest(void) {
    usleep(5000);
}

static void fold(int layers) {
    knead(40000);
    if (layers > 1)
        fold(layers - 1);
}

static void bake(void) {
    ftrace_mark(label);
    knead(2000000);
    rest();
}

static void *apprentice(void *unused) {
    prctl(PR_SET_NAME, label);
    fold(4);
    return unused;
}

int main(int argc, char **argv) {
    if (argc > 1)
        label = argv[1];
    pthread_t thread;
    pthread_create(&thread, NULL, apprentice, NULL);
    ftrace_region_begin(label);
    for (int loaf = 0; loaf < 3; loaf++)
        bake();
    ftrace_region_end();
    return pthread_join(thread, NULL);
}
