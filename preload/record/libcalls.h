/* What the trace says about FTRACE_LIBCALLS. Only inside a section, with the lock held. */
#ifndef PRELOAD_RECORD_LIBCALLS_H
#define PRELOAD_RECORD_LIBCALLS_H

#include "ftrace_record_format.h"
#include "names/modules.h"

/* Keeps what became of a module's imports, for this process's records and those of its children. */
void libcalls_note_module(const char *path, FtPatchRefusal refusal, const char *escaping);

/* Records that for every module so far. */
void libcalls_describe_modules(void);

/* After the definition of a patched function's id. Returns the name that it is called by,
 * if a gate leads to it; otherwise NULL. */
const char *libcalls_describe_function(uint32_t id, uintptr_t function, Location location);

/* Where the code of an indirect function is, if a gate leads to that function; otherwise 0. */
uintptr_t libcalls_chosen_code(uintptr_t function);

#endif
