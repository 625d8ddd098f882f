/* Applies a Selection to call trees: a thread's own, or a whole Profile. */
#ifndef PROFILE_SELECT_H
#define PROFILE_SELECT_H

#include "calls/frame_filter.h"
#include "profile/profile.h"

/* A copy of `source` under the selection's focus, hide, modules, fold_recursion and cpu_clock; its
 * other fields need a Profiler, and are ignored. The copy borrows from `source`. */
Profile *profile_select(const Profile *source, const Selection *selection, GError **error);

/* Adds frames to a profile, callers first. */
typedef struct {
    Profile *profile;
    const FrameFilter *filter;
    const Selection *selection;
    GHashTable *placed; /* the Functions in the profile so far, when folding recursion */
} Selector;

/* Where a frame went. */
typedef struct {
    uint32_t node; /* takes its self time; PROFILE_ROOT if that is left out */
    FrameFate fate;
} Place;

Selector selector_start(Profile *profile, const FrameFilter *filter, const Selection *selection);
void selector_clear(Selector *selector);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Selector, selector_clear)

/* The place to give as `caller` for a root. */
Place selector_root(const Selector *selector);

/* Adds the function, calls and self times of `frame` below `caller`. */
Place selector_add(Selector *selector, Place caller, const Node *frame);

#endif
