/* Call trees of extreme shapes: "wide" has 111,111 nodes, and "deep" is 50,000 frames deep. */
#include <string.h>

typedef void Step(int levels);
static Step *const steps[10];
static volatile int work;

#define STEP(n)                                                                                    \
    static void step_##n(int levels) {                                                             \
        for (int i = 0; i < 200; i++)                                                              \
            work++;                                                                                \
        for (int i = 0; levels > 1 && i < 10; i++)                                                 \
            steps[i](levels - 1);                                                                  \
    }

/* clang-format off */
STEP(0) STEP(1) STEP(2) STEP(3) STEP(4) STEP(5) STEP(6) STEP(7) STEP(8) STEP(9)
static Step *const steps[10] = {step_0, step_1, step_2, step_3, step_4,
                                step_5, step_6, step_7, step_8, step_9};
/* clang-format on */

static void descend(int levels) {
    step_0(1);
    if (levels > 1)
        descend(levels - 1);
    else
        step_1(2);
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "deep") == 0)
        descend(50000);
    else
        step_0(6);
    return 0;
}
