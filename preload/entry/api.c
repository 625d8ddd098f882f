/* The library's side of ftrace.h. */
#include <errno.h>

#include "base/clock.h"
#include "base/settings.h"
#include "ftrace.h"
#include "life/process.h"
#include "record/log.h"
#include "record/tree.h"
#include "stack/sites.h"
#include "stack/stack.h"
#include "store/records.h"

/* To the hooks, a region is a function that was inlined into the top frame. */
static void begin_region(Thread *thread, const char *name) {
    const Label *label = sites_label(thread, name);
    if (!label)
        return;
    Frame frame = *stack_top(thread);
    frame.function = (uintptr_t)label->name;
    frame.site = frame_site(&frame) | FRAME_REGION;
    sites_resolve(thread, &frame, false);
    stack_push(thread, &frame, FT_ENTER);
}

static void end_region(Thread *thread) {
    if (stack_top(thread)->site & FRAME_REGION)
        stack_pop(thread, FT_EXIT);
}

static void mark(Thread *thread, const char *name) {
    const Label *label = sites_paused() ? NULL : sites_label(thread, name);
    if (label && in_summary_mode())
        tree_add(thread, ft_code(FT_MARK, value_function(label->facts)), 1, 0);
    else if (label)
        log_add(thread, ft_code(FT_MARK, value_function(label->facts)), NULL);
}

static int snapshot(Thread *thread, const char *path) {
    uint64_t since = thread_pause();
    int result = file_copy(path);
    thread_resume(thread, since);
    if (result < 0)
        errno = -result;
    return result < 0 ? -1 : 0;
}

static void name_code(Thread *thread, const char *name, const void *start, size_t size) {
    uint64_t since = thread_pause();
    FtCodeRecord record = {(uintptr_t)start, size, since};
    RECORD(FT_RECORD_CODE, record, name);
    thread_resume(thread, since);
}

static void set_paused(bool paused) {
    if (section_depth() > 0)
        return;
    process_prepare(); /* or FTRACE_PAUSED would be read later, and win */
    sites_pause(paused);
}

int ftrace_request(enum ftrace_request request, const char *text, const void *start, size_t size) {
    if (request == FTRACE_REQUEST_PAUSE || request == FTRACE_REQUEST_RESUME) {
        set_paused(request == FTRACE_REQUEST_PAUSE);
        return 0;
    }
    if (request == FTRACE_REQUEST_CODE && !settings.sample_hz)
        return 0;
    Thread *thread = thread_for_event(CALLER_STACK_POINTER());
    if (!thread)
        return -1;
    text = text ? text : "";
    switch (request) {
    case FTRACE_REQUEST_REGION_BEGIN:
        begin_region(thread, text);
        return 0;
    case FTRACE_REQUEST_REGION_END:
        end_region(thread);
        return 0;
    case FTRACE_REQUEST_MARK:
        mark(thread, text);
        return 0;
    case FTRACE_REQUEST_SNAPSHOT:
        return snapshot(thread, text);
    case FTRACE_REQUEST_CODE:
        name_code(thread, text, start, size);
        return 0;
    default:
        return -1;
    }
}
