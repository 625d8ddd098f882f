/* Launchers with a list of allowed variables do this. */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

static void child_work(void) {
    puts("child");
}

static void parent_work(void) {
    puts("parent");
}

int main(int argc, char **argv) {
    char preload[4096];
    const char *libraries = getenv("LD_PRELOAD");
    pid_t child;
    if (argc > 1) {
        child_work();
        return 0;
    }
    snprintf(preload, sizeof preload, "LD_PRELOAD=%s", libraries ? libraries : "");
    posix_spawn(&child, argv[0], NULL, NULL, (char *[]){argv[0], "child", NULL},
                (char *[]){preload, NULL});
    wait(NULL);
    parent_work();
    return 0;
}
