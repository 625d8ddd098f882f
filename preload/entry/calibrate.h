/* Measures what the hooks cost on this machine, so that the analyzer can take it out. */
#ifndef PRELOAD_CALIBRATE_H
#define PRELOAD_CALIBRATE_H

/* Takes a few microseconds, and records the result. A long run does it again and again, as the
 * machine's speed changes. Only inside a section. */
void calibrate(void);

/* Records a parent's result in a forked child. Only inside a section. */
void calibration_describe(void);

#endif
