/* The records of a stream, one at a time and bounds-checked. */
#ifndef TRACE_RECORDS_H
#define TRACE_RECORDS_H

#include "ftrace_lock_format.h"
#include "ftrace_record_format.h"
#include "trace/trace.h"

enum { MAX_RECORD_STRINGS = 2 };

/* A record of a known kind. Its strings last until the callback returns. */
typedef struct {
    FtRecordKind kind;
    union {
        FtProcessRecord process;
        FtModuleRecord module;
        FtSymbolRecord symbol;
        FtAddressRecord address;
        FtThreadRecord thread;
        FtCostRecord cost;
        FtEntryCostRecord entry_cost;
        FtEntryRecord entry;
        FtPatchRecord patch;
        FtPatchGlobRecord patch_glob;
        FtImportsRecord imports;
        FtCalleeRecord callee;
        FtDroppedRecord dropped;
        FtSamplingRecord sampling;
        FtThreadSourceRecord thread_source;
        FtTailRecord tail;
        FtCpuRecord cpu;
        FtCodeRecord code;
        FtHoldingRecord holding;
        FtPatternRecord pattern;
        FtLockSiteRecord lock_site;
        FtLockRoleRecord lock_role;
        FtLockAreaRecord lock_area;
        FtValueRecord value;
        FtClockSync exit;
    } as;
    const char *strings[MAX_RECORD_STRINGS]; /* "" where there is none */
    bool has_checksum;
} Record;

typedef void (*RecordFunc)(void *data, const Record *record);

/* Reports the records of `chunk` after its first `skip` bytes of them. Returns what to skip next
 * time, when a live chunk has grown. */
uint32_t records_read(Trace *trace, const Chunk *chunk, uint32_t skip, RecordFunc found,
                      void *data);

#endif
