/* Only a preloaded shim sees the JVM's threads start and gets the hooks of a JNI library. An agent
 * is loaded too late for that, but before any Java code has run: so it starts the JVM again. */
#ifndef JVMTI_RESTART_H
#define JVMTI_RESTART_H

#include <jvmti.h>
#include <stdbool.h>

#define DEFAULT_SAMPLE_HZ "1000"

bool shim_is_sampling(void);

/* Executes this process's command line again, with the shim and a sampling rate. Returns only if it
 * cannot, with the reason. */
const char *restart_under_shim(jvmtiEnv *jvmti);

#endif
