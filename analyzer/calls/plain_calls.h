/* The fast way through a survey's events, nearly all of which are enters and exits of a running
 * thread, in calls that need no visit. Those get a small frame of their own, and a whole one only
 * if they are still open when anything else comes. */
#ifndef CALLS_PLAIN_CALLS_H
#define CALLS_PLAIN_CALLS_H

#include "calls/surveyor_state.h"

/* Takes as many events as it can, with the same result as open_frame() and close_frame(). */
void take_plain_calls(Surveyor *surveyor, Excerpt *excerpt);

#endif
