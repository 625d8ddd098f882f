#include "attach/attachment.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "attach/borrowing.h"
#include "attach/edits.h"
#include "attach/loading.h"
#include "attach/obstacles.h"
#include "base/error.h"

static FtAttachAnswer ask(const Attachment *attachment, Session *session, FtAttachRequest request,
                          uint64_t a, uint64_t b, uint64_t c) {
    uint64_t answer = session_call(session, attachment->entry, request, a, b, c);
    return answer == UINT64_MAX ? FT_ATTACH_BUSY : (FtAttachAnswer)answer;
}

static bool borrow(Attachment *attachment, Borrowing kind, Errand *errand, void *data,
                   GError **error) {
    return borrow_threads(&attachment->target, attachment->stub, kind, errand, data, error);
}

void attachment_collect_complaints(Attachment *attachment) {
    if (!attachment->shared)
        return;
    const char *all = attachment->shared->complaints;
    size_t length = strnlen(all, sizeof attachment->shared->complaints);
    if (length > attachment->complaints_read)
        g_string_append_len(attachment->warnings, all + attachment->complaints_read,
                            (gssize)(length - attachment->complaints_read));
    attachment->complaints_read = length;
}

/* ---- Ending ---- */

typedef struct {
    Attachment *attachment;
    Editing editing;
    FtAttachAnswer answer;
} Step;

static FtAttachAnswer ask_at(const Attachment *attachment, Session *session,
                             FtAttachRequest request, Whereabouts place) {
    const Tracee *tracee = &session->tracee;
    FtAttachPlace kind = place.is_in_handler         ? FT_PLACE_IN_HANDLER
                         : tracee_is_waiting(tracee) ? FT_PLACE_WAITING
                                                     : FT_PLACE_RUNNING;
    return ask(attachment, session, request, tracee_pc(tracee), tracee_sp(tracee), kind);
}

static bool end_recording(Session *session, Whereabouts place, void *data) {
    Step *step = data;
    session->on_pause = edits_carry_out;
    session->data = &step->editing;
    step->answer = ask_at(step->attachment, session, FT_ATTACH_END, place);
    return step->answer != FT_ATTACH_BUSY;
}

static bool leave(Session *session, Whereabouts place, void *attachment) {
    return ask_at(attachment, session, FT_ATTACH_LEAVE, place) == FT_ATTACH_DONE;
}

static bool release(Session *session, Whereabouts place, void *attachment) {
    return ask_at(attachment, session, FT_ATTACH_RELEASE, place) == FT_ATTACH_DONE;
}

bool attachment_end(Attachment *attachment, GError **error) {
    Step step = {attachment, {.undoes = true}, FT_ATTACH_IDLE};
    if (!borrow(attachment, BORROW_ONE, end_recording, &step, error))
        return false;
    if (step.answer == FT_ATTACH_FAILED)
        return fail(error,
                    "process %d was started with libftrace.so. Use --top --pid %d, or "
                    "--snapshot, on the trace that it writes.",
                    attachment->target.pid, attachment->target.pid);
    if (step.editing.stop == TRACEE_STUCK)
        return fail(error, "a thread of process %d would not stop", attachment->target.pid);
    return step.answer == FT_ATTACH_IDLE ||
           (borrow(attachment, BORROW_EACH, leave, attachment, error) &&
            borrow(attachment, BORROW_ONE, release, attachment, error));
}

/* ---- Beginning ---- */

/* The lease is never unlocked: that would follow pointers which the target can write. */
static int share(Attachment *attachment, char **settings, GError **error) {
    size_t size = sizeof(FtAttachShared);
    for (char **setting = settings; *setting; setting++)
        size += strlen(*setting) + 1;
    int fd = memfd_create("ftrace-attach", MFD_CLOEXEC);
    FtAttachShared *shared = ftruncate(fd, (off_t)size) == 0
                                 ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                                 : MAP_FAILED;
    if (shared == MAP_FAILED) {
        fail(error, "cannot share memory with the process: %s", g_strerror(errno));
        return -1;
    }
    char *end = shared->settings;
    for (char **setting = settings; *setting; setting++)
        end = stpcpy(end, *setting) + 1;
    shared->settings_size = (uint64_t)(end - shared->settings);
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
    G_STATIC_ASSERT(sizeof(pthread_mutex_t) <= sizeof shared->lease);
    pthread_mutex_init((pthread_mutex_t *)shared->lease, &kind);
    pthread_mutex_lock((pthread_mutex_t *)shared->lease);
    attachment->shared = shared;
    return fd;
}

typedef struct {
    Step step;
    Libraries libraries;
    int trace, shared;
    GError *error;
} Start;

static bool begin_recording(Session *session, G_GNUC_UNUSED Whereabouts place, void *data) {
    enum { TRACE, SHARED, COPIES };
    Start *start = data;
    Attachment *attachment = start->step.attachment;
    int descriptors[COPIES + MOST_LIBRARIES] = {start->trace, start->shared};
    size_t count = attachment->entry ? 0 : start->libraries.count;
    memcpy(descriptors + COPIES, start->libraries.copies, count * sizeof(int));
    session_keep_errno(session);
    if (!session_pass(session, descriptors, COPIES + count))
        return !fail(&start->error,
                     "cannot hand the trace to process %d: %s. That takes Linux 5.6, "
                     "a live first thread, Unix sockets and 8 spare descriptors.",
                     attachment->target.pid, g_strerror(errno));
    if (!attachment->entry)
        attachment->entry =
            libraries_load(&start->libraries, session, descriptors + COPIES, &start->error);
    session->on_pause = edits_carry_out;
    session->data = &start->step.editing;
    if (attachment->entry)
        start->step.answer = ask(attachment, session, FT_ATTACH_BEGIN, (uint64_t)descriptors[TRACE],
                                 (uint64_t)descriptors[SHARED], 0);
    return true;
}

static bool join(Session *session, G_GNUC_UNUSED Whereabouts place, void *attachment) {
    const Tracee *tracee = &session->tracee;
    ask(attachment, session, FT_ATTACH_JOIN, tracee_pc(tracee), tracee_sp(tracee),
        tracee_fp(tracee));
    return true;
}

/* The loader may be at work in another thread, or a thread may be in the way of an edit. */
static bool keep_trying(Attachment *attachment, Start *start, GError **error) {
    enum { ATTEMPTS = 50 };
    for (int i = 0; i < ATTEMPTS; i++) {
        start->step = (Step){attachment, .answer = FT_ATTACH_FAILED};
        if (!borrow(attachment, BORROW_LOADER, begin_recording, start, error))
            return false;
        if (start->error) {
            g_propagate_error(error, start->error);
            return false;
        }
        if (start->step.answer == FT_ATTACH_DONE)
            return true;
        if (start->step.editing.stop == TRACEE_STUCK)
            return fail(error,
                        "a thread of process %d would not stop: it may be waiting for a disk. "
                        "Try again later.",
                        attachment->target.pid);
        if (!attachment_end(attachment, error))
            return false;
        if (start->step.answer == FT_ATTACH_NOTHING_TO_TRACE)
            return fail(
                error,
                "no function of process %d could be patched. Name other modules with "
                "--patch=GLOBS, or use --sample. A program that has hooks is traced with --run.",
                attachment->target.pid);
        if (start->step.answer != FT_ATTACH_BUSY || ftruncate(start->trace, 0) != 0)
            break;
    }
    return fail(error, "the shim could not begin to record in process %d. Try again.",
                attachment->target.pid);
}

/* The trace gets its name only once there is something in it. */
static bool record_into(Attachment *attachment, Start *start, const char *path, GError **error) {
    g_autofree char *fresh = g_strconcat(path, ".XXXXXX", NULL);
    g_autofree char *old = g_strconcat(path, ".old", NULL);
    start->trace = g_mkstemp_full(fresh, O_RDWR | O_CLOEXEC, 0600);
    if (start->trace < 0)
        return fail(error, "cannot write %s: %s. Name another file with --trace.", path,
                    g_strerror(errno));
    bool has_begun = keep_trying(attachment, start, error);
    close(start->trace);
    if (!has_begun) {
        unlink(fresh);
        return false;
    }
    rename(path, old);
    return rename(fresh, path) == 0 || fail(error, "cannot write %s: %s", path, g_strerror(errno));
}

bool attachment_begin(Attachment *attachment, const AttachRequest *request, GError **error) {
    Target *target = &attachment->target;
    Start start = {0};
    if (!obstacles_rule_out(target, request->pid, request->ignores_seccomp, error) ||
        !libraries_find(&start.libraries, request->shim, error) ||
        (start.shared = share(attachment, request->settings, error)) < 0)
        return false;
    if (!(attachment->stub = session_place_stub(target)))
        return fail(error,
                    "cannot write to the code of process %d: the system forbids that "
                    "(proc_mem.force_override), or it has no room. Start it with --run --patch.",
                    target->pid);
    /* An earlier analyzer may have died without tidying up. */
    attachment->entry = target_symbol(target, FT_ATTACH_ENTRY_NAME, false);
    if ((attachment->entry && !attachment_end(attachment, error)) ||
        !record_into(attachment, &start, request->trace, error))
        return false;
    if (start.step.editing.functions_left)
        g_string_append_printf(attachment->warnings,
                               "%zu of the functions are not traced, though "
                               "counted as patched: a thread was using their first bytes.\n",
                               start.step.editing.functions_left);
    g_autoptr(GError) problem = NULL;
    if (!borrow(attachment, BORROW_OTHERS, join, attachment, &problem))
        g_string_append_printf(attachment->warnings,
                               "some threads are seen only from their first traced "
                               "call: %s\n",
                               problem->message);
    return true;
}
