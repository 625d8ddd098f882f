/* C++ exceptions. gcc runs exit hooks as it unwinds; clang does not, so its frames are closed here.
 *
 * Real frames are told by their stack pointer. Inlined ones share their host's, but the host's
 * exception table knows them: it also covers the calls to their enter hooks. */
#include <unwind.h>

#include "entry/wrappers/original.h"
#include "sampling/sampler.h"
#include "stack/repair.h"
#include "stack/stack.h"

void *__cxa_begin_catch(void *exception);

/* These are NULL unless the program starts with a C++ runtime. */
__attribute__((weak)) void __cxa_end_catch(void);
#pragma weak _Unwind_Resume

enum { ENCODING_OMITTED = 0xFF, ENCODING_LEB128 = 1, ENCODING_32_BITS = 3 };

/* What happens to an exception that comes out of one call. */
typedef struct {
    uintptr_t landing_pad;  /* or 0 */
    const uint8_t *actions; /* the handlers to try, or NULL */
} Destination;

typedef struct {
    const uint8_t *table;
    uintptr_t start; /* of the function */
} ExceptionTable;

/* Some frame has been seen to go without its exit hook. */
static volatile bool exits_are_skipped;

static intptr_t read_leb128(const uint8_t **cursor, bool is_signed) {
    uintptr_t value = 0;
    unsigned shift = 0;
    uint8_t byte;
    do {
        byte = *(*cursor)++;
        value |= (uintptr_t)(byte & 0x7F) << shift;
        shift += 7;
    } while (byte & 0x80);
    return (intptr_t)(is_signed && (byte & 0x40) ? value | UINTPTR_MAX << shift : value);
}

static uintptr_t read_offset(const uint8_t **cursor, uint8_t encoding) {
    if (encoding == ENCODING_LEB128)
        return (uintptr_t)read_leb128(cursor, false);
    uint32_t value;
    memcpy(&value, *cursor, sizeof value);
    *cursor += sizeof value;
    return value;
}

static Destination find_destination(ExceptionTable function, uintptr_t return_address) {
    const uint8_t *cursor = function.table;
    if (!cursor || *cursor++ != ENCODING_OMITTED)
        return (Destination){0};
    if (*cursor++ != ENCODING_OMITTED)
        read_leb128(&cursor, false);
    uint8_t encoding = *cursor++;
    intptr_t size = read_leb128(&cursor, false);
    const uint8_t *end = cursor + size;
    while (cursor < end && (encoding == ENCODING_LEB128 || encoding == ENCODING_32_BITS)) {
        uintptr_t start = function.start + read_offset(&cursor, encoding);
        uintptr_t length = read_offset(&cursor, encoding), pad = read_offset(&cursor, encoding);
        intptr_t action = read_leb128(&cursor, false);
        if (return_address - 1 - start < length)
            return (Destination){pad ? function.start + pad : 0, action ? end + action - 1 : NULL};
    }
    return (Destination){0};
}

/* How often the handler `selector` is among the actions, and whether it ends them as catch (...)
 * does. */
static unsigned count_handler(const uint8_t *actions, intptr_t selector, bool *is_last) {
    unsigned count = 0;
    while (actions) {
        *is_last = read_leb128(&actions, true) == selector;
        count += *is_last;
        const uint8_t *link = actions;
        intptr_t next = read_leb128(&link, true);
        actions = next ? actions + next : NULL;
    }
    return count;
}

/* The depth that is left once the inlined frames inside the try block have run
 * their destructors. */
static uint32_t depth_in_handler(const Thread *thread, ExceptionTable function, uintptr_t thrown_at,
                                 intptr_t selector) {
    bool is_last = false, unused;
    unsigned handlers =
        count_handler(find_destination(function, thrown_at).actions, selector, &is_last);
    uint32_t depth = stack_depth(thread);
    /* One catch (...) hides another around it, and only exit hooks can then tell them apart. */
    while (handlers > 0 && (!is_last || exits_are_skipped) && depth > 0 &&
           count_handler(find_destination(function, frame_site(stack_frame(thread, depth))).actions,
                         selector, &unused) >= handlers)
        depth--;
    return depth;
}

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

static void announce_landing(Thread *thread, struct _Unwind_Context *context, uintptr_t pad,
                             const void *caller) {
    uintptr_t sp = RUNTIME(_Unwind_GetCFA, caller)(context);
    ExceptionTable function = {RUNTIME(_Unwind_GetLanguageSpecificData, caller)(context),
                               RUNTIME(_Unwind_GetRegionStart, caller)(context)};
    bool skipped = repair_unwind(thread, CALLER_STACK_POINTER(), sp) > 0;
    /* A frame that leads to the same landing pad as its own entry has nothing to run there. */
    for (; stack_depth(thread) > 0 &&
           find_destination(function, frame_site(stack_top(thread))).landing_pad == pad;
         skipped = true)
        stack_pop(thread, ft_code(FT_LEAVE, FT_LEAVE_ABANDONED));
    if (skipped)
        exits_are_skipped = true;
    intptr_t selector =
        (int)RUNTIME(_Unwind_GetGR, caller)(context, __builtin_eh_return_data_regno(1));
    if (selector > 0) {
        thread->pending_catch.depth =
            depth_in_handler(thread, function, RUNTIME(_Unwind_GetIP, caller)(context), selector);
        thread->pending_catch.sp = sp;
    }
    sampler_before_jump(thread, CALLER_STACK_POINTER(), sp);
}

/* A personality routine calls this last, once it has chosen where unwinding is to stop next. */
EXPORTED void _Unwind_SetIP(struct _Unwind_Context *context, _Unwind_Ptr pad) {
    const void *caller = __builtin_return_address(0);
    Thread *thread = thread_for_jump(CALLER_STACK_POINTER());
    if (thread)
        announce_landing(thread, context, pad, caller);
    RUNTIME(_Unwind_SetIP, caller)(context, pad);
}

EXPORTED void *__cxa_begin_catch(void *exception) {
    enum { PUSHED_ARGUMENTS = 64 };
    uintptr_t sp = CALLER_STACK_POINTER();
    Thread *thread = thread_for_jump(sp);
    if (thread && sp - thread->pending_catch.sp + PUSHED_ARGUMENTS <= 2 * PUSHED_ARGUMENTS) {
        thread->pending_catch.sp = 0;
        stack_unwind_to(thread, thread->pending_catch.depth, FT_LEAVE_ABANDONED);
    }
    return RUNTIME(__cxa_begin_catch, __builtin_return_address(0))(exception);
}
