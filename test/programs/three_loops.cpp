// Spends CPU time on three lines in the ratio 60:30:10. The argument is how many milliseconds.
#include <cstdlib>
#include <ctime>

static volatile unsigned long sink;

// The loops are the same chain of multiplications, and each is written on one line.
#define SPIN(steps)                                                                                \
    for (long i = 0; i < (steps); i++) {                                                           \
        value *= value | 1;                                                                        \
    }

template <long Unit> __attribute__((noinline)) void mix(unsigned long value) {
    SPIN(60 * Unit) // sixty
    SPIN(30 * Unit) // thirty
    SPIN(10 * Unit) // ten
    sink = value;
}

int main(int, char **argv) {
    while (std::clock() < std::atol(argv[1]) * (CLOCKS_PER_SEC / 1000))
        mix<7001>(sink + 3);
}
