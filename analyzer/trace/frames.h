/* What an event does to its thread's open frames. Every reader of events asks here. */
#ifndef TRACE_FRAMES_H
#define TRACE_FRAMES_H

#include "trace/trace.h"

typedef enum {
    FRAMES_UNCHANGED,
    FRAME_CALLED,  /* opens a frame, and counts as a call */
    FRAME_RESUMED, /* opens a frame that is no new call */
    FRAME_RETURNED,
    FRAME_LEFT, /* closes a frame that was abandoned or suspended */
} FrameChange;

static inline FrameChange frame_change(uint32_t code) {
    switch (ft_code_kind(code)) {
    case FT_ENTER:
        return code == FT_EXIT ? FRAME_RETURNED : FRAME_CALLED;
    case FT_RESUME:
        return FRAME_RESUMED;
    case FT_LEAVE:
        return FRAME_LEFT;
    default:
        return FRAMES_UNCHANGED;
    }
}

static inline bool opens_frame(FrameChange change) {
    return change == FRAME_CALLED || change == FRAME_RESUMED;
}

static inline bool closes_frame(FrameChange change) {
    return change == FRAME_RETURNED || change == FRAME_LEFT;
}

/* The function id of an event that opens a frame, or of a context slot. Never 0. */
static inline uint32_t frame_id(uint32_t code) {
    return code & FT_OPERAND_MASK ? code & FT_OPERAND_MASK : LOST_FRAMES;
}

/* LOST_FRAMES stands for any number of frames, so no event closes it. */
static inline bool frame_can_close(uint32_t id) {
    return id != LOST_FRAMES;
}

#endif
