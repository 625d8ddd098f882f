/* What a process's records say for FTRACE_LOCKS. locks/ makes sense of it. */
#ifndef CALLS_LOCK_RECORDS_H
#define CALLS_LOCK_RECORDS_H

#include "symbols/function.h"
#include "trace/records.h"

/* The outermost frame of a site. */
typedef struct {
    uint32_t inner;
    const Module *module; /* NULL outside every module */
    uint64_t offset;
    bool is_short;
    bool is_wrapper;  /* it is short, and has returned with the lock held */
    uint32_t release; /* if it was still running at the release, the site of that; or 0 */
} SiteFrame;

typedef struct {
    const Module *module; /* or NULL */
    uint64_t bias;
} LockArea;

typedef struct {
    bool are_recorded;
    GHashTable *frames, *areas; /* by id; NULL until there is one */
} LockRecords;

/* Ignores records of other kinds. `modules` are the process's, by id. */
void lock_records_add(LockRecords *records, const Record *record, GHashTable *modules);
void lock_records_clear(LockRecords *records);

/* NULL if no record defines it. */
const SiteFrame *lock_records_frame(const LockRecords *records, uint32_t site);
const LockArea *lock_records_area(const LockRecords *records, uint32_t area);

#endif
