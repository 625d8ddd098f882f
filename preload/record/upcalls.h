/* The only calls that go from a folder to one that comes after it. entry/upcalls.c fills them in.
 */
#ifndef PRELOAD_UPCALLS_H
#define PRELOAD_UPCALLS_H

#include "record/thread.h"

typedef struct {
    /* A sample must reach the trace before an event that it came before: sampler_collect(). */
    void (*collect_samples)(Thread *thread, bool in_tracer);

    /* Timing the recorder means going in by the front door: calibrate(). */
    void (*calibrate)(void);

    /* The timer's signal is a way in of its own: thread_if_recording(). */
    Thread *(*thread_if_recording)(uintptr_t sp);

    /* Any event may be the first after an analyzer that attached has gone: attach_notice_end(). */
    void (*notice_end)(void);
} Upcalls;

extern const Upcalls upcalls __attribute__((visibility("hidden")));

#endif
