/* Runs a copy of a function, as a JIT compiler would, until its stdin ends. It writes the copy's
 * address into the file "address", and prints a line once the copy has had some CPU time. */
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { PAGE = 4096, TURNS = 1000000 };

extern const char __start_pattern[], __stop_pattern[];

__attribute__((section("pattern"), used, no_stack_protector)) static void spin(void) {
    for (volatile int i = 0; i < TURNS; i++)
        continue;
}

int main(void) {
    char *code =
        mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, __start_pattern, (size_t)(__stop_pattern - __start_pattern));
    __builtin___clear_cache(code, code + PAGE);
    void (*copy)(void) = (void (*)(void))code;
    FILE *address = fopen("address", "w");
    fprintf(address, "%lx", (unsigned long)code);
    fclose(address);
    while (clock() < CLOCKS_PER_SEC / 20)
        copy();
    puts("spinning");
    fflush(stdout);
    while (poll(&(struct pollfd){.events = POLLIN}, 1, 0) == 0)
        copy();
    return 0;
}
