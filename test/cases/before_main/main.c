/* Three different start-up routes each count one event before main. */
#include <stdio.h>

int count_event(void);

static void earliest(void) {
    count_event();
}

__attribute__((section(".preinit_array"), used)) static void (*earliest_entry)(void) = earliest;

__attribute__((constructor)) static void program_start(void) {
    count_event();
}

int main(void) {
    printf("events %d\n", count_event());
    return 0;
}
