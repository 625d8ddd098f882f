/* Adds the tallies of threads to a Profile: compensated, with sampled leaves, and selected. */
#ifndef PROFILE_BUILDER_H
#define PROFILE_BUILDER_H

#include "profile/select.h"
#include "profile/tally.h"

typedef struct {
    Selector selector;
    GHashTable *addresses;    /* the set of AddressCosts so far */
    GHashTable *marks;        /* a label to its MarkCount */
    int64_t room_ns;          /* how much more time the profile's sums can hold */
    double sampled_ns;        /* the weight of all samples */
    uint64_t weighed_samples; /* in summary mode, those in the shim have no weight */
} Builder;

Builder builder_start(Profile *profile, const FrameFilter *filter, const Selection *selection);

/* Also fills in the sums of `thread->info`, and adds a copy of that to the profile. */
void builder_add_thread(Builder *builder, Thread *thread, const Tally *tally);

/* Completes the profile, and frees the builder's own memory. */
void builder_finish(Builder *builder);

/* The costliest root of a tally, or NULL. */
const Function *tally_entry(const Process *process, const Tally *tally);

#endif
