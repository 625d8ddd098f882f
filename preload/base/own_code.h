/* Which code is the shim's own. */
#ifndef PRELOAD_OWN_CODE_H
#define PRELOAD_OWN_CODE_H

#include "base/system.h"

/* The section tells --check, and the sampler of a static program, that this code is ours. */
#define IN_HOOK_SECTION __attribute__((section("ftrace_hooks")))

/* What this code calls, it calls for the program: so a patched function records that. */
#define CALLS_FOR_THE_PROGRAM __attribute__((section("ftrace_wrappers")))
#define WRAPPER EXPORTED CALLS_FOR_THE_PROGRAM

/* The linker's marks around the code of the library, or around the hooks in a static program. */
#ifdef FTRACE_ARCHIVE
extern const char own_code_start[] __asm__("__start_ftrace_hooks");
extern const char own_code_end[] __asm__("__stop_ftrace_hooks");
#else
#pragma GCC visibility push(hidden)
extern const char own_code_start[] __asm__("__ehdr_start");
extern const char own_code_end[] __asm__("_DYNAMIC");
extern const char own_wrappers_start[] __asm__("__start_ftrace_wrappers");
extern const char own_wrappers_end[] __asm__("__stop_ftrace_wrappers");
#pragma GCC visibility pop
#endif

ALWAYS_INLINE bool own_code_holds(uintptr_t pc) {
    return pc >= (uintptr_t)own_code_start && pc < (uintptr_t)own_code_end;
}

#ifndef FTRACE_ARCHIVE
/* Recording such a call, of a patched libc's memcpy() say, could lead to the same call again. */
ALWAYS_INLINE bool own_code_calls_for_itself(uintptr_t return_address) {
    return own_code_holds(return_address) && (return_address <= (uintptr_t)own_wrappers_start ||
                                              return_address > (uintptr_t)own_wrappers_end);
}
#endif

#endif
