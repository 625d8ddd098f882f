/* What forbids attaching, found before anything is changed. */
#ifndef ATTACH_OBSTACLES_H
#define ATTACH_OBSTACLES_H

#include "attach/target.h"

/* Opens the target, and keeps other analyzers from it until this process ends. An error names the
 * remedy. */
bool obstacles_rule_out(Target *target, pid_t pid, bool ignores_seccomp, GError **error);

/* Why the kernel may have refused ptrace. Returns false. */
bool obstacles_explain_refusal(pid_t pid, GError **error);

#endif
