/* For each line of input, calls the function that it names, and answers. */
#include <stdio.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))

static volatile int sink;

KEPT void leaf(void) {
    sink++;
}

KEPT void work(void) {
    for (int i = 0; i < 100; i++)
        leaf();
}

KEPT void trigger(void) {
    leaf();
    sink++;
}

KEPT void serve(unsigned sleep_us) {
    if (sleep_us)
        usleep(sleep_us);
    sink++;
}

int main(void) {
    char line[16] = "ready\n";
    do {
        if (line[0] == 'w')
            work();
        else if (line[0] == 't')
            trigger();
        else if (line[0] == 's' || line[0] == 'q')
            serve(line[0] == 's' ? 1100000 : 0);
        printf("%d\n", sink);
        fflush(stdout);
    } while (fgets(line, sizeof line, stdin));
    return 0;
}
