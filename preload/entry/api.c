/* The library's side of ftrace.h. */
#include <errno.h>

#include "base/settings.h"
#include "entry/load.h"
#include "ftrace.h"
#include "life/sending.h"
#include "life/threads.h"
#include "record/ids.h"
#include "record/pause.h"
#include "record/sink.h"
#include "stack/schedule.h"
#include "stack/site_cache.h"
#include "stack/stack.h"
#include "stack/verdict.h"
#include "store/records.h"
#include "store/snapshot.h"
#include "values/encoding.h"

/* To the hooks, a region is a function that was inlined into the top frame. */
static void begin_region(Thread *thread, const char *name) {
    const Label *label = ids_label(thread, name);
    if (!label)
        return;
    Frame frame = *frames_top(thread);
    frame.region = label;
    frame.traits = (FrameTraits){.bits = FRAME_REGION};
    verdict_resolve(thread, &frame, false);
    stack_push(thread, &frame, FT_ENTER);
}

static void end_region(Thread *thread) {
    if (frames_top(thread)->traits.kind == FRAME_REGION)
        stack_pop(thread, FT_EXIT);
}

static void mark(Thread *thread, const char *name) {
    uint32_t id = site_cache_is_paused() ? 0 : ids_of_label(ids_label(thread, name)).id;
    if (id)
        sink->add_instant(thread, ft_code(FT_MARK, id));
}

static void add_value(Thread *thread, enum ftrace_request request, const char *name,
                      const void *value) {
    static bool has_noted_summary;
    if (sink->times_by_sampling && !has_noted_summary) {
        has_noted_summary = true;
        uint64_t since = pause_begin();
        RECORD_TEXT(FT_RECORD_NOTE,
                    "Summary mode keeps no single call, and so no tags or counters.");
        pause_end(thread, since);
    }
    bool is_wanted = !sink->times_by_sampling && !site_cache_is_paused();
    uint32_t label = is_wanted ? ids_of_label(ids_label(thread, name)).id : 0;
    if (!label)
        return;
    if (request == FTRACE_REQUEST_TAG)
        encoding_add_text(thread, FT_PLACE_TAG, label, value,
                          value ? strnlen(value, FT_LONGEST_TEXT + 1) : 0);
    else if (request == FTRACE_REQUEST_TAG_NUMBER)
        encoding_add_number(thread, FT_PLACE_TAG, label, *(const uint64_t *)value);
    else
        encoding_add_counter(thread, label, *(const uint64_t *)value);
}

static int snapshot(Thread *thread, const char *path) {
    sending_catch_up();
    uint64_t since = pause_begin();
    int result = snapshot_write(path);
    pause_end(thread, since);
    if (result < 0)
        errno = -result;
    return result < 0 ? -1 : 0;
}

static void name_code(Thread *thread, const char *name, const void *start, size_t size) {
    uint64_t since = pause_begin();
    FtCodeRecord record = {(uintptr_t)start, size, since};
    RECORD(FT_RECORD_CODE, record, name);
    pause_end(thread, since);
}

static void set_paused(bool paused) {
    if (section_depth() > 0)
        return;
    load_settings(); /* or FTRACE_PAUSED would be read later, and win */
    schedule_set_paused(paused);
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
    case FTRACE_REQUEST_TAG:
    case FTRACE_REQUEST_TAG_NUMBER:
    case FTRACE_REQUEST_COUNTER:
        add_value(thread, request, text, start);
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
