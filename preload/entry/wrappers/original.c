#include "entry/wrappers/original.h"

#include <dlfcn.h>
#include <link.h>

#include "base/late.h"
#include "base/section.h"
#include "record/patching.h"

WRAPS(dlclose);

/* One section around all the lookups at load time spares each of them two system calls. */
__attribute__((constructor(ORIGINALS_PRIORITY - 1))) static void begin_finding(void) {
    section_begin();
}

__attribute__((constructor(ORIGINALS_PRIORITY + 1))) static void end_finding(void) {
    section_end();
}

void *original_find(void *volatile *cache, const char *name) {
    section_begin();
    *cache = dlsym(late_is_loaded() ? dlopen(NULL, RTLD_LAZY) : RTLD_NEXT, name);
    section_end();
    return *cache;
}

static bool is_ours(void *address) {
    struct dl_find_object found, own;
    return _dl_find_object(address, &found) == 0 && _dl_find_object((void *)is_ours, &own) == 0 &&
           found.dlfo_link_map == own.dlfo_link_map;
}

static void *find_in(const char *library, const char *name) {
    void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    void *address = handle ? dlsym(handle, name) : NULL;
    if (handle)
        ORIGINAL(dlclose)(handle);
    return address && !is_ours(address) ? address : NULL;
}

void *original_for_caller(void *volatile *cache, const char *name, const void *caller) {
    if (*cache || original_find(cache, name))
        return *cache;
    section_begin();
    caller = (const void *)patching_real_return((uintptr_t)caller);
    struct dl_find_object object;
    const char *own =
        _dl_find_object((void *)caller, &object) == 0 ? object.dlfo_link_map->l_name : NULL;
    const char *const libraries[] = {own, "libstdc++.so.6", "libc++abi.so.1", "libgcc_s.so.1"};
    void *address = NULL;
    for (size_t i = 0; i < COUNT_OF(libraries) && !address; i++)
        address = find_in(libraries[i], name);
    dlerror(); /* the failed lookups were not the program's */
    section_end();
    return address;
}
