#include "calls/process.h"

#include <sys/stat.h>

#include "trace/records.h"

#define UNKNOWN "[unknown]"

static void *lookup(GHashTable *table, uint32_t id) {
    return g_hash_table_lookup(table, GUINT_TO_POINTER(id));
}

static void free_thread(void *data) {
    Thread *thread = data;
    g_ptr_array_unref(thread->info.open_frames);
    g_clear_pointer(&thread->info.open_values, g_ptr_array_unref);
    g_clear_pointer(&thread->valued_frames, g_array_unref);
    g_free(thread);
}

static void free_function(void *data) {
    Location *location = data;
    if (location->signature && location->function)
        symbols_set_signature(location->function, NULL);
    g_clear_pointer(&location->signature, signature_free);
    g_free(location);
}

Process *process_new(Trace *trace, Catalogue *catalogue, uint32_t key) {
    Process *process = g_new(Process, 1);
    *process = (Process){
        .info = {.key = key, .host = "", .executable = "", .command = ""},
        .trace = trace,
        .catalogue = catalogue,
        .generated_code = code_map_new(),
        .command = g_string_new(NULL),
        .threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread),
        .modules = g_hash_table_new(NULL, NULL),
        .functions = g_hash_table_new_full(NULL, NULL, NULL, free_function),
        .addresses = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .bytes_read = g_hash_table_new(NULL, NULL),
        .unnamed_functions = g_ptr_array_new(),
        .unnamed_addresses = g_ptr_array_new(),
    };
    for (FtEntry entry = 0; entry < FT_ENTRY_COUNT; entry++)
        process->cost_records[entry] = g_array_new(false, false, sizeof(FtCostRecord));
    return process;
}

void process_free(Process *process) {
    lock_records_clear(&process->locks);
    code_map_free(process->generated_code);
    g_string_free(process->command, true);
    for (FtEntry entry = 0; entry < FT_ENTRY_COUNT; entry++)
        g_array_unref(process->cost_records[entry]);
    g_hash_table_unref(process->threads);
    g_hash_table_unref(process->modules);
    g_hash_table_unref(process->functions);
    g_hash_table_unref(process->addresses);
    g_hash_table_unref(process->bytes_read);
    g_ptr_array_unref(process->unnamed_functions);
    g_ptr_array_unref(process->unnamed_addresses);
    g_free(process);
}

Thread *process_thread(Process *process, uint32_t number) {
    Thread *thread = lookup(process->threads, number);
    if (thread)
        return thread;
    thread = g_new(Thread, 1);
    *thread = (Thread){.process = process, .number = number};
    thread->info = (ThreadInfo){
        .process = &process->info, .name = "", .cpu_ns = -1, .open_frames = g_ptr_array_new()};
    g_hash_table_insert(process->threads, GUINT_TO_POINTER(number), thread);
    return thread;
}

const Thread *process_find_thread(const Process *process, uint32_t number) {
    return lookup(process->threads, number);
}

guint process_count_named_threads(const Process *process) {
    return g_hash_table_size(process->threads);
}

/* ---- Records ---- */

/* Equal texts get equal pointers. */
static const char *keep(const Process *process, const char *text) {
    return g_string_chunk_insert_const(process->catalogue->strings, text);
}

static void add_once(const Process *process, GPtrArray *list, const void *item) {
    if (g_hash_table_add(process->catalogue->listed, (void *)item))
        g_ptr_array_add(list, (void *)item);
}

static const Function *catalogued(const Process *process, const Function *function) {
    g_hash_table_add(process->catalogue->functions, (void *)function);
    return function;
}

static const Function *named(const Process *process, FunctionKind kind, ModuleKind module_kind,
                             const char *name) {
    Symbols *symbols = process->catalogue->symbols;
    const Module *module = symbols_module_without_file(symbols, module_kind);
    return catalogued(process, symbols_named(symbols, kind, module, name));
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
    add_once(process, process->catalogue->filters, keep(process, setting));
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
    add_once(process, process->catalogue->modules, module);
}

static void read_symbol(Process *process, const Record *record) {
    const FtSymbolRecord *fields = &record->as.symbol;
    const Module *module = lookup(process->modules, fields->module);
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
    if (lookup(table, fields->id))
        return;
    Location *location = g_new(Location, 1);
    *location =
        (Location){.module = lookup(process->modules, fields->module), .offset = fields->offset};
    g_hash_table_insert(table, GUINT_TO_POINTER(fields->id), location);
    process->function_counts[FT_ENTRY_HOOKED] += record->kind == FT_RECORD_FUNCTION;
    process->may_have_values |= record->kind == FT_RECORD_LABEL; /* it may be a tag's */
    if (record->kind == FT_RECORD_LABEL)
        location->function = named(process, FUNCTION_LABEL, MODULE_LABELS, record->strings[0]);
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
    Location *location = lookup(process->functions, fields->function);
    if (location && location->module) {
        location->is_dropped = true;
        g_ptr_array_add(process->unnamed_functions, location);
    }
}

static void read_value(Process *process, const Record *record) {
    Location *location = lookup(process->functions, record->as.value.function);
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
    Location *location = lookup(process->functions, fields->function);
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
    Location *location = lookup(process->functions, fields->function);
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

void process_add_code(Process *process, const FtCodeRecord *record, const char *label) {
    Symbols *symbols = process->catalogue->symbols;
    code_map_add(process->generated_code, record,
                 record->size ? catalogued(process, symbols_generated(symbols, label)) : NULL);
}

void process_note(Process *process, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    add_once(process, process->catalogue->notes, keep(process, note));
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
        uint32_t done = GPOINTER_TO_UINT(lookup(process->bytes_read, chunk->header.sequence));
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

/* ---- Names ---- */

static const Function *function_outside_modules(const Process *process, uint64_t address) {
    uint32_t code = code_map_find(process->generated_code, address, 0);
    if (code)
        return named(process, FUNCTION_TRACED, MODULE_GENERATED,
                     code_map_function(process->generated_code, code)->name);
    g_autofree char *name = g_strdup_printf("0x%" G_GINT64_MODIFIER "x", address);
    return named(process, FUNCTION_TRACED, MODULE_UNKNOWN, name);
}

void process_name_functions(Process *process) {
    Symbols *symbols = process->catalogue->symbols;
    for (guint i = 0; i < process->unnamed_functions->len; i++) {
        Location *at = process->unnamed_functions->pdata[i];
        at->function = at->module
                           ? catalogued(process, symbols_function(symbols, at->module, at->offset))
                           : function_outside_modules(process, at->offset);
        if (at->is_dropped)
            symbols_mark_partial(at->function);
        if (at->signature)
            symbols_set_signature(at->function, at->signature);
    }
    g_ptr_array_set_size(process->unnamed_functions, 0);
}

void process_name_addresses(Process *process) {
    Symbols *symbols = process->catalogue->symbols;
    for (guint i = 0; i < process->unnamed_addresses->len; i++) {
        Location *at = process->unnamed_addresses->pdata[i];
        if (at->module)
            at->function =
                catalogued(process, symbols_function_around(symbols, at->module, at->offset));
    }
    g_ptr_array_set_size(process->unnamed_addresses, 0);
}

const Function *process_function(const Process *process, uint32_t id) {
    const Location *location = lookup(process->functions, id);
    return location ? location->function
                    : named(process, FUNCTION_UNKNOWN, MODULE_UNKNOWN, UNKNOWN);
}

HookCost process_call_cost(const Process *process, uint32_t id) {
    const Location *location = lookup(process->functions, id);
    return process->costs[location ? location->entry : FT_ENTRY_HOOKED];
}

const Location *process_location(const Process *process, uint32_t function_id) {
    return lookup(process->functions, function_id);
}

const Location *process_address(const Process *process, uint32_t id) {
    return lookup(process->addresses, id);
}

const Function *process_unknown_code(const Process *process) {
    return named(process, FUNCTION_SAMPLED, MODULE_UNKNOWN, UNKNOWN);
}

void thread_update_name(Thread *thread) {
    ThreadInfo *info = &thread->info;
    g_autofree char *path = g_strdup_printf("/proc/%u/task/%u/comm", info->process->pid, info->tid);
    g_autofree char *name = NULL;
    if (g_file_get_contents(path, &name, NULL, NULL))
        info->name = keep(thread->process, g_strchomp(name));
}

/* A pid may have been reused, but only a writer has the trace mapped. */
bool process_is_running(const Process *process) {
    struct stat status;
    if (process->info.exited || process->replaced ||
        strcmp(process->info.host, g_get_host_name()) != 0 ||
        fstat(process->trace->file->fd, &status) != 0)
        return false;
    g_autofree char *path = g_strdup_printf("/proc/%u/maps", process->info.pid);
    g_autofree char *inode = g_strdup_printf(" %ju ", (uintmax_t)status.st_ino);
    g_autofree char *maps = NULL;
    return g_file_get_contents(path, &maps, NULL, NULL) && strstr(maps, inode);
}
