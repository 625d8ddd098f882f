/* libftrace-jvmti.so: tells the shim where the JVM puts compiled methods and stubs. It asks for no
 * event that would keep a method interpreted. A method that moves is unloaded and loaded again. */
#include <jvmti.h>
#include <stdio.h>
#include <stdlib.h>

#include "ftrace.h"
#include "method_label.h"
#include "restart.h"

#define UNUSED __attribute__((unused))

static void JNICALL on_method_loaded(jvmtiEnv *jvmti, jmethodID method, jint size,
                                     const void *start, UNUSED jint map_length,
                                     UNUSED const jvmtiAddrLocationMap *map,
                                     UNUSED const void *compile_info) {
    char *label = method_label(jvmti, method);
    ftrace_code_loaded(start, (size_t)size, label ? label : "[unknown method]");
    free(label);
}

static void JNICALL on_method_unloaded(UNUSED jvmtiEnv *jvmti, UNUSED jmethodID method,
                                       const void *start) {
    ftrace_code_unloaded(start);
}

static void JNICALL on_stub_generated(UNUSED jvmtiEnv *jvmti, const char *name, const void *start,
                                      jint size) {
    if (size > 0)
        ftrace_code_loaded(start, (size_t)size, name);
}

/* Some code is generated before the JVM sends events. */
static void JNICALL on_start(jvmtiEnv *jvmti, UNUSED JNIEnv *jni, UNUSED jthread thread) {
    (*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
    (*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD);
}

static jvmtiError subscribe(jvmtiEnv *jvmti) {
    static const jvmtiEvent events[] = {JVMTI_EVENT_VM_INIT, JVMTI_EVENT_COMPILED_METHOD_LOAD,
                                        JVMTI_EVENT_COMPILED_METHOD_UNLOAD,
                                        JVMTI_EVENT_DYNAMIC_CODE_GENERATED};
    const jvmtiCapabilities capabilities = {.can_generate_compiled_method_load_events = 1};
    const jvmtiEventCallbacks callbacks = {.VMInit = on_start,
                                           .CompiledMethodLoad = on_method_loaded,
                                           .CompiledMethodUnload = on_method_unloaded,
                                           .DynamicCodeGenerated = on_stub_generated};
    jvmtiError error = (*jvmti)->AddCapabilities(jvmti, &capabilities);
    if (!error)
        error = (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    for (size_t i = 0; !error && i < sizeof events / sizeof *events; i++)
        error = (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, events[i], NULL);
    return error;
}

/* Whatever goes wrong here, the program still runs. */
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, UNUSED void *reserved) {
    jvmtiEnv *jvmti = NULL;
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_0) != JNI_OK) {
        fputs("ftrace: this JVM has no JVMTI, so its methods will have no names\n", stderr);
        return JNI_OK;
    }
    if (!shim_is_sampling()) {
        fprintf(stderr,
                "ftrace: this JVM is not sampled, because %s. Start it with "
                "LD_PRELOAD=libftrace.so FTRACE_SAMPLE=" DEFAULT_SAMPLE_HZ "\n",
                restart_under_shim(jvmti));
        return JNI_OK;
    }
    if (options && *options)
        fputs("ftrace: the agent takes no options; set FTRACE_SAMPLE, FTRACE_OUTPUT and the like\n",
              stderr);
    jvmtiError error = subscribe(jvmti);
    if (error)
        fprintf(stderr, "ftrace: the JVM will not name its compiled code (JVMTI error %d)\n",
                error);
    return JNI_OK;
}
