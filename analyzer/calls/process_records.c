#include "calls/process_records.h"

#include "trace/records.h"

static const char *keep(const Process *process, const char *text) {
    return catalogue_keep(process->catalogue, text);
}

static void read_process(Process *process, const Record *record) {
    const FtProcessRecord *fields = &record->as.process;
    process->info.pid = fields->pid;
    process->info.parent_pid = fields->parent_pid;
    process->uid = fields->uid;
    process->info.host = keep(process, record->strings[0]);
    process->info.executable = keep(process, record->strings[1]);
    process->mode = fields->mode <= FT_MODE_RING ? fields->mode : 0;
    process->start_ticks = fields->start.ticks;
    trace_clock_add(&process->trace->clock, fields->start, record->has_checksum);
}

static void read_argument(Process *process, const char *word) {
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_";
    bool is_plain = *word && word[strspn(word, plain)] == '\0';
    g_autofree char *quoted = is_plain ? g_strdup(word) : g_shell_quote(word);
    g_string_append_printf(process->command, "%s%s", process->command->len ? " " : "", quoted);
}

static void read_filter(Process *process, const Record *record) {
    g_autofree char *setting = g_strconcat(record->strings[0], "=", record->strings[1], NULL);
    catalogue_list(process->catalogue, process->catalogue->filters, keep(process, setting));
}

static void read_module(Process *process, const Record *record) {
    const FtModuleRecord *fields = &record->as.module;
    g_autoptr(GString) build_id = g_string_new(NULL);
    for (uint32_t i = 0; i < MIN(fields->build_id_size, FT_MAX_BUILD_ID); i++)
        g_string_append_printf(build_id, "%02x", fields->build_id[i]);
    Module identity = {.path = record->strings[0],
                       .build_id = build_id->str,
                       .file_size = fields->file_size,
                       .file_mtime_ns = fields->file_mtime_ns};
    const Module *module = symbols_module(process->catalogue->symbols, &identity);
    g_hash_table_insert(process->modules, GUINT_TO_POINTER(fields->id), (void *)module);
    catalogue_list(process->catalogue, process->catalogue->modules, module);
}

static void read_symbol(Process *process, const Record *record) {
    const FtSymbolRecord *fields = &record->as.symbol;
    const Module *module = lookup_id(process->modules, fields->module);
    if (module)
        symbols_add(process->catalogue->symbols, module,
                    &(Symbol){{fields->offset, fields->size},
                              record->strings[0],
                              record->strings[1],
                              .traits = fields->traits % SYMBOL_CHOSEN});
}

static void read_location(Process *process, const Record *record) {
    const FtAddressRecord *fields = &record->as.address;
    bool is_address = record->kind == FT_RECORD_ADDRESS;
    GHashTable *table = is_address ? process->addresses : process->functions;
    if (lookup_id(table, fields->id))
        return;
    Location *location = g_new(Location, 1);
    *location =
        (Location){.module = lookup_id(process->modules, fields->module), .offset = fields->offset};
    g_hash_table_insert(table, GUINT_TO_POINTER(fields->id), location);
    process->function_counts[FT_ENTRY_HOOKED] += record->kind == FT_RECORD_FUNCTION;
    process->may_have_values |= record->kind == FT_RECORD_LABEL; /* it may be a tag's */
    if (record->kind == FT_RECORD_LABEL)
        location->function = catalogue_add_named(process->catalogue, FUNCTION_LABEL, MODULE_LABELS,
                                                 record->strings[0]);
    else
        g_ptr_array_add(is_address ? process->unnamed_addresses : process->unnamed_functions,
                        location);
}

static void read_life(ThreadTimes *times, const FtThreadRecord *fields) {
    if (!fields->ticks)
        return;
    if (fields->phase == FT_THREAD_STARTED || !times->born_ticks) {
        times->earlier_lives_ticks +=
            MAX(times->described_ticks, times->born_ticks) - times->born_ticks;
        times->born_ticks = fields->ticks;
    }
    times->described_ticks = fields->ticks;
}

static void read_thread_source(Process *process, const FtThreadSourceRecord *fields) {
    ThreadTimes *times = &process_thread(process, fields->thread)->times;
    times->has_own_source = fields->source <= FT_SOURCE_EVERY_CALL;
    times->own_source = fields->source;
}

/* CPU time is summed from reading to reading: it starts anew with each thread that shares
 * a tree. */
static void read_thread(Process *process, const Record *record) {
    const FtThreadRecord *fields = &record->as.thread;
    if (fields->phase == FT_THREAD_DROPPED) {
        process->dropped_threads++;
        return;
    }
    Thread *thread = process_thread(process, fields->thread);
    read_life(&thread->times, fields);
    ThreadInfo *info = &thread->info;
    bool is_first = info->merged == 0;
    if (is_first)
        thread->start_ticks = fields->ticks;
    if (is_first || (fields->phase == FT_THREAD_STARTED && fields->tid != info->tid)) {
        info->merged++;
        thread->last_cpu_ns = fields->phase == FT_THREAD_STARTED ? fields->cpu_ns : 0;
    }
    if (fields->cpu_ns > thread->last_cpu_ns) {
        int64_t used_ns = (int64_t)MIN(fields->cpu_ns - thread->last_cpu_ns, (uint64_t)MAX_NS);
        info->cpu_ns = MIN(MAX(info->cpu_ns, 0) + used_ns, MAX_NS);
        thread->last_cpu_ns = fields->cpu_ns;
    }
    info->waited_ns = MAX(info->waited_ns, fields->waited_ms * INT64_C(1000000));
    info->tid = fields->tid;
    if (*record->strings[0])
        info->name = keep(process, record->strings[0]);
    thread->ended = fields->phase == FT_THREAD_ENDED;
    thread->end_ticks = MAX(thread->end_ticks, fields->ticks);
}

static void read_cost(Process *process, uint32_t entry, FtCostRecord cost) {
    if (entry < FT_ENTRY_COUNT)
        g_array_append_val(process->cost_records[entry], cost);
}

/* Naming it once more passes that on to its Function. */
static void read_dropped(Process *process, const FtDroppedRecord *fields) {
    Location *location = lookup_id(process->functions, fields->function);
    if (location && location->module) {
        location->is_dropped = true;
        g_ptr_array_add(process->unnamed_functions, location);
    }
}

static void read_value(Process *process, const Record *record) {
    Location *location = lookup_id(process->functions, record->as.value.function);
    if (!location || !location->module)
        return;
    if (!location->signature) {
        location->signature = signature_new();
        g_ptr_array_add(process->unnamed_functions, location);
    }
    signature_add(location->signature, &record->as.value, keep(process, record->strings[0]),
                  record->strings[1]);
    process->may_have_values = true;
}

static void read_entry(Process *process, const FtEntryRecord *fields) {
    Location *location = lookup_id(process->functions, fields->function);
    if (!location || fields->entry >= FT_ENTRY_COUNT)
        return;
    process->function_counts[location->entry]--;
    location->entry = fields->entry;
    process->function_counts[location->entry]++;
}

static void read_imports(Process *process, const Record *record) {
    const char *path = record->strings[0];
    if (record->as.imports.refusal)
        process_note(process, "The library calls of %s are missing: %s.", path,
                     ft_patch_refusal_text(record->as.imports.refusal));
    else
        libcalls_add_module(process->catalogue->libcalls, path, record->strings[1]);
}

static void read_callee(Process *process, const Record *record) {
    const FtCalleeRecord *fields = &record->as.callee;
    const char *symbol = record->strings[0];
    Location *location = lookup_id(process->functions, fields->function);
    if (!location || !location->module || !*symbol)
        return;
    process->callee_count++;
    symbols_add_called(process->catalogue->symbols, location->module, location->offset, symbol,
                       fields->code_offset);
    if (fields->timing != FT_TIMED)
        libcalls_add_untimed(process->catalogue->libcalls, symbol);
    if (fields->timing == FT_UNTIMED_READS_RETURN)
        process_note(
            process,
            "Library functions that look at their caller, as dlopen does, are counted but not "
            "timed: their time and their callees appear under the caller. --info names them.");
}

static void read_sampling(Process *process, const FtSamplingRecord *fields) {
    if (fields->source > FT_SOURCE_EVERY_CALL)
        return;
    process->has_switches |= fields->purpose == FT_PURPOSE_SWITCHES ||
                             fields->source == FT_SOURCE_PERF ||
                             fields->source == FT_SOURCE_PERF_USER;
    if (fields->purpose == FT_PURPOSE_SUMMARY_TIMES)
        process->time_sampling = *fields;
    else if (fields->purpose == FT_PURPOSE_ADDRESSES)
        process->address_sampling = *fields;
}

static void read_exit(Process *process, const Record *record) {
    process->info.exited = true;
    process->alive_ticks = record->as.exit.ticks;
    trace_clock_add(&process->trace->clock, record->as.exit, record->has_checksum);
}

static void read_record(void *data, const Record *record) {
    Process *process = data;
    switch (record->kind) {
    case FT_RECORD_PROCESS:
        read_process(process, record);
        break;
    case FT_RECORD_ARGUMENT:
        read_argument(process, record->strings[0]);
        break;
    case FT_RECORD_FILTER:
        read_filter(process, record);
        break;
    case FT_RECORD_MODULE:
        read_module(process, record);
        break;
    case FT_RECORD_SYMBOL:
        read_symbol(process, record);
        break;
    case FT_RECORD_FUNCTION:
    case FT_RECORD_LABEL:
    case FT_RECORD_ADDRESS:
        read_location(process, record);
        break;
    case FT_RECORD_THREAD:
        read_thread(process, record);
        break;
    case FT_RECORD_COST:
        read_cost(process, FT_ENTRY_HOOKED, record->as.cost);
        break;
    case FT_RECORD_ENTRY_COST:
        read_cost(process, record->as.entry_cost.entry, record->as.entry_cost.cost);
        break;
    case FT_RECORD_DROPPED:
        read_dropped(process, &record->as.dropped);
        break;
    case FT_RECORD_VALUE:
        read_value(process, record);
        break;
    case FT_RECORD_ENTRY:
        read_entry(process, &record->as.entry);
        break;
    case FT_RECORD_PATCH:
        patched_modules_add(&process->catalogue->patching.modules,
                            &(PatchedModule){keep(process, record->strings[0]), record->as.patch});
        break;
    case FT_RECORD_PATCH_GLOB:
        patching_add_glob(&process->catalogue->patching, keep(process, record->strings[0]),
                          record->as.patch_glob.has_matched);
        break;
    case FT_RECORD_IMPORTS:
        read_imports(process, record);
        break;
    case FT_RECORD_CALLEE:
        read_callee(process, record);
        break;
    case FT_RECORD_SAMPLING:
        read_sampling(process, &record->as.sampling);
        break;
    case FT_RECORD_CODE:
        process_add_code(process, &record->as.code, record->strings[0]);
        break;
    case FT_RECORD_PATTERN:
        pattern_use_add(process->catalogue->patterns, record->strings[0], record->strings[1],
                        record->as.pattern.has_matched);
        break;
    case FT_RECORD_HOLDING:
        process->holds_calls = record->as.holding.is_holding;
        break;
    case FT_RECORD_NOTE:
        process_note(process, "%s", record->strings[0]);
        break;
    case FT_RECORD_DETACHED:
        process->info.detached = true;
        break;
    case FT_RECORD_EXIT:
        read_exit(process, record);
        break;
    case FT_RECORD_THREAD_SOURCE:
        read_thread_source(process, &record->as.thread_source);
        break;
    case FT_RECORD_TAIL:
        process_thread(process, record->as.tail.thread)->times.tail = record->as.tail;
        break;
    case FT_RECORD_CPU:
        process->cpu = record->as.cpu;
        break;
    default:
        lock_records_add(&process->locks, record, process->modules);
        break;
    }
}

void process_read_records(Process *process) {
    for (guint i = 0; process->records && i < process->records->chunks->len; i++) {
        const Chunk *chunk = stream_chunk(process->records, i);
        uint32_t done = GPOINTER_TO_UINT(lookup_id(process->bytes_read, chunk->header.sequence));
        if (done == UINT32_MAX)
            continue;
        done = records_read(process->trace, chunk, done, read_record, process);
        g_hash_table_insert(process->bytes_read, GUINT_TO_POINTER(chunk->header.sequence),
                            GUINT_TO_POINTER(chunk->in_buffer ? done : UINT32_MAX));
    }
    process->info.command = keep(process, process->command->str);
    for (FtEntry entry = 0; entry < FT_ENTRY_COUNT; entry++)
        process->costs[entry] = hook_cost_estimate(process->cost_records[entry]);
}
