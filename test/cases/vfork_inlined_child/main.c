/* Everything below launch() is inlined into it, in the child and in the parent. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

static int total;

INLINE void become_shell(void) {
    execl("/bin/sh", "sh", "-c", "exit 3", (char *)NULL);
    _exit(127);
}

INLINE void prepare(void) {
    close(STDIN_FILENO);
    become_shell();
}

INLINE void collect(void) {
    int status;
    wait(&status);
    total += WEXITSTATUS(status);
}

NOINLINE static void launch(void) {
    if (vfork() == 0)
        prepare();
    collect();
}

static void report(void) {
    printf("total %d\n", total);
}

int main(void) {
    for (int i = 0; i < 5; i++)
        launch();
    report();
    return 0;
}
