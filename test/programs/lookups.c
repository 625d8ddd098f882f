/* Every call of lookup() has values that follow from its first, so any one can be checked alone. */
#include <ftrace.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noipa))

static volatile long sink;
static char *volatile page;

APART long lookup(long n, const char *key, int bucket) {
    if (n == -7)
        usleep(50000);
    sink = *key + bucket;
    return n * 1000003;
}

APART void busy(void) {
    sink++;
}

APART void peek(const char *text) {
    sink = (long)text;
}

FTRACE_NO_TRACE static void look_up(long n) {
    char key[32] = "key", *end = key + 3;
    for (unsigned long rest = labs(n); rest; rest /= 10)
        *end++ = '0' + rest % 10;
    lookup(n, key, labs(n) % 3);
}

APART int batch(const char *name, int count) {
    for (long n = 0; n < count; n++) {
        look_up(n);
        busy();
    }
    ftrace_tag("state", "done");
    ftrace_tag_number("rest", -count);
    ftrace_counter("level", count);
    return count + *name;
}

APART void await(const char *what) {
    puts("ready");
    fflush(stdout);
    for (int count; scanf("%d", &count) == 1; fflush(stdout)) {
        batch(what, count);
        puts("done");
    }
}

static void on_alarm(int number) {
    look_up(-1000000000000L - number);
}

static void *map_and_unmap(void *unused) {
    for (int i = 0; i < 3000; i++) {
        page = strcpy(mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                      "here");
        munmap(page, 4096);
    }
    return unused;
}

static void weather_storm(void) {
    pthread_t thread;
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    pthread_create(&thread, NULL, map_and_unmap, NULL);
    for (long n = 0; n < 10000; n++) {
        peek(page);
        look_up(n);
    }
    pthread_join(thread, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

int main(int argc, char **argv) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (strcmp(argv[1], "storm") == 0) {
        weather_storm();
    } else if (strcmp(argv[1], "wait") == 0) {
        await("input");
    } else {
        batch("A", atoi(argv[1]));
        if (argc > 2 && fork() == 0)
            look_up(-7);
        wait(NULL);
    }
    return 0;
}
