#include <cstdio>
#include <dlfcn.h>

static void load() {
    if (!dlopen("./no-such-plugin.so", RTLD_NOW))
        throw 1;
}

int main() {
    try {
        load();
    } catch (int) {
        std::puts(dlerror() ? "has a reason" : "has no reason");
    }
}
