/* The answer of --check: whether a file would be traced and, if not, why. Plain data. */
#ifndef CHECK_DIAGNOSIS_H
#define CHECK_DIAGNOSIS_H

#include "check/file_facts.h"

typedef enum {
    SEVERITY_PROBLEM, /* keeps calls from being recorded */
    SEVERITY_WARNING, /* makes the trace less useful, or holds only for some users */
    SEVERITY_NOTE,
} Severity;

typedef struct {
    Severity severity;
    const char *cause; /* a stable word for scripts, such as "not-instrumented" */
    const char *file;
    const char *message;
    const char *fix;
} Finding;

typedef struct {
    const char *path;
    FileKind kind;
    bool instrumented;
    bool traced; /* its calls would reach ftrace */
    bool patched;
    bool is_shim;
} CheckedFile;

typedef struct {
    const char *path; /* as found through PATH */
    FileKind kind;
    bool traced;        /* something would be recorded */
    bool needs_preload; /* false if libftrace is linked in */
    const char *patch;  /* the value of FTRACE_PATCH, if anything would be patched; or NULL */
    GArray *files;      /* CheckedFile: the file and its libraries, or an archive's members */
    GArray *findings;   /* Finding, the gravest first */
    GStringChunk *strings;
} Diagnosis;

Diagnosis *diagnosis_new(const FileFacts *file);
void diagnosis_free(Diagnosis *diagnosis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diagnosis, diagnosis_free)

void diagnosis_add_file(Diagnosis *diagnosis, const FileFacts *file, bool traced);

/* Copies the strings of `finding`, but for its `cause`; the message is made from `format`. */
void diagnosis_add(Diagnosis *diagnosis, Finding finding, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

#endif
