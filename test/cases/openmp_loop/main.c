/* Always built with gcc, whose OpenMP runtime comes with the compiler. */
#include <stdio.h>

static long term(int i) {
    return i;
}

int main(void) {
    long sum = 0;
#pragma omp parallel for num_threads(4) reduction(+ : sum)
    for (int i = 0; i < 1000; i++)
        sum += term(i);
    printf("sum %ld\n", sum);
    return 0;
}
