#include "base/late.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "ftrace_attach.h"

const volatile uint32_t *volatile late_lease;

void late_end_lease(void) {
    static const uint32_t none;
    late_lease = &none;
}

bool late_is_loaded(void) {
#if defined(FTRACE_ARCHIVE) || !defined(__x86_64__)
    return false;
#else
    struct dl_find_object own;
    return _dl_find_object((void *)late_is_loaded, &own) == 0 &&
           strstr(own.dlfo_link_map->l_name, FT_ATTACH_MARK);
#endif
}
