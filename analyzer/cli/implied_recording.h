/* --run and --attach record what the view needs, or it would be refused after the whole run. */
#ifndef CLI_IMPLIED_RECORDING_H
#define CLI_IMPLIED_RECORDING_H

#include "cli/arguments.h"

/* Settings that the user gave stay as they are. */
void implied_recording_for(const Arguments *arguments);

#endif
