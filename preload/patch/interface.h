/* The whole contract between the shim (the host) and libftrace-patch.so. Assembly may include it.
 *
 * A patched function starts with a jump to its trampoline. With S for the stack pointer at the
 * function's entry, and R for the return address at S:
 *
 *     trampoline:  mov  %rax, PATCH_SAVED_RAX(%rsp)
 *                  mov  %rdx, PATCH_SAVED_RDX(%rsp)
 *                  lea  function(%rip), %rax
 *                  lea  moved(%rip), %rdx
 *                  jmp  enter_thunk               # %rsp is S
 *     moved:       the function's first instructions, and a jump to the rest
 *
 *     stub for R:  call *PATCH_MOVED-8(%rsp)      # %rsp is S + 8
 *                  push R
 *                  jmp  exit_thunk                # %rsp is S again, and R is back in its slot
 *
 * The enter thunk restores every register but the flags. Then it either jumps to `moved` with %rsp
 * at S, or wraps the call: it stores `moved` at S + PATCH_MOVED, sets %rsp to S + 8 and jumps to
 * R's stub. The exit thunk keeps every register but the flags, and ends in `ret`. Both may use the
 * rest of the 128 bytes below %rsp, and must not count on an aligned stack.
 *
 * A slot that already holds a stub's return address means a tail call, which is not wrapped again,
 * or, at the loop thunk, a loop to the first instruction that could not be led past it. A
 * wrapped call may never reach its exit thunk: a function that reads its return address is given R
 * back.
 *
 * To libgcc, a stub's frame has a CFA of S + 16. So in the frame that made a wrapped call,
 * _Unwind_GetCFA() is 8 above the stack pointer. */
#ifndef PRELOAD_PATCH_INTERFACE_H
#define PRELOAD_PATCH_INTERFACE_H

#define PATCH_LIBRARY "libftrace-patch.so"
#define PATCH_START_SYMBOL "ftrace_patcher_start"
#define PATCH_VERSION 2

/* Relative to S. */
#define PATCH_SAVED_RAX (-8)
#define PATCH_SAVED_RDX (-16)
#define PATCH_MOVED (-24)

#define PATCH_STUB_COUNT 0x100000
#define PATCH_STUB_SIZE 16
#define PATCH_STUB_RETURN 4 /* where in a stub its call returns to */
#define PATCH_STUBS_SIZE (PATCH_STUB_COUNT * PATCH_STUB_SIZE)

/* The index from R to its stub needs no lock. An entry is 8 times a stub's number:
 *
 *     entry = *(uint32_t *)((char *)index + (R & PATCH_INDEX_MASK));
 *     if (*(uintptr_t *)((char *)returns + entry) == R)
 *         stub = stubs + 2 * entry;
 *
 * On a mismatch, try the entries that follow until one is 0; there is no wrapping around. Calls
 * that are near each other share cache lines, and collide only with code 16 MiB away. Stub 0 is
 * never used, and returns[0] is no possible R. */
#define PATCH_INDEX_MASK 0xfffffc

#ifndef __ASSEMBLER__

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>

#include "ftrace_attach.h"
#include "ftrace_record_format.h"

typedef struct {
    const char *path; /* as the loader has it; for the executable, its real path */
    const struct link_map *map;
    uintptr_t begin, end;   /* of all its segments */
    FtPatchRefusal refusal; /* with one, the counts are 0 */
    uint32_t patched;
    uint32_t left[FT_LEFT_ALONE_COUNT];
    bool was_cached;
    bool has_hooks; /* so only the functions that take values were patched */
} PatchReport;

/* Callbacks other than begin() run between begin() and end(). A module that dlopen() brings is
 * patched before it is relocated, when _dl_find_object() does not know it yet. */
typedef struct {
    uint32_t version; /* PATCH_VERSION */

    /* Block signals, keep errno, take the host's lock and switch recording off; and undo that. If
     * begin() gives false, the patcher does nothing and does not call end(). */
    bool (*begin)(void);
    void (*end)(void);

    /* Never asked about the host, the patcher, Zydis, the vDSO or the loader. */
    bool (*wants_module)(const char *path, bool is_executable);
    bool (*wants_function)(const struct link_map *map, uintptr_t function); /* NULL: all */

    /* Asked after wants_module(), whatever that said. The functions that take values are patched
     * even in a module that is not wanted or has hooks, and lead to the values thunks. */
    bool (*wants_values)(const struct link_map *map);
    bool (*takes_values)(uintptr_t function);

    /* Once for each wanted module, before its code runs. */
    void (*report)(const PatchReport *report);

    /* A patched module has been unmapped. Its trampolines are freed, and the stubs of its return
     * addresses will be given to others. */
    void (*module_gone)(uintptr_t begin, uintptr_t end);

    uintptr_t enter_thunk, exit_thunk;
    uintptr_t loop_thunk; /* in place of the enter thunk, where a loop may lead to the trampoline */
    uintptr_t values_thunk, values_loop_thunk;

    /* Library calls: see PatchGates. It is asked about each module that is patched or has hooks,
     * and told of each that it wanted, as in an FtImportsRecord. */
    bool (*wants_imports)(bool has_hooks); /* NULL: none */
    void (*report_imports)(const char *path, FtPatchRefusal refusal, const char *escaping);
    uintptr_t gate_thunk;

    /* For plans. NULL for no cache. Made, with its parents, when first written to. */
    const char *cache_folder;
} PatchHost;

typedef enum {
    PATCH_STUB_FOUND,
    PATCH_STUB_UNKNOWN,         /* from find_stub() only: ask make_stub() */
    PATCH_STUB_NO_UNWIND_ENTRY, /* generated code, whose runtime may read return addresses */
    PATCH_STUB_TABLE_FULL,
    PATCH_STUB_LANDING_PADS, /* an exception could not land in the caller from below a stub */
} PatchStubStatus;

typedef struct {
    uintptr_t address; /* 0 unless found */
    PatchStubStatus status;
} PatchStub;

/* The jump at a function's entry. Writing `original` over it restores the function. */
typedef struct {
    uintptr_t address; /* the function's, or just after its endbr64 */
    uint8_t size;      /* 5, or 2 for a short jump to a long one in padding nearby */
    uint8_t original[5], patched[5];
} PatchSite;

/* A function of another module that a wrapper of the host's is to stand in for. */
typedef struct {
    const char *name;
    uintptr_t original, wrapper;
} PatchImport;

typedef struct {
    const FtEdit *items;
    size_t count, traced_count;
} PatchEdits;

/* For a process whose threads are running, in place of patch_new_modules(). The caller holds what
 * begin() takes. */
typedef struct {
    /* Makes trampolines, and leaves the edits to the caller, who holds the loader's lock until they
     * are made. Later modules are patched as they come. No items while the loader is at work. */
    PatchEdits (*plan)(const PatchImport *imports, size_t count);
    PatchEdits (*freeze)(void); /* all the edits there will be */
    void (*note_undone)(void);  /* by the caller */
    void (*undo)(void);         /* otherwise, as far as is safe beside running threads */
    void (*forget)(bool frees_trampolines); /* after that; stubs stay */
} PatchLive;

/* What a gate's calls reach. */
typedef struct {
    const char *name; /* as the caller has it */
    const struct link_map *map;
    /* 0 if there is nothing to record: it is the caller's own, traced already, or missing. For an
     * indirect function this is its resolver, which has its name. */
    uintptr_t function;
    uintptr_t implementation; /* the code that runs, or 0 if that is not known yet */
    FtTiming timing;
    bool is_certain; /* or ask again at the next call, when the loader has bound it */
} PatchCallee;

/* A module's calls of an import go through a gate. To a thunk that is a trampoline, whose `moved`
 * jumps through the import's slot of the GOT. It leads to the host's gate thunk at first. So what
 * is called never depends on what the patcher takes it for. The caller holds what begin() takes. */
typedef struct {
    PatchCallee (*identify)(uintptr_t moved, bool needs_implementation);
    void (*lead)(uintptr_t moved, uintptr_t thunk); /* from now on; 0 lets calls pass */
    bool (*find_callee)(uintptr_t function, PatchCallee *callee); /* without its `map` */
} PatchGates;

typedef struct {
    /* Patches what has been loaded and forgets what has gone. Call it outside begin() and end(),
     * from a constructor or a module's _init. After the first call the loader tells the patcher
     * itself, and this returns at once, unless a debugger has a breakpoint in the way. */
    void (*patch_new_modules)(void);

    /* The caller of these holds what begin() takes. */
    PatchStub (*make_stub)(uintptr_t return_address);
    bool (*find_site)(uintptr_t function, PatchSite *site);
    bool (*restore)(uintptr_t function); /* its calls reach no thunk; open ones still exit */
    void (*finish_restoring)(void);      /* after a series of those: code is writable until then */
    void (*restore_all)(void);           /* and finishes */
    /* Patches a function of the host's own, for calibration. No thread may be running it. It needs
     * an unwind entry, and five bytes or padding after it. */
    bool (*patch_own_function)(uintptr_t function);

    /* These two take no lock, are safe in a signal handler, call nothing and use general
     * registers only. find_stub() also remembers what make_stub() has refused. */
    PatchStub (*find_stub)(uintptr_t return_address);
    bool (*holds)(uintptr_t pc); /* whether it is in the patcher, or in code that that added */

    uintptr_t stubs;          /* PATCH_STUBS_SIZE bytes */
    const uintptr_t *returns; /* each stub's R */
    const uint32_t *index;

    const PatchLive *live;
    const PatchGates *gates;
} Patcher;

/* The library's one export. Copies `host`, patches nothing yet and calls no callback. NULL if the
 * versions differ. */
typedef const Patcher *PatchStart(const PatchHost *host);

static inline bool patch_is_stub(const Patcher *patcher, uintptr_t address) {
    return address - patcher->stubs < PATCH_STUBS_SIZE;
}

/* R, if `address` is in R's stub; otherwise `address`. */
static inline uintptr_t patch_real_return(const Patcher *patcher, uintptr_t address) {
    return patch_is_stub(patcher, address)
               ? patcher->returns[(address - patcher->stubs) / PATCH_STUB_SIZE]
               : address;
}

#endif
#endif
