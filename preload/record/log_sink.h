/* The sink of trace and ring mode. */
#ifndef PRELOAD_LOG_SINK_H
#define PRELOAD_LOG_SINK_H

#include "record/sink.h"

extern const Sink log_sink __attribute__((visibility("hidden")));

#endif
