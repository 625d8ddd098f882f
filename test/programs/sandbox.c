/* Usage: sandbox ACTION [NAME=VALUE]... COMMAND... Runs it under a seccomp filter that answers the
 * system calls in the macro FORBIDDEN with "kill", "kill-thread", "trap" or "errno". Without a
 * command, it starts a thread under the filter. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static void *nothing(void *unused) {
    return unused;
}

int main(int count, char **words) {
    static const int forbidden[] = {FORBIDDEN};
    enum { COUNT = sizeof forbidden / sizeof *forbidden };
    unsigned action = strcmp(words[1], "kill") == 0          ? SECCOMP_RET_KILL_PROCESS
                      : strcmp(words[1], "kill-thread") == 0 ? SECCOMP_RET_KILL_THREAD
                      : strcmp(words[1], "trap") == 0        ? SECCOMP_RET_TRAP
                                                             : SECCOMP_RET_ERRNO | EPERM;
    struct sock_filter code[COUNT + 3] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        [COUNT + 1] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        [COUNT + 2] = BPF_STMT(BPF_RET | BPF_K, action)};
    for (int i = 0; i < COUNT; i++)
        code[i + 1] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, forbidden[i], COUNT - i, 0);
    char **command = words + 2;
    while (*command && strchr(*command, '='))
        putenv(*command++);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT + 3, code}) != 0)
        return 77;
    if (count > 2)
        return execvp(*command, command);
    pthread_t thread;
    return pthread_create(&thread, NULL, nothing, NULL) || pthread_join(thread, NULL);
}
