/* The path, the address and the layout repeat; only the file's contents tell the two apart. */
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

static int reload(const char *version) {
    unlink("current.so");
    if (link(version, "current.so") != 0)
        return -1;
    void *plugin = dlopen("./current.so", RTLD_NOW);
    int answer = ((int (*)(void))dlsym(plugin, "plugin_run"))();
    dlclose(plugin);
    return answer;
}

int main(void) {
    int sum = 0;
    for (int i = 0; i < 6; i++)
        sum += reload(i % 2 ? "new.so" : "old.so");
    printf("sum %d\n", sum);
    return 0;
}
