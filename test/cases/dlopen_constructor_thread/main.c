/* A tracer that called dladdr or dlsym for a new function would hang, or clear dlerror. */
#include <dlfcn.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

static void visit(void) {
    dlclose(dlopen("./plugin.so", RTLD_NOW));
}

NOINLINE static void first_seen(void) {
    printf("error kept %d\n", dlerror() != NULL);
}

int main(void) {
    visit();
    visit();
    if (!dlopen("./absent.so", RTLD_NOW))
        first_seen();
    return 0;
}
