/* Also checks that the first descriptor it opens has the usual number. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { DESCRIPTORS = 1024 };

static volatile int total;

static void step(void) {
    total++;
}

static void take_over(int file) {
    for (int fd = STDERR_FILENO; fd < DESCRIPTORS; fd++)
        syscall(SYS_dup3, file, fd, 0);
}

int main(void) {
    struct stat status;
    int file = open("own-file", O_RDWR | O_CREAT | O_TRUNC, 0600), still_open = 0;
    take_over(file);
    for (int i = 0; i < 300000; i++)
        step();
    for (int fd = 3; fd < DESCRIPTORS; fd++)
        still_open += fcntl(fd, F_GETFD) == 0;
    fstat(file, &status);
    printf("first descriptor %d, size %ld, still open %d\n", file, (long)status.st_size,
           still_open);
    return 0;
}
