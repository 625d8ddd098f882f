#include "calls/process.h"

#include <sys/stat.h>

#define UNKNOWN "[unknown]"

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
    Thread *thread = lookup_id(process->threads, number);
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
    return lookup_id(process->threads, number);
}

guint process_count_named_threads(const Process *process) {
    return g_hash_table_size(process->threads);
}

void process_add_code(Process *process, const FtCodeRecord *record, const char *label) {
    Symbols *symbols = process->catalogue->symbols;
    code_map_add(process->generated_code, record,
                 record->size ? catalogue_add(process->catalogue, symbols_generated(symbols, label))
                              : NULL);
}

void process_note(Process *process, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    catalogue_list(process->catalogue, process->catalogue->notes,
                   catalogue_keep(process->catalogue, note));
}

/* ---- Names ---- */

static const Function *function_outside_modules(const Process *process, uint64_t address) {
    uint32_t code = code_map_find(process->generated_code, address, 0);
    if (code)
        return catalogue_add_named(process->catalogue, FUNCTION_TRACED, MODULE_GENERATED,
                                   code_map_function(process->generated_code, code)->name);
    g_autofree char *name = g_strdup_printf("0x%" G_GINT64_MODIFIER "x", address);
    return catalogue_add_named(process->catalogue, FUNCTION_TRACED, MODULE_UNKNOWN, name);
}

void process_name_functions(Process *process) {
    Symbols *symbols = process->catalogue->symbols;
    for (guint i = 0; i < process->unnamed_functions->len; i++) {
        Location *at = process->unnamed_functions->pdata[i];
        at->function = at->module ? catalogue_add(process->catalogue,
                                                  symbols_function(symbols, at->module, at->offset))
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
            at->function = catalogue_add(process->catalogue,
                                         symbols_function_around(symbols, at->module, at->offset));
    }
    g_ptr_array_set_size(process->unnamed_addresses, 0);
}

const Function *process_function(const Process *process, uint32_t id) {
    const Location *location = lookup_id(process->functions, id);
    return location
               ? location->function
               : catalogue_add_named(process->catalogue, FUNCTION_UNKNOWN, MODULE_UNKNOWN, UNKNOWN);
}

HookCost process_call_cost(const Process *process, uint32_t id) {
    const Location *location = lookup_id(process->functions, id);
    return process->costs[location ? location->entry : FT_ENTRY_HOOKED];
}

const Location *process_location(const Process *process, uint32_t function_id) {
    return lookup_id(process->functions, function_id);
}

const Location *process_address(const Process *process, uint32_t id) {
    return lookup_id(process->addresses, id);
}

const Function *process_unknown_code(const Process *process) {
    return catalogue_add_named(process->catalogue, FUNCTION_SAMPLED, MODULE_UNKNOWN, UNKNOWN);
}

void thread_update_name(Thread *thread) {
    ThreadInfo *info = &thread->info;
    g_autofree char *path = g_strdup_printf("/proc/%u/task/%u/comm", info->process->pid, info->tid);
    g_autofree char *name = NULL;
    if (g_file_get_contents(path, &name, NULL, NULL))
        info->name = catalogue_keep(thread->process->catalogue, g_strchomp(name));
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
