/* FTRACE_LIBCALLS: chooses the way into the recorder for each of the patcher's gates. */
#ifndef PRELOAD_ENTRY_LIBCALLS_H
#define PRELOAD_ENTRY_LIBCALLS_H

#include "entry/patched.h"
#include "ftrace_record_format.h"

/* Where a gate leads until it is told otherwise. It runs libcalls_choose(), and goes on to the
 * thunk that this leaves in the entry's `target`. */
void libcalls_gate_thunk(void);
PatchedWork libcalls_choose;

/* Like the enter thunk, but the call ends at once, and the function gets its true caller. */
void libcalls_count_thunk(void);

/* For __cxa_begin_catch(), whose wrapper would close frames below the call's own: does that first.
 */
void libcalls_catch_thunk(void);
PatchedWork libcalls_begin_catch;

/* For the patcher. */
bool libcalls_are_wanted(bool has_hooks);
void libcalls_report(const char *path, FtPatchRefusal refusal, const char *escaping);

#endif
