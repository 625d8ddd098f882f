#include "entry/attach.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/fork_wiped.h"
#include "base/late.h"
#include "base/lock.h"
#include "base/settings.h"
#include "entry/attach_forks.h"
#include "entry/attach_frames.h"
#include "entry/attach_reset.h"
#include "entry/load.h"
#include "entry/lock_bindings.h"
#include "entry/patch_host.h"
#include "life/process.h"
#include "life/thread_pool.h"
#include "life/threads.h"
#include "record/frames.h"
#include "record/patching.h"
#include "record/sink.h"
#include "sampling/sampler.h"
#include "store/descriptor.h"
#include "store/records.h"
#include "store/run.h"

/* The wrappers do not interpose, so the modules' imports are led to them. Not to those that start
 * threads, whose memory a new thread could still need when it is given back. */
static const char *const wrapped[] = {
    "_setjmp",       "__sigsetjmp", "longjmp",     "_longjmp",      "siglongjmp",
    "__longjmp_chk", "getcontext",  "setcontext",  "swapcontext",   "vfork",
    "pthread_exit",  "dlclose",     "close",       "close_range",   "closefrom",
    "_exit",         "sigaction",   "sigaltstack", "_Unwind_SetIP", "__cxa_begin_catch",
    "_Fork",
};

static bool is_used;       /* there is something to release */
static bool keeps_patches; /* a thread may yet run a trampoline */

/* Lets the analyzer write, with every other thread stopped. */
static FtEditsOutcome pause_for_edits(PatchEdits edits) {
    volatile uint64_t outcome = FT_EDITS_UNTOUCHED;
    SYSTEM_CALL(getpid, FT_ATTACH_PAUSE, edits.items, edits.count, &outcome);
    return (FtEditsOutcome)outcome;
}

/* ---- Ending ---- */

/* With the lock held. */
static void end_recording(void) {
    late_end_lease();
    threads_stop_recording();
    lock_bindings_undo();
    if (patcher)
        patcher->live->undo();
}

static Thread *own_recorded_thread(void) {
    Thread *thread = own_thread();
    return thread && thread->tid == SYSTEM_CALL(gettid) ? thread : NULL; /* or its parent's */
}

void attach_notice_end(void) {
    if (fork_wiped.stage == STAGE_OFF && !own_thread())
        return;
    section_begin();
    lock_acquire();
    if (late_lease_has_ended()) {
        end_recording();
        if (own_recorded_thread())
            sampler_halt(own_thread());
        section_activate(NULL);
    }
    lock_release();
    section_end();
}

/* A thread that is stopped in a wait runs in the kernel for a moment. If its sampling timer fired
 * then, the handler would end the wait. */
static void put_off_timer(Thread *thread, uint64_t delay_ns) {
    if (thread->sampler.timer.period_ns && thread->sampler.timer_runs)
        cpu_timer_restart(thread->sampler.timer, delay_ns);
}

static void stop_timer(Thread *thread) {
    put_off_timer(thread, 0);
}

static FtAttachAnswer end(void) {
    if (!is_used)
        return FT_ATTACH_IDLE;
    section_begin();
    lock_acquire();
    if (process_is_recording())
        thread_pool_visit(stop_timer);
    PatchEdits edits = patcher->live->freeze();
    lock_release();
    FtEditsOutcome outcome = pause_for_edits(edits);
    lock_acquire();
    keeps_patches = outcome != FT_EDITS_MADE;
    if (outcome != FT_EDITS_UNTOUCHED)
        patcher->live->note_undone();
    end_recording();
    lock_release();
    section_end();
    return FT_ATTACH_DONE;
}

static void take_back_signal_stack(const Thread *thread) {
    stack_t current = {0};
    SYSTEM_CALL(sigaltstack, NULL, &current);
    if (current.ss_sp && current.ss_sp == thread->signal_stack.lent)
        SYSTEM_CALL(sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

static FtAttachAnswer leave(uintptr_t pc, uintptr_t sp, FtAttachPlace place) {
    Thread *thread = own_thread();
    bool is_in_patches = patching_holds(pc);
    /* A handler may be on the stack that was lent, and its return would set that up again. */
    const SignalStack *stack = thread && thread->signal_stack.lent ? &thread->signal_stack : NULL;
    if (!late_lease_has_ended() ||
        (stack && (place == FT_PLACE_IN_HANDLER || signal_stack_holds(stack, sp))))
        return FT_ATTACH_BUSY;
    section_begin();
    keeps_patches |= is_in_patches || place == FT_PLACE_IN_HANDLER;
    if (thread)
        take_back_signal_stack(thread);
    if (own_recorded_thread())
        sampler_halt(thread);
    task_host.thread = NULL;
    task_host.refused = false;
    section_activate(NULL);
    section_end();
    return FT_ATTACH_DONE;
}

static FtAttachAnswer release(void) {
    section_begin();
    lock_acquire();
    end_recording();
    patcher->live->forget(!keeps_patches);
    system_close(descriptor_within(0, INT32_MAX));
    reset_now();
    lock_release();
    section_end();
    return FT_ATTACH_DONE;
}

/* ---- Beginning ---- */

static bool prepare(void) {
    static LASTING bool is_prepared;
    if (is_prepared)
        return true;
    forks_prepare();
    load_for_attaching();
    if (!patch_host_load())
        return false;
    lock_acquire();
    is_prepared = reset_prepare();
    lock_release();
    return is_prepared;
}

static FtAttachShared *map_shared(int fd) {
    struct statx status;
    return system_fstat(fd, &status) == 0
               ? system_map(fd, 0, status.stx_size, PROT_READ | PROT_WRITE, MAP_SHARED)
               : NULL;
}

static bool begin_recording(int trace, FtAttachShared *shared) {
    text_complaints = TEXT_IN(shared->complaints);
    settings_take_from(shared->settings, shared->settings_size);
    run_adopt(trace);
    process_prepare();
    fork_wiped.stage = STAGE_NEW;
    if (!process_begin())
        return false;
    late_lease = shared->lease;
    return true;
}

typedef struct {
    PatchImport imports[COUNT_OF(wrapped)];
    size_t import_count;
    FtAttachAnswer answer;
} Start;

/* A program's own definition may be only its PLT entry, which would lead back to the wrapper. */
static void find_imports(Start *start) {
    struct dl_find_object own, found;
    void *program = dlopen(NULL, RTLD_LAZY);
    _dl_find_object((void *)find_imports, &own);
    for (size_t i = 0; i < COUNT_OF(wrapped); i++) {
        void *original = dlsym(program, wrapped[i]);
        if (_dl_find_object(original, &found) == 0 && found.dlfo_link_map != program)
            start->imports[start->import_count++] = (PatchImport){
                wrapped[i], (uintptr_t)original, (uintptr_t)dlsym(own.dlfo_link_map, wrapped[i])};
    }
    dlerror();
}

/* Runs under the loader's lock, so no module comes or goes between the plan and the edits. */
static int patch_modules(struct dl_phdr_info *info, size_t size, void *data) {
    (void)info, (void)size;
    Start *start = data;
    lock_acquire();
    PatchEdits edits = patcher->live->plan(start->imports, start->import_count);
    lock_release();
    if (!edits.items)
        start->answer = FT_ATTACH_BUSY;
    else if (!edits.traced_count && !settings.sample_hz && !settings.locks)
        start->answer = FT_ATTACH_NOTHING_TO_TRACE;
    else if (pause_for_edits(edits) != FT_EDITS_UNTOUCHED)
        start->answer = FT_ATTACH_DONE;
    if (start->answer != FT_ATTACH_DONE) {
        lock_acquire();
        end_recording();
        lock_release();
    } else {
        lock_bindings_make();
    }
    return 1;
}

static FtAttachAnswer begin(int trace, int shared_fd) {
    Start start = {.answer = FT_ATTACH_FAILED};
    section_begin();
    if (!is_used && prepare()) {
        find_imports(&start);
        lock_acquire();
        is_used = true;
        FtAttachShared *shared = map_shared(shared_fd);
        bool has_begun = shared && begin_recording(trace, shared);
        lock_release();
        if (has_begun) {
            forks_hold_back();
            dl_iterate_phdr(patch_modules, &start);
            forks_let_go();
        }
    }
    section_end();
    return start.answer;
}

/* So that a thread is seen, and sampled, even if it makes no traced call. */
static FtAttachAnswer join(uintptr_t pc, uintptr_t sp, uintptr_t fp) {
    enum { GRACE_NS = 4000000 };
    Thread *thread = own_thread() ? NULL : thread_for_event(sp);
    if (thread)
        attach_frames_resume(thread, pc + 1, sp, fp); /* `pc` is no return address */
    section_begin();
    if (own_recorded_thread())
        put_off_timer(own_thread(), GRACE_NS);
    section_end();
    return FT_ATTACH_DONE;
}

/* The analyzer cannot unwind from a trampoline, so it has not seen whether the shim is its caller.
 */
static FtAttachAnswer serve(FtAttachRequest request, uintptr_t a, uintptr_t b, uintptr_t c) {
    if (request == FT_ATTACH_JOIN && patching_holds(a))
        return FT_ATTACH_DONE;
    if (request >= FT_ATTACH_END && patching_holds(a) && c == FT_PLACE_RUNNING)
        return FT_ATTACH_BUSY;
    switch (request) {
    case FT_ATTACH_BEGIN:
        return begin((int)a, (int)b);
    case FT_ATTACH_JOIN:
        return join(a, b, c);
    case FT_ATTACH_END:
        return end();
    case FT_ATTACH_LEAVE:
        return leave(a, b, (FtAttachPlace)c);
    case FT_ATTACH_RELEASE:
        return release();
    }
    return FT_ATTACH_FAILED;
}

EXPORTED long FT_ATTACH_ENTRY(long request, uintptr_t a, uintptr_t b, uintptr_t c);

/* A call whose analyzer has died may still be running, unless in the parent of this process. */
long FT_ATTACH_ENTRY(long request, uintptr_t a, uintptr_t b, uintptr_t c) {
    static LASTING long serving_pid;
    if (!late_lease)
        return FT_ATTACH_FAILED;
    long pid = SYSTEM_CALL(getpid);
    if (section_depth() > 0 || __atomic_exchange_n(&serving_pid, pid, __ATOMIC_ACQUIRE) == pid)
        return FT_ATTACH_BUSY;
    FtAttachAnswer answer = serve((FtAttachRequest)request, a, b, c);
    __atomic_store_n(&serving_pid, 0, __ATOMIC_RELEASE);
    return answer;
}
