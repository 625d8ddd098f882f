/* Calls step() as often as its argument says, times one more than its MPI rank. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void step(void) {
    usleep(1000);
}

int main(int argc, char **argv) {
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    int steps = atoi(argv[argc - 1]) * (rank ? atoi(rank) + 1 : 1);
    for (int i = 0; i < steps; i++)
        step();
    puts("chatter");
    fputs("chatter\n", stderr);
    return 0;
}
