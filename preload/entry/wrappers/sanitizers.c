/* Living beside the sanitizers. */
#include "base/system.h"

/* AddressSanitizer refuses to start behind a preloaded library, for fear that it
 * replaces malloc. */
EXPORTED const char *__asan_default_options(void) {
    return "verify_asan_link_order=0";
}

/* ThreadSanitizer watches memcpy() and its like but cannot see the shim's lock, and would report
 * races. The linker sends the shim's own calls here, and on to forms that it does not watch. A
 * compiler that saw the check to be idle would turn those back into the plain ones: a loop. */
#define UNWATCHED(name, Source)                                                                    \
    void *checked_##name(void *to, Source from, size_t size,                                       \
                         size_t room) __asm__("__" #name "_chk");                                  \
    void *__wrap_##name(void *to, Source from, size_t size) {                                      \
        size_t room = size;                                                                        \
        __asm__("" : "+r"(room));                                                                  \
        return checked_##name(to, from, size, room);                                               \
    }

UNWATCHED(memcpy, const void *)
UNWATCHED(memmove, const void *)
UNWATCHED(mempcpy, const void *)
UNWATCHED(memset, int)
