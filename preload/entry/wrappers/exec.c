/* exec() ends a process too, and with it all that it has not yet sent to a pipe. */
#include "entry/wrappers/original.h"
#include "life/sending.h"

/* Some of these take any number of arguments. So each wrapper keeps the registers that can hold
 * any, and leaves the rest on the stack for the original, which it tail-calls. */
#if defined(__x86_64__)
#define PARAMETERS long a, long b, long c, long d, long e, long f
#define ARGUMENTS a, b, c, d, e, f
#elif defined(__aarch64__)
#define PARAMETERS long a, long b, long c, long d, long e, long f, long g, long h
#define ARGUMENTS a, b, c, d, e, f, g, h
#else
#define PARAMETERS long a
#define ARGUMENTS a
#endif

#define WRAP_EXEC(name)                                                                            \
    WRAPS(name);                                                                                   \
    WRAPPER int wrap_##name(PARAMETERS) __asm__(#name);                                            \
    int wrap_##name(PARAMETERS) {                                                                  \
        sending_before_exec();                                                                     \
        return ((int (*)(long, ...))(void *)ORIGINAL(name))(ARGUMENTS);                            \
    }

WRAP_EXEC(execl)
WRAP_EXEC(execle)
WRAP_EXEC(execlp)
WRAP_EXEC(execv)
WRAP_EXEC(execve)
WRAP_EXEC(execveat)
WRAP_EXEC(execvp)
WRAP_EXEC(execvpe)
WRAP_EXEC(fexecve)
