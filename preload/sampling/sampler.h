/* Sampling, for FTRACE_SAMPLE and for the times of summary mode.
 *
 * A source changes a word that the hooks watch. The first hook to notice collects what is new
 * before it touches the stack, so every sample meets the very frames that were open when it was
 * taken. */
#ifndef PRELOAD_SAMPLER_H
#define PRELOAD_SAMPLER_H

#include "record/thread.h"

/* On the thread itself, and only inside a section. They do nothing if no setting asks
 * for samples. */
void sampler_start(Thread *thread);
void sampler_stop(Thread *thread);

/* The process may be about to end: accounts for any thread's time so far. Only inside a section. */
void sampler_settle(Thread *thread);

/* In a forked child, which inherits neither ring nor timer. */
void sampler_disown(Thread *thread);

/* Records what is new, if anything. With `in_tracer` it fell in a pause of the shim. Anywhere. */
void sampler_collect(Thread *thread, bool in_tracer);

/* Frees what a thread had that died without sampler_stop(). Only inside a section. */
void sampler_release(Thread *thread);

/* Recording is over for good, but the calling thread may have been interrupted in the recorder. */
void sampler_halt(Thread *thread);

#endif
