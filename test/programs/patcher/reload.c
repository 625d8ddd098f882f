/* Loads, calls and unloads a library again and again beside another thread, at changing addresses
 * if there is a second argument. Prints by how much the mappings and the stubs have grown. */

#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static void *idle(void *unused) {
    pause();
    return unused;
}

static long executable_bytes(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    long total = 0, begin, end;
    for (char mode[5]; fscanf(maps, "%lx-%lx %4s%*[^\n]", &begin, &end, mode) == 3;) {
        if (mode[1] == 'w' && mode[2] == 'x')
            puts("writable code");
        total += mode[2] == 'x' ? end - begin : 0;
    }
    fclose(maps);
    return total;
}

int main(int count, char **arguments) {
    pthread_t thread;
    pthread_create(&thread, NULL, idle, NULL);
    long before = 0, sum = 0;
    for (int round = 0; round < 300; round++) {
        void *library = dlopen(arguments[1], RTLD_NOW);
        long (*function)(long) = dlsym(library, "f");
        sum += function(1);
        if (!round)
            before = executable_bytes();
        if (round == 299)
            printf("%ld %ld\n", sum, executable_bytes() - before);
        dlclose(library);
        if (count > 2)
            mmap((void *)((uintptr_t)function & -4096), 4096, PROT_NONE,
                 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
}
