/* Only the exported name is checked: the static one went with the file. */
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
    if (link("brief.so", "unpacked.so") != 0)
        return 1;
    void *plugin = dlopen("./unpacked.so", RTLD_NOW);
    unlink("unpacked.so");
    printf("answer %d\n", ((int (*)(void))dlsym(plugin, "plugin_run"))());
    return 0;
}
