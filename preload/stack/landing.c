#include "stack/landing.h"

#include "stack/coroutines.h"
#include "stack/extent.h"
#include "stack/jumps.h"
#include "stack/stack.h"

enum { ENCODING_OMITTED = 0xFF, ENCODING_LEB128 = 1, ENCODING_32_BITS = 3 };

/* What happens to an exception that comes out of one call. */
typedef struct {
    uintptr_t landing_pad;  /* or 0 */
    const uint8_t *actions; /* the handlers to try, or NULL */
} Destination;

/* Some frame has been seen to go without its exit hook; some frame has been seen to run it. */
static volatile bool exits_are_skipped, exits_are_run;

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

static Destination find_destination(const Landing *landing, uintptr_t return_address) {
    const uint8_t *cursor = landing->table;
    if (!cursor || *cursor++ != ENCODING_OMITTED)
        return (Destination){0};
    if (*cursor++ != ENCODING_OMITTED)
        read_leb128(&cursor, false);
    uint8_t encoding = *cursor++;
    intptr_t size = read_leb128(&cursor, false);
    const uint8_t *end = cursor + size;
    while (cursor < end && (encoding == ENCODING_LEB128 || encoding == ENCODING_32_BITS)) {
        uintptr_t start = landing->function + read_offset(&cursor, encoding);
        uintptr_t length = read_offset(&cursor, encoding), pad = read_offset(&cursor, encoding);
        intptr_t action = read_leb128(&cursor, false);
        if (return_address - 1 - start < length)
            return (Destination){pad ? landing->function + pad : 0,
                                 action ? end + action - 1 : NULL};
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

/* What would have become of an exception out of the frame's enter hook. That is nothing unless the
 * frame is inlined in the very call that the exception lands in. */
static Destination destination_of_entry(Thread *thread, const Landing *landing,
                                        const Frame *frame) {
    frame = frame_below_regions(frame, frames_at(thread, 0));
    Destination destination = {0};
    if (frame->traits.kind == FRAME_HOOKED)
        destination = find_destination(landing, frame->site);
    if (!destination.landing_pad)
        return destination;
    Extent host = extent_at(thread, landing->thrown_at, landing->sp, landing->fp);
    return !host.base || extent_holds(thread, &host, frame) ? destination : (Destination){0};
}

/* Works out what is left once the inlined frames inside the try block have run their destructors.
 */
static void expect_catch(Thread *thread, const Landing *landing) {
    bool is_last = false, unused;
    unsigned handlers = count_handler(find_destination(landing, landing->thrown_at).actions,
                                      landing->selector, &is_last);
    uint32_t depth = frames_depth(thread);
    /* A handler may hide one like it further out, and only exit hooks can then tell them apart. */
    bool needs_table = exits_are_skipped || (!is_last && !exits_are_run);
    while (handlers > 0 && needs_table && depth > coroutines_floor(thread) &&
           count_handler(destination_of_entry(thread, landing, frames_at(thread, depth)).actions,
                         landing->selector, &unused) >= handlers)
        depth--;
    PendingCatch *catches = thread->repair.catches;
    for (size_t i = PENDING_CATCHES - 1; i > 0; i--)
        catches[i] = catches[i - 1];
    catches[0] = (PendingCatch){landing->exception, depth, handlers == 1 && !is_last};
}

/* The landing pad may run the destructors of an inlined frame and then, with nothing to show it,
 * those of the frames around it. */
static void doubt_if_enclosed(Thread *thread, const Landing *landing, Frame *frame) {
    frame->traits.is_doubted |=
        exits_are_skipped && destination_of_entry(thread, landing, frame).landing_pad != 0;
}

static void notice_exits(const Thread *thread, const void *exception) {
    if (thread->repair.unwinding == exception &&
        frames_depth(thread) < thread->repair.landing_depth)
        exits_are_run = true;
}

/* The unwinder's own functions are patched, and have yet to return. */
static bool is_unwinder_traced(const Thread *thread, uintptr_t sp) {
    enum { PERSONALITY_FRAME = 768 }; /* the unwinder's outermost frame alone is larger */
    const Frame *top = frames_top(thread);
    return top->traits.kind == FRAME_PATCHED && top->sp - sp < PERSONALITY_FRAME;
}

/* The next call or return finds exactly which patched frames are gone. */
static bool can_wait(const Thread *thread, const Landing *landing) {
    uint32_t depth = frames_depth(thread);
    while (depth > 0 && frames_at(thread, depth)->traits.kind == FRAME_PATCHED &&
           frames_at(thread, depth)->sp < landing->sp)
        depth--;
    return depth == 0 || frames_at(thread, depth)->traits.kind == FRAME_PATCHED;
}

void landing_begin(Thread *thread, uintptr_t sp, const Landing *landing) {
    bool is_traced = is_unwinder_traced(thread, sp);
    thread->repair.unwinder_sp = sp;
    thread->repair.landing_sp = is_traced ? landing->sp : 0;
    if (is_traced && can_wait(thread, landing))
        return;
    notice_exits(thread, landing->exception);
    bool skipped = jumps_unwind(thread, sp, landing->sp, true);
    /* A frame that leads to the same landing pad as its own entry has nothing to run there. */
    for (; destination_of_entry(thread, landing, frames_top(thread)).landing_pad == landing->pad;
         skipped = true)
        stack_pop(thread, ft_code(FT_LEAVE, FT_LEAVE_ABANDONED));
    if (skipped)
        exits_are_skipped = true;
    doubt_if_enclosed(thread, landing, frames_top(thread));
    thread->repair.unwinding = landing->exception;
    thread->repair.landing_depth = frames_depth(thread);
    if (landing->selector > 0)
        expect_catch(thread, landing);
}

void landing_catch(Thread *thread, const void *exception) {
    notice_exits(thread, exception);
    thread->repair.unwinding = NULL;
    thread->repair.landing_sp = 0;
    PendingCatch *pending = thread->repair.catches, *end = pending + PENDING_CATCHES;
    while (pending < end && pending->exception != exception)
        pending++;
    if (pending == end)
        return;
    pending->exception = NULL;
    bool was_doubted = frames_top(thread)->traits.is_doubted;
    if (coroutines_leave_to(thread, pending->depth, (Departure){0}))
        exits_are_skipped = true;
    Frame *top = frames_top(thread);
    top->traits.is_doubted = was_doubted && !pending->is_sure && top->traits.kind == FRAME_HOOKED &&
                             frame_is_inlined_beside(top - 1, top);
}
