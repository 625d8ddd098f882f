/* How the analyzer directs a shim that it has loaded into a running process. It borrows a thread
 * with ptrace, and calls the shim's one entry point there with every signal blocked. Each call
 * leaves the process sound even if the analyzer dies in the middle of it. */
#ifndef FTRACE_ATTACH_H
#define FTRACE_ATTACH_H

#include <stdint.h>

/* long entry(FtAttachRequest, long, long, long). The number is this contract's version. */
#define FT_ATTACH_ENTRY ftrace_attach_1
#define FT_ATTACH_ENTRY_NAME "ftrace_attach_1"

/* A thread that is in this function of the shim's may wait there for good. Neither it nor its
 * caller holds anything of the recording, so they do not count as being inside the shim. */
#define FT_ATTACH_BLOCKING ftrace_call_blocking
#define FT_ATTACH_BLOCKING_NAME "ftrace_call_blocking"

/* In the path that the shim is opened by, this tells its constructors to do nothing. */
#define FT_ATTACH_MARK "/././"

/* In the order of their use. Only the first may allocate or enter the loader. The last three
 * take the thread's program counter, its stack pointer and its FtAttachPlace. */
typedef enum {
    FT_ATTACH_BEGIN,   /* the trace's descriptor, that of an FtAttachShared; pauses for edits */
    FT_ATTACH_JOIN,    /* in each thread: its program counter, stack pointer and frame pointer */
    FT_ATTACH_END,     /* pauses for the edits to be undone, and ends the recording */
    FT_ATTACH_LEAVE,   /* in each thread */
    FT_ATTACH_RELEASE, /* gives back all that the recording took */
} FtAttachRequest;

typedef enum {
    FT_ATTACH_DONE,
    FT_ATTACH_BUSY, /* nothing has happened: ask again */
    FT_ATTACH_IDLE, /* to FT_ATTACH_END: there is nothing to end or to release */
    FT_ATTACH_FAILED,
    FT_ATTACH_NOTHING_TO_TRACE,
} FtAttachAnswer;

typedef enum { FT_PLACE_RUNNING, FT_PLACE_WAITING, FT_PLACE_IN_HANDLER } FtAttachPlace;

/* A pause is the system call getpid(FT_ATTACH_PAUSE, edits, count, &outcome), which the analyzer
 * watches for. `outcome` is a uint64_t that holds an FtEditsOutcome. */
#define FT_ATTACH_PAUSE 0x66747261

typedef enum { FT_EDITS_UNTOUCHED, FT_EDITS_MOSTLY_MADE, FT_EDITS_MADE } FtEditsOutcome;

/* They are made in this order, and undone in the opposite one. */
typedef enum {
    FT_EDIT_ISLAND, /* a jump in padding, which other edits lead to */
    FT_EDIT_HOOK,   /* the entry of a function that the patcher needs, or a way to a gate */
    FT_EDIT_OTHER,  /* a function's entry, a loop's branch or an import */
    FT_EDIT_STAGES,
} FtEditStage;

/* A change to a module's bytes. Each is safe by itself, once those of earlier stages are made. */
typedef struct {
    uint64_t address;
    uint64_t function;  /* whose entry it is, or 0 */
    uint64_t elsewhere; /* where an entry's instructions have moved to; where an island leads */
    uint8_t original[8], patched[8];
    uint8_t size;
    uint8_t stage; /* FtEditStage */
    uint8_t reserved[6];
} FtEdit;

/* Memory that both sides map. */
typedef struct {
    /* A robust mutex that the analyzer holds. The kernel takes its id out of the first word when it
     * dies, and recording then ends. */
    _Alignas(8) uint32_t lease[16];
    char complaints[4096]; /* the lines that would have gone to the program's stderr */
    uint64_t settings_size;
    char settings[]; /* NAME=value, each ending in NUL */
} FtAttachShared;

#endif
