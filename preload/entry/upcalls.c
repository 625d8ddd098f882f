#include "record/upcalls.h"

#include "entry/attach.h"
#include "entry/calibrate.h"
#include "life/threads.h"
#include "sampling/sampler.h"

const Upcalls upcalls = {
    .collect_samples = sampler_collect,
    .calibrate = calibrate,
    .thread_if_recording = thread_if_recording,
    .notice_end = attach_notice_end,
};
