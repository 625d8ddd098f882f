/* What can be read from a program, a library or an object file without running it. */
#ifndef CHECK_FILE_FACTS_H
#define CHECK_FILE_FACTS_H

#include <glib.h>
#include <sys/stat.h>

#include "check/hooks.h"
#include "check/refusal.h"

typedef enum {
    FILE_PROGRAM,
    FILE_STATIC_PROGRAM,
    FILE_LIBRARY,
    FILE_OBJECT,
    FILE_BITCODE, /* clang's link-time object */
    FILE_ARCHIVE,
    FILE_SCRIPT,
} FileKind;

typedef struct {
    char *path; /* "ARCHIVE(MEMBER)" for a member */
    FileKind kind;
    struct stat status;
    unsigned bits;
    unsigned machine; /* EM_X86_64 and so on */
    Hooks hooks;
    FtPatchRefusal refusal;    /* of a program or a library */
    bool lacks_unwind_entries; /* for most of its functions */
    char *interpreter;         /* a program's loader, a script's "#!" line, or NULL */
    bool has_auditors;         /* libraries whose code the loader runs even when it only lists */
    GPtrArray *members;        /* the FileFacts of an archive's objects */
} FileFacts;

FileFacts *file_facts_read(const char *path, GError **error);
void file_facts_free(FileFacts *facts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileFacts, file_facts_free)

bool is_instrumented(const FileFacts *file);

/* Whether the file is the shim or has it linked in. `file` may be NULL. */
bool defines_ftrace(const FileFacts *file);

/* Whether it has hooks that are neither ftrace's nor those that a static link takes from glibc. */
bool defines_own_hooks(const FileFacts *file);

/* Whether it is a kind of file that the patcher takes, and nothing in it speaks against that. */
bool can_be_patched(const FileFacts *file);

/* Whether one process could hold both. */
bool file_facts_same_machine(const FileFacts *a, const FileFacts *b);

/* "32-bit x86", "64-bit ARM". The caller frees the text. */
char *file_facts_describe_machine(const FileFacts *facts);

#endif
