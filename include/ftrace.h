/* Optional control of ftrace from inside a program. docs/recording.md has examples.
 *
 * There is nothing to link. Each call does nothing unless libftrace is loaded, and all may be made
 * from any thread or signal handler. SPDX-License-Identifier: MIT */
#ifndef FTRACE_H
#define FTRACE_H

#include <stddef.h>
#include <stdint.h>

/* Keeps the compiler from instrumenting a function. Its time goes to its caller. */
#define FTRACE_NO_TRACE __attribute__((no_instrument_function))

#ifdef __cplusplus
extern "C" {
#endif

/* What libftrace defines. Call the functions below instead. */
enum ftrace_request {
    FTRACE_REQUEST_PAUSE = 1,
    FTRACE_REQUEST_RESUME = 2,
    FTRACE_REQUEST_REGION_BEGIN = 3,
    FTRACE_REQUEST_REGION_END = 4,
    FTRACE_REQUEST_MARK = 5,
    FTRACE_REQUEST_SNAPSHOT = 6,
    FTRACE_REQUEST_CODE = 7,
    FTRACE_REQUEST_TAG = 8,
    FTRACE_REQUEST_TAG_NUMBER = 9,
    FTRACE_REQUEST_COUNTER = 10
};
int ftrace_request(enum ftrace_request request, const char *text, const void *start, size_t size)
    __attribute__((weak, visibility("default")));

#define FTRACE_INLINE static __inline__ __attribute__((always_inline, unused)) FTRACE_NO_TRACE

FTRACE_INLINE int ftrace_send(enum ftrace_request request, const char *text, const void *start,
                              size_t size) {
    int (*library)(enum ftrace_request, const char *, const void *, size_t);
    /* Code that is not position-independent would settle a weak symbol at link time, as absent. */
#if defined(__x86_64__) && !defined(__PIC__)
    __asm__(".weak ftrace_request\n\t{movq ftrace_request@GOTPCREL(%%rip), %0|mov %0, "
            "ftrace_request@GOTPCREL[rip]}"
            : "=r"(library));
#else
    library = ftrace_request;
#endif
    return library ? library(request, text, start, size) : -1;
}

/* Leaves out the calls that any thread begins from now until ftrace_resume(). Their time stays with
 * the calls that are already open. FTRACE_PAUSED=1 starts a program this way. */
FTRACE_INLINE void ftrace_pause(void) {
    ftrace_send(FTRACE_REQUEST_PAUSE, NULL, NULL, 0);
}

FTRACE_INLINE void ftrace_resume(void) {
    ftrace_send(FTRACE_REQUEST_RESUME, NULL, NULL, 0);
}

/* A region appears as a call of `name`, which is copied. It ends at ftrace_region_end() in the same
 * function, or when that function returns. Regions nest. */
FTRACE_INLINE void ftrace_region_begin(const char *name) {
    ftrace_send(FTRACE_REQUEST_REGION_BEGIN, name, NULL, 0);
}

FTRACE_INLINE void ftrace_region_end(void) {
    ftrace_send(FTRACE_REQUEST_REGION_END, NULL, NULL, 0);
}

/* An instant on the thread's timeline. */
FTRACE_INLINE void ftrace_mark(const char *name) {
    ftrace_send(FTRACE_REQUEST_MARK, name, NULL, 0);
}

/* Attaches a value to the innermost recorded call or region, where it appears as one more argument.
 * The first 256 bytes of `text` are copied. */
FTRACE_INLINE void ftrace_tag(const char *name, const char *text) {
    ftrace_send(FTRACE_REQUEST_TAG, name, text, 0);
}

FTRACE_INLINE void ftrace_tag_number(const char *name, int64_t number) {
    ftrace_send(FTRACE_REQUEST_TAG_NUMBER, name, &number, sizeof number);
}

/* A point of the process's curve of that name on the timeline. */
FTRACE_INLINE void ftrace_counter(const char *name, int64_t number) {
    ftrace_send(FTRACE_REQUEST_COUNTER, name, &number, sizeof number);
}

/* Copies the trace as it stands to `path`: in ring mode, the latest events of every thread. Returns
 * 0, or -1 if nothing is being recorded or, with errno set, if the copy could not be written. */
FTRACE_INLINE int ftrace_snapshot(const char *path) {
    return ftrace_send(FTRACE_REQUEST_SNAPSHOT, path, NULL, 0);
}

/* For compilers that run inside the program: names generated code for FTRACE_SAMPLE. */
FTRACE_INLINE void ftrace_code_loaded(const void *start, size_t size, const char *name) {
    ftrace_send(FTRACE_REQUEST_CODE, name, start, size);
}

FTRACE_INLINE void ftrace_code_unloaded(const void *start) {
    ftrace_send(FTRACE_REQUEST_CODE, "", start, 0);
}

#ifdef __cplusplus
}

/* A region that lasts to the end of its scope. */
class ftrace_region {
  public:
    FTRACE_NO_TRACE explicit ftrace_region(const char *name) {
        ftrace_region_begin(name);
    }
    FTRACE_NO_TRACE ~ftrace_region() {
        ftrace_region_end();
    }

  private:
    ftrace_region(const ftrace_region &);
    ftrace_region &operator=(const ftrace_region &);
};
#endif

#endif
