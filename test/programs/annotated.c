/* Uses all of ftrace.h. Valid as C and as C++. */
#include <ftrace.h>
#include <stdio.h>

static int total;

static void step(void) {
    total++;
}

FTRACE_NO_TRACE static void unseen(void) {
    step();
}

static void warm_up(void) {
    for (int i = 0; i < 1000; i++)
        step();
}

static void serve(int request) {
    char name[16];
    snprintf(name, sizeof name, "request %d", request % 2);
    ftrace_region_begin(name);
    step();
    ftrace_mark("served");
    ftrace_region_end();
}

int main(void) {
    ftrace_pause();
    warm_up();
    ftrace_resume();
    for (int request = 0; request < 5; request++)
        serve(request);
    ftrace_snapshot("snapshot.bin");
    unseen();
    printf("total %d\n", total);
    return 0;
}
