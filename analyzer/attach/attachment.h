/* The steps of include/ftrace_attach.h, from the analyzer's side. They are for a process that does
 * nothing else and ends soon after, since only its end lets go of a thread that is stuck. */
#ifndef ATTACH_ATTACHMENT_H
#define ATTACH_ATTACHMENT_H

#include "attach/request.h"
#include "attach/target.h"
#include "ftrace_attach.h"

typedef struct {
    Target target;
    uint64_t stub, entry;
    FtAttachShared *shared;
    size_t complaints_read;
    GString *warnings; /* lines */
} Attachment;

/* Starts the recording. */
bool attachment_begin(Attachment *attachment, const AttachRequest *request, GError **error);

/* Ends it, and leaves the process as it was. */
bool attachment_end(Attachment *attachment, GError **error);

/* Adds the shim's new complaints to the warnings. */
void attachment_collect_complaints(Attachment *attachment);

#endif
