/* The rules of Selection.focus, .hide and .modules, for trees and timelines alike. */
#ifndef CALLS_FRAME_FILTER_H
#define CALLS_FRAME_FILTER_H

#include <glib.h>

#include "calls/selection.h"
#include "symbols/function.h"

typedef enum {
    FRAME_OUTSIDE, /* neither in focus nor below a frame that is: its time is left out */
    FRAME_HIDDEN,  /* its time goes to the nearest caller that is shown, if there is one */
    FRAME_SHOWN,
} FrameFate;

typedef struct FrameFilter FrameFilter;

/* Fails if a pattern matches none of `functions`, which are all that will be asked about. */
FrameFilter *frame_filter_new(const Selection *selection, const GPtrArray *functions,
                              GError **error);
/* A copy for what lies below a frame that is in focus. */
FrameFilter *frame_filter_in_focus(const FrameFilter *filter);
FrameFilter *frame_filter_ref(FrameFilter *filter);
void frame_filter_unref(FrameFilter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FrameFilter, frame_filter_unref)

/* The fate to give as `caller` for a root. */
FrameFate frame_filter_start(const FrameFilter *filter);

FrameFate frame_filter_decide(const FrameFilter *filter, FrameFate caller,
                              const Function *function);

#endif
