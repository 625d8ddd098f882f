/* Where there can be no patcher: in the static library, and on other processors. */
#include "base/section.h"
#include "base/settings.h"
#include "base/text.h"
#include "entry/attach.h"
#include "entry/patch_host.h"

#ifdef FTRACE_ARCHIVE
#define REASON "it needs libftrace.so, and this program has libftrace.a linked in"
#define LIBCALLS_REASON REASON
#define ARGS_REASON REASON
#else
#define REASON "only x86-64 code can be patched. Build with -finstrument-functions instead"
#define LIBCALLS_REASON "library calls can be traced only on x86-64. FTRACE_SAMPLE shows their time"
#define ARGS_REASON "values can be recorded only on x86-64. Use ftrace_tag() instead"
#endif

void patch_host_catch_up(void) {
    static bool has_said;
    section_begin();
    if (settings.patch.count && settings.may_complain && !has_said)
        COMPLAIN("ignoring FTRACE_PATCH: " REASON);
    if (settings.libcalls && settings.may_complain && !has_said)
        COMPLAIN("ignoring FTRACE_LIBCALLS: " LIBCALLS_REASON);
    if (settings.args.count && settings.may_complain && !has_said)
        COMPLAIN("ignoring FTRACE_ARGS: " ARGS_REASON);
    has_said = true;
    section_end();
}

/* The analyzer does not attach here either. */
void attach_notice_end(void) {
}
