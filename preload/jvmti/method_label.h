/* Names a method as the JDK's own perf map does: "int java.util.List.indexOf(java.lang.Object)". */
#ifndef JVMTI_METHOD_LABEL_H
#define JVMTI_METHOD_LABEL_H

#include <jvmti.h>

/* For free(); NULL if the JVM no longer knows the method. */
char *method_label(jvmtiEnv *jvmti, jmethodID method);

#endif
