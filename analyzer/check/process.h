/* Works out where the hook calls of a program and its libraries would end up once it is loaded. */
#ifndef CHECK_PROCESS_H
#define CHECK_PROCESS_H

#include "check/diagnosis.h"
#include "check/setting.h"

#define REMOVE_HOOKS                                                                               \
    "Build without its own " ENTER_HOOK " and __cyg_profile_func_exit, so that ftrace's are used."

/* `file` is a program, or a library, which is taken to be loaded by a program with no faults. */
void check_process(Diagnosis *diagnosis, const FileFacts *file, const Setting *setting);

#endif
