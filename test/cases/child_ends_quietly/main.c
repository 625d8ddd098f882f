/* Children end while their parent's thread is making calls. Untraced, nobody notices. Each waits
 * until its parent has left fork(), in which glibc 2.41 blocks signals itself. */
#include <pthread.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int total, interruptions;
static int set, ends[2], go[2];

static void step(void) {
    total++;
}

static void *listen_to_pipe(void *unused) {
    for (struct epoll_event event; epoll_wait(set, &event, 1, -1) != 1;)
        interruptions++;
    return unused;
}

int main(void) {
    pthread_t thread;
    set = epoll_create1(0);
    if (pipe(ends) != 0 || pipe(go) != 0)
        return 1;
    epoll_ctl(set, EPOLL_CTL_ADD, ends[0], &(struct epoll_event){.events = EPOLLIN});
    pthread_create(&thread, NULL, listen_to_pipe, NULL);
    for (int i = 0; i < 60; i++) {
        char byte = 0;
        if (fork() == 0)
            _exit(read(go[0], &byte, 1) != 1);
        if (write(go[1], &byte, 1) != 1)
            return 1;
        for (int calls = 0; calls < 10000; calls++)
            step();
        wait(NULL);
    }
    close(ends[1]);
    pthread_join(thread, NULL);
    printf("interruptions %d\n", interruptions);
    return 0;
}
