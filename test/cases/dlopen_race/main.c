/* One thread may be in the tracer, looking up a name, while another holds the loader's lock. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

static _Atomic int sum;

static void visit(const char *path) {
    void *plugin = dlopen(path, RTLD_NOW);
    sum += ((int (*)(void))dlsym(plugin, "plugin_run"))();
    dlclose(plugin);
}

static void *visitor(void *arg) {
    for (int i = 0; i < 200; i++)
        visit(i % 2 ? "./east.so" : "./west.so");
    return arg;
}

int main(void) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, visitor, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    printf("sum %d\n", sum);
    return 0;
}
