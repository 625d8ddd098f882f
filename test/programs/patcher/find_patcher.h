/* The shim does not export its pointer to the patcher, so the test passes that pointer's offset. */
#include "patch/interface.h"

#include <ftrace.h>
#include <stdlib.h>

static inline const Patcher *find_patcher(const char *offset) {
    Dl_info shim;
    ftrace_mark("start"); /* so that there is a trace, even without a patched call */
    dladdr(dlsym(RTLD_DEFAULT, "__cyg_profile_func_enter"), &shim);
    return *(const Patcher **)((char *)shim.dli_fbase + strtoul(offset, NULL, 16));
}
