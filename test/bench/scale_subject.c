/* Programs that are large in one way each, for test/bench/scale: scale_subject KIND SIZE */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

typedef void Branch(int depth);

static volatile long sink;

static void leaf(void) {
    sink++;
}

static void events(long count) {
    for (long i = 0; i < count / 2; i++)
        leaf();
}

static void *short_thread(void *unused) {
    events(2000);
    return unused;
}

static void threads(long count) {
    for (long i = 0; i < count; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, short_thread, NULL) || pthread_join(thread, NULL))
            abort();
    }
}

static Branch *const branches[10];

#define BRANCH(name)                                                                               \
    static void name(int depth) {                                                                  \
        for (int i = 0; depth > 0 && i < 10; i++)                                                  \
            branches[i](depth - 1);                                                                \
    }
/* clang-format off */
BRANCH(a) BRANCH(b) BRANCH(c) BRANCH(d) BRANCH(e) BRANCH(f) BRANCH(g) BRANCH(h) BRANCH(j) BRANCH(k)
static Branch *const branches[10] = {a, b, c, d, e, f, g, h, j, k};
/* clang-format on */

/* `count`, a power of ten, is the number of leaves. */
static void nodes(long count) {
    int depth = 0;
    for (; count > 1; count /= 10)
        depth++;
    a(depth);
}

static void *descend(void *levels) {
    if (--*(long *)levels > 0)
        descend(levels);
    return NULL;
}

static void depth(long levels) {
    enum { MOST_BYTES_PER_LEVEL = 256 };
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)levels * MOST_BYTES_PER_LEVEL);
    if (pthread_create(&thread, &attributes, descend, &levels) || pthread_join(thread, NULL))
        abort();
}

static ucontext_t home, *running;

static void take_turns(void) {
    for (;;) {
        leaf();
        swapcontext(running, &home);
    }
}

static void coroutines(long count) {
    enum { STACK_BYTES = 16 << 10, TURNS = 3 };
    ucontext_t *all = calloc((size_t)count, sizeof *all);
    for (running = all; running < all + count; running++) {
        getcontext(running);
        running->uc_stack = (stack_t){.ss_sp = malloc(STACK_BYTES), .ss_size = STACK_BYTES};
        makecontext(running, take_turns, 0);
    }
    for (int turn = 0; turn < TURNS; turn++)
        for (running = all; running < all + count; running++)
            swapcontext(&home, running);
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*run)(long size);
    } kinds[] = {{"events", events},
                 {"threads", threads},
                 {"nodes", nodes},
                 {"depth", depth},
                 {"coroutines", coroutines}};
    for (size_t i = 0; count == 3 && i < sizeof kinds / sizeof *kinds; i++) {
        if (strcmp(arguments[1], kinds[i].name) == 0) {
            kinds[i].run(strtol(arguments[2], NULL, 10));
            return 0;
        }
    }
    return 2;
}
