#include "record/sink.h"

const Sink *sink;
