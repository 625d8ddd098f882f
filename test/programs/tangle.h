/* The fixed part of the programs that test_tangles.py makes up. Valid as C and as C++.
 *
 * Each function is told its caller's node and finds its own with note(), so the program keeps a
 * true call tree that owes nothing to stacks or hooks. It prints the tree at the end. */
#include <alloca.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#define UNTRACED __attribute__((no_instrument_function))
#define SEPARATE __attribute__((noinline))
#define INLINED inline __attribute__((always_inline))

enum { MAX_NODES = 100000, MAX_FUNCTIONS = 64, MAX_DEPTH = 10, CALLS_A_ROUND = 150, ROUNDS = 60 };

static struct {
    const char *name;
    int parent, depth, calls;
    int children[MAX_FUNCTIONS];
} nodes[MAX_NODES];
static int node_count = 1, calls_left;
static volatile int sink;

UNTRACED SEPARATE static int note(int parent, int function, const char *name) {
    int *child = &nodes[parent].children[function];
    if (!*child) {
        *child = node_count++;
        nodes[*child].name = name;
        nodes[*child].parent = parent;
        nodes[*child].depth = nodes[parent].depth + 1;
    }
    nodes[*child].calls++;
    calls_left--;
    return *child;
}

UNTRACED SEPARATE static int chance(int node, int percent) {
    return calls_left > 0 && nodes[node].depth < MAX_DEPTH && rand() % 100 < percent;
}

UNTRACED SEPARATE static void use(void *memory) {
    __asm__ volatile("" : : "r"(memory) : "memory");
}

/* Calls through the C library: from a signal handler, or from qsort. */
static void (*callback)(int);
static int callback_parent;

UNTRACED static void on_signal(int number) {
    callback(callback_parent);
    sink = number;
}

UNTRACED static int on_compare(const void *left, const void *right) {
    callback(callback_parent);
    return left == right;
}

UNTRACED SEPARATE static void call_back(void (*function)(int), int parent, int by_signal) {
    char pair[2] = {0};
    struct sigaction action = {0};
    action.sa_handler = on_signal;
    action.sa_flags = SA_NODEFER | SA_ONSTACK;
    callback = function;
    callback_parent = parent;
    if (!by_signal)
        qsort(pair, 2, 1, on_compare);
    else if (sigaction(SIGUSR1, &action, NULL) == 0)
        raise(SIGUSR1);
}

#ifdef __cplusplus
struct Near {};
struct Far {};

struct Guard {
    int node;
    void (*cleanup)(int);
    UNTRACED INLINED ~Guard() {
        cleanup(node);
    }
};

#define TRY(kind, body, handler)                                                                   \
    try {                                                                                          \
        body                                                                                       \
    } catch (kind) {                                                                               \
        handler                                                                                    \
    }
#define THROW(kind) throw kind()
#define GUARD(node, cleanup)                                                                       \
    Guard guard {                                                                                  \
        node, cleanup                                                                              \
    }
#else
/* A jump goes to the innermost catcher of its kind, as an exception would. */
enum { Near, Far };

static struct Catchers { jmp_buf *of[2]; } catchers;

#define TRY(kind, body, handler)                                                                   \
    {                                                                                              \
        jmp_buf here;                                                                              \
        volatile struct Catchers outer = catchers;                                                 \
        if (setjmp(here) == 0) {                                                                   \
            catchers.of[kind] = &here;                                                             \
            body catchers = outer;                                                                 \
        } else {                                                                                   \
            catchers = outer;                                                                      \
            handler                                                                                \
        }                                                                                          \
    }
#define THROW(kind) longjmp(*catchers.of[kind], 1)
#endif

UNTRACED static void print_path(int node) {
    if (nodes[node].parent) {
        print_path(nodes[node].parent);
        fputs(";", stdout);
    }
    fputs(nodes[node].name, stdout);
}

UNTRACED static void print_tree(void) {
    for (int node = 1; node < node_count; node++) {
        print_path(node);
        printf(" %d\n", nodes[node].calls);
    }
}
