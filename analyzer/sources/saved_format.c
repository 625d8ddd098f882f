#include "sources/saved_format.h"

#define FIELD(type, member, ...)                                                                   \
    { .key = #member, .offset = offsetof(type, member), __VA_ARGS__ }
#define TEXT(owner, member) FIELD(owner, member, .type = FIELD_TEXT)
#define FLAG(owner, member) FIELD(owner, member, .type = FIELD_BOOL)
#define REAL(owner, member) FIELD(owner, member, .type = FIELD_REAL, .most = SAVED_MOST)
#define RANGE(owner, member, from, to)                                                             \
    FIELD(owner, member, .type = sizeof(((owner *)0)->member) == 4 ? FIELD_INT32 : FIELD_INT64,    \
          .least = (from), .most = (to))
#define ID(owner, member) RANGE(owner, member, 0, UINT32_MAX)
#define AMOUNT(owner, member) RANGE(owner, member, 0, SAVED_MOST)
#define AMOUNT_IF_KNOWN(owner, member) RANGE(owner, member, -1, SAVED_MOST)
#define BITS(owner, member) RANGE(owner, member, INT64_MIN, INT64_MAX)
#define REFERENCE(owner, member, kind, required)                                                   \
    FIELD(owner, member, .type = FIELD_REFERENCE, .least = (required), .target = (kind))

static const SavedField header_fields[] = {ID(SavedRecord, version), {0}};

static const SavedField run_fields[] = {
    TEXT(RunInfo, command),
    RANGE(RunInfo, mode, FT_MODE_TRACE, FT_MODE_RING),
    RANGE(RunInfo, clock, FT_CLOCK_MONOTONIC, FT_CLOCK_CYCLES),
    ID(RunInfo, format_version),
    ID(RunInfo, trace_count),
    AMOUNT(RunInfo, file_bytes),
    BITS(RunInfo, start_realtime_ns),
    AMOUNT(RunInfo, duration_ns),
    REAL(RunInfo, ns_per_tick),
    AMOUNT(RunInfo, events),
    AMOUNT(RunInfo, lost_events),
    FLAG(RunInfo, damaged),
    TEXT(RunInfo, filters),
    REAL(RunInfo, call_cost_ns),
    AMOUNT(RunInfo, measured_ns),
    AMOUNT(RunInfo, overhead_ns),
    AMOUNT(RunInfo, unexplained_ns),
    AMOUNT(RunInfo, unseen_cpu_ns),
    RANGE(RunInfo, time_source, 0, FT_SOURCE_EVERY_CALL),
    AMOUNT(RunInfo, time_period_ns),
    RANGE(RunInfo, sample_source, 0, FT_SOURCE_CPU_TIMER),
    AMOUNT(RunInfo, samples),
    REAL(RunInfo, sample_hz),
    TEXT(RunInfo, patch),
    RANGE(RunInfo, traced_by, TRACED_BY_HOOKS, TRACED_BY_BOTH),
    ID(RunInfo, libcall_modules),
    TEXT(RunInfo, untimed_libcalls),
    TEXT(RunInfo, escaping_libcalls),
    {0},
};

static const SavedField module_fields[] = {
    TEXT(Module, path),
    TEXT(Module, build_id),
    BITS(Module, file_size),
    BITS(Module, file_mtime_ns),
    {0},
};

static const SavedField function_fields[] = {
    RANGE(Function, kind, FUNCTION_TRACED, FUNCTION_UNKNOWN),
    REFERENCE(Function, module, SAVED_MODULE, true),
    BITS(Function, offset),
    BITS(Function, size),
    TEXT(Function, symbol),
    TEXT(Function, unit),
    TEXT(Function, alias_list),
    FLAG(Function, is_old_version),
    FLAG(Function, is_library_call),
    FLAG(Function, calls_are_partial),
    TEXT(Function, file),
    ID(Function, line),
    {0},
};

static const SavedField process_fields[] = {
    ID(ProcessInfo, pid),
    ID(ProcessInfo, parent_pid),
    TEXT(ProcessInfo, host),
    TEXT(ProcessInfo, executable),
    TEXT(ProcessInfo, command),
    FLAG(ProcessInfo, exited),
    {0},
};

static const SavedField thread_fields[] = {
    REFERENCE(ThreadInfo, process, SAVED_PROCESS, true),
    ID(ThreadInfo, tid),
    TEXT(ThreadInfo, name),
    REFERENCE(ThreadInfo, entry, SAVED_FUNCTION, false),
    ID(ThreadInfo, merged),
    RANGE(ThreadInfo, start_ns, -SAVED_MOST, SAVED_MOST),
    RANGE(ThreadInfo, end_ns, -SAVED_MOST, SAVED_MOST),
    AMOUNT(ThreadInfo, calls),
    AMOUNT(ThreadInfo, total_ns),
    AMOUNT_IF_KNOWN(ThreadInfo, cpu_ns),
    AMOUNT_IF_KNOWN(ThreadInfo, blocked_ns),
    AMOUNT(ThreadInfo, waited_ns),
    AMOUNT_IF_KNOWN(ThreadInfo, preempted_ns),
    AMOUNT(ThreadInfo, unexplained_ns),
    {0},
};

static const SavedField node_fields[] = {
    ID(Node, parent),         REFERENCE(Node, function, SAVED_FUNCTION, true),
    AMOUNT(Node, calls),      AMOUNT(Node, self_ns),
    AMOUNT(Node, blocked_ns), AMOUNT(Node, preempted_ns),
    AMOUNT(Node, hooks_ns),   {0},
};

static const SavedField address_fields[] = {
    REFERENCE(AddressCost, module, SAVED_MODULE, true),
    BITS(AddressCost, offset),
    FLAG(AddressCost, call),
    REFERENCE(AddressCost, function, SAVED_FUNCTION, true),
    AMOUNT(AddressCost, samples),
    AMOUNT(AddressCost, ns),
    {0},
};

static const SavedField mark_fields[] = {
    REFERENCE(MarkCount, label, SAVED_FUNCTION, true),
    AMOUNT(MarkCount, count),
    {0},
};

#define OUTCOME(name, member)                                                                      \
    {                                                                                              \
        .key = (name), .offset = offsetof(PatchedModule, outcome.member), .type = FIELD_INT32,     \
        .most = UINT32_MAX                                                                         \
    }

static const SavedField patched_fields[] = {
    TEXT(PatchedModule, path),
    OUTCOME("patched", patched),
    OUTCOME("refusal", refusal),
    OUTCOME("is_named", is_named),
    OUTCOME("excluded", left[FT_LEFT_ALONE_EXCLUDED]),
    OUTCOME("no_unwind_entry", left[FT_LEFT_ALONE_NO_UNWIND_ENTRY]),
    OUTCOME("too_short", left[FT_LEFT_ALONE_TOO_SHORT]),
    OUTCOME("branch_target", left[FT_LEFT_ALONE_BRANCH_TARGET]),
    OUTCOME("unmovable", left[FT_LEFT_ALONE_UNMOVABLE]),
    OUTCOME("undecodable", left[FT_LEFT_ALONE_UNDECODABLE]),
    OUTCOME("breakpoint", left[FT_LEFT_ALONE_BREAKPOINT]),
    OUTCOME("reads_return", left[FT_LEFT_ALONE_READS_RETURN]),
    OUTCOME("convention", left[FT_LEFT_ALONE_CONVENTION]),
    {0},
};

static const SavedField warning_fields[] = {TEXT(SavedRecord, warning), {0}};
static const SavedField no_fields[] = {{0}};

const SavedLayout saved_layouts[SAVED_KINDS] = {
    [SAVED_HEADER] = {"ftrace-profile", header_fields},
    [SAVED_RUN] = {"run", run_fields},
    [SAVED_MODULE] = {"module", module_fields},
    [SAVED_FUNCTION] = {"function", function_fields},
    [SAVED_PROCESS] = {"process", process_fields},
    [SAVED_THREAD] = {"thread", thread_fields},
    [SAVED_NODE] = {"node", node_fields},
    [SAVED_ADDRESS] = {"address", address_fields},
    [SAVED_MARK] = {"mark", mark_fields},
    [SAVED_PATCHED] = {"patched", patched_fields},
    [SAVED_WARNING] = {"warning", warning_fields},
    [SAVED_END] = {"end", no_fields},
};
