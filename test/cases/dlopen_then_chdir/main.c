/* The loader remembers the plugin as "./plugin.so", which soon means something else. */
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
    void *plugin = dlopen("./plugin.so", RTLD_LAZY);
    if (!plugin || chdir("elsewhere") != 0)
        return 1;
    int (*run)(void) = (int (*)(void))dlsym(plugin, "plugin_run");
    printf("answer %d\n", run());
    return 0;
}
