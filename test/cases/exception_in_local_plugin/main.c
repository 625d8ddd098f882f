/* Not linked with the C++ runtime. */
#include <dlfcn.h>
#include <stdio.h>

static void visit(void) {
    void *plugin = dlopen("./plugin.so", RTLD_LAZY | RTLD_LOCAL);
    printf("caught %d\n", ((int (*)(void))dlsym(plugin, "plugin_run"))());
    dlclose(plugin);
}

int main(void) {
    visit();
    visit();
    return 0;
}
