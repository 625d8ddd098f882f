/* The saved profile: gzipped JSON Lines, one flat record a line. docs/ci.md specifies it. The
 * tables here describe each record to both the reader and the writer. */
#ifndef SOURCES_SAVED_FORMAT_H
#define SOURCES_SAVED_FORMAT_H

#include "profile/profile.h"

enum { SAVED_VERSION = 1 };

/* The largest time or count: two years in nanoseconds, which leaves room for sums. */
#define SAVED_MOST (INT64_C(1) << 56)

/* A record refers only to records before it. */
typedef enum {
    SAVED_HEADER,
    SAVED_RUN,
    SAVED_MODULE,
    SAVED_FUNCTION,
    SAVED_PROCESS,
    SAVED_THREAD,
    SAVED_NODE,
    SAVED_ADDRESS,
    SAVED_MARK,
    SAVED_PATCHED,
    SAVED_WARNING,
    SAVED_END,
    SAVED_KINDS,
} SavedKind;

typedef enum {
    FIELD_TEXT,
    FIELD_BOOL,
    FIELD_REAL,
    FIELD_INT32,
    FIELD_INT64,
    FIELD_REFERENCE, /* a pointer, saved as a record's number within its kind, from 1; 0 is NULL */
} FieldType;

typedef struct {
    const char *key;
    size_t offset;
    FieldType type;
    int64_t least; /* of a number or a reference */
    int64_t most;
    SavedKind target; /* of a reference */
} SavedField;

typedef struct {
    const char *name;
    const SavedField *fields; /* ends with a NULL key */
} SavedLayout;

/* What a record of each kind fills. */
typedef union {
    uint32_t version;
    RunInfo run;
    Module module;
    Function function;
    ProcessInfo process;
    ThreadInfo thread;
    Node node;
    AddressCost address;
    MarkCount mark;
    PatchedModule patched;
    const char *warning;
} SavedRecord;

extern const SavedLayout saved_layouts[SAVED_KINDS];

#endif
