/* Where C++ exceptions land: see stack/landing.h. */
#include <unwind.h>

#include "entry/wrappers/original.h"
#include "life/threads.h"
#include "names/eh_frame.h"
#include "record/patching.h"
#include "sampling/from_timer.h"
#include "stack/landing.h"

void *__cxa_begin_catch(void *exception);

/* These are NULL unless the program starts with a C++ runtime. */
__attribute__((weak)) void __cxa_end_catch(void);
#pragma weak _Unwind_Resume

#define RUNTIME_FUNCTIONS(each)                                                                    \
    each(_Unwind_GetCFA) each(_Unwind_GetGR) each(_Unwind_GetIP)                                   \
        each(_Unwind_GetLanguageSpecificData) each(_Unwind_GetRegionStart) each(_Unwind_SetIP)     \
            each(__cxa_begin_catch)

#define DEFINE_CACHE(name) static void *volatile original_##name;
RUNTIME_FUNCTIONS(DEFINE_CACHE)

#define RUNTIME(name, caller)                                                                      \
    ((typeof(&(name)))original_for_caller(&original_##name, #name, caller))

/* A lookup in the middle of an exception would clear the dlerror() that its handler may want. */
__attribute__((constructor)) static void find_runtime(void) {
#define FIND(name) original_find(&original_##name, #name);
    if (__cxa_end_catch && _Unwind_Resume) {
        RUNTIME_FUNCTIONS(FIND)
    }
}

/* libgcc gives the CFA of the frame below. Where that is a stub's, it is a word too high. */
static uintptr_t true_stack_pointer(uintptr_t cfa, uintptr_t thrown_at) {
    uintptr_t slot = patcher ? ((const uintptr_t *)cfa)[-2] : 0;
    bool is_stub = slot != thrown_at && patching_real_return(slot) == thrown_at;
    return is_stub ? cfa - sizeof cfa : cfa;
}

/* Apart from the wrapper, whose calls are the program's. */
static OPAQUE void announce_landing(Thread *thread, struct _Unwind_Context *context, uintptr_t pad,
                                    const void *caller) {
    Landing landing = {
        .exception = (const void *)RUNTIME(_Unwind_GetGR,
                                           caller)(context, __builtin_eh_return_data_regno(0)),
        .sp = RUNTIME(_Unwind_GetCFA, caller)(context),
        .fp = RUNTIME(_Unwind_GetGR, caller)(context, EH_REGISTER_FP),
        .function = RUNTIME(_Unwind_GetRegionStart, caller)(context),
        .table = RUNTIME(_Unwind_GetLanguageSpecificData, caller)(context),
        .thrown_at = RUNTIME(_Unwind_GetIP, caller)(context),
        .pad = pad,
        .selector = (int)RUNTIME(_Unwind_GetGR, caller)(context, __builtin_eh_return_data_regno(1)),
    };
    landing.sp = true_stack_pointer(landing.sp, landing.thrown_at);
    landing_begin(thread, CALLER_STACK_POINTER(), &landing);
    from_timer_before_jump(thread, CALLER_STACK_POINTER(), landing.sp);
}

/* A personality routine calls this last, once it has chosen where unwinding is to stop next. */
WRAPPER void _Unwind_SetIP(struct _Unwind_Context *context, _Unwind_Ptr pad) {
    const void *caller = __builtin_return_address(0);
    Thread *thread = thread_if_recording(CALLER_STACK_POINTER());
    if (thread)
        announce_landing(thread, context, pad, caller);
    RUNTIME(_Unwind_SetIP, caller)(context, pad);
}

WRAPPER void *__cxa_begin_catch(void *exception) {
    Thread *thread = thread_if_recording(CALLER_STACK_POINTER());
    if (thread)
        landing_catch(thread, exception);
    return RUNTIME(__cxa_begin_catch, __builtin_return_address(0))(exception);
}
