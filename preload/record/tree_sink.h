/* The sink of summary mode. */
#ifndef PRELOAD_TREE_SINK_H
#define PRELOAD_TREE_SINK_H

#include "record/sink.h"

extern const Sink tree_sink __attribute__((visibility("hidden")));

#endif
