#include "symbols/module_files.h"

#include "ftrace_record_format.h"
#include "symbols/debuginfod.h"

const Binary *module_files_with_debug_info(const ModuleFiles *files) {
    if (files->code && files->code->has_debug_info)
        return files->code;
    return files->debug && files->debug->has_debug_info ? files->debug : NULL;
}

const Binary *module_files_with_symbol_table(const ModuleFiles *files) {
    if (files->debug && files->debug->has_symbol_table)
        return files->debug;
    return files->code && files->code->has_symbol_table ? files->code : NULL;
}

static bool is_complete(const ModuleFiles *files) {
    return files->code && module_files_with_debug_info(files);
}

static bool is_same_build(const Module *module, const Binary *binary) {
    /* A trace keeps only the start of a very long build id. */
    if (*module->build_id)
        return strncmp(module->build_id, binary->build_id, 2 * (size_t)FT_MAX_BUILD_ID) == 0;
    return !*binary->build_id && module->file_size == binary->file_size &&
           module->file_mtime_ns == binary->file_mtime_ns;
}

/* Without a build id, only the checksum in the debug link ties a debug file to its binary. */
static bool is_linked_debug_file(const Binary *code, const Binary *binary) {
    return code && code->debug_link && !*code->build_id &&
           binary_crc(binary) == code->debug_link_crc;
}

static void keep_if_useful(ModuleFiles *files, Binary *binary) {
    if (!binary)
        return;
    if (!files->code && binary->has_code) {
        files->code = binary;
    } else if ((binary->has_debug_info && !module_files_with_debug_info(files)) ||
               (binary->has_symbol_table && !module_files_with_symbol_table(files))) {
        binary_close(files->debug);
        files->debug = binary;
    } else {
        binary_close(binary);
    }
}

/* Tries the file whose path is the NULL-terminated parts, joined. */
G_GNUC_NULL_TERMINATED
static void try_file(ModuleFiles *files, const Module *module, const char *first_part, ...) {
    if (is_complete(files))
        return;
    va_list parts;
    va_start(parts, first_part);
    g_autofree char *path = g_build_filename_valist(first_part, &parts);
    va_end(parts);
    g_autoptr(Binary) binary = binary_open(path, NULL);
    if (binary && (is_same_build(module, binary) || is_linked_debug_file(files->code, binary)))
        keep_if_useful(files, g_steal_pointer(&binary));
}

static void try_recorded_path(ModuleFiles *files, const Module *module) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Binary) binary = binary_open(module->path, &error);
    if (!binary)
        files->problem = g_strdup_printf("%s cannot be read (%s)", module->path, error->message);
    else if (is_same_build(module, binary))
        keep_if_useful(files, g_steal_pointer(&binary));
    else if (*module->build_id)
        files->problem = g_strdup_printf(
            "%s was rebuilt after the trace was recorded (build id %.8s, now %.8s)", module->path,
            module->build_id, *binary->build_id ? binary->build_id : "none");
    else if (module->file_size == 0)
        files->problem = g_strdup_printf(
            "%s was replaced while the program ran, and had no build id", module->path);
    else
        files->problem = g_strdup_printf("%s changed after the trace was recorded (it had no build "
                                         "id, and its size or modification time differs)",
                                         module->path);
}

static void try_build_id(ModuleFiles *files, const Module *module, const char *root) {
    if (strlen(module->build_id) <= 2)
        return;
    g_autofree char *binary = g_strdup_printf("%.2s/%s", module->build_id, module->build_id + 2);
    g_autofree char *debug = g_strconcat(binary, ".debug", NULL);
    try_file(files, module, root, ".build-id", binary, NULL);
    try_file(files, module, root, ".build-id", debug, NULL);
}

/* The places where gdb looks. */
static void try_debug_link(ModuleFiles *files, const Module *module, const char *root) {
    if (!files->code || !files->code->debug_link)
        return;
    const char *link = files->code->debug_link;
    g_autofree char *beside = g_path_get_dirname(files->code->path);
    g_autofree char *recorded = g_path_get_dirname(module->path);
    try_file(files, module, beside, link, NULL);
    try_file(files, module, beside, ".debug", link, NULL);
    try_file(files, module, root, recorded, link, NULL);
}

static void try_directory(ModuleFiles *files, const Module *module, const char *directory) {
    try_file(files, module, directory, module->name, NULL);
    try_file(files, module, directory, module->path, NULL);
    try_build_id(files, module, directory);
    try_debug_link(files, module, directory);

    /* Old binaries and debug files are kept under any name. */
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    for (const char *name; listing && !is_complete(files) && (name = g_dir_read_name(listing));)
        try_file(files, module, directory, name, NULL);
}

static void try_servers(ModuleFiles *files, const Module *module) {
    if (!module_files_with_debug_info(files))
        keep_if_useful(files, debuginfod_fetch(FETCH_DEBUG_FILE, module->build_id));
    if (!files->code && !files->debug)
        keep_if_useful(files, debuginfod_fetch(FETCH_BINARY, module->build_id));
}

static void try_mini_debug_info(ModuleFiles *files) {
    if (!files->code || module_files_with_symbol_table(files))
        return;
    g_autoptr(GError) error = NULL;
    Binary *binary = binary_open_mini_debug_info(files->code, &error);
    keep_if_useful(files, binary);
    if (error)
        files->problem = g_strdup_printf("the section .gnu_debugdata of %s cannot be read (%s)",
                                         files->code->path, error->message);
}

void module_files_find(ModuleFiles *files, const Module *module, const char *const *directories) {
    *files = (ModuleFiles){0};
    try_recorded_path(files, module);
    for (size_t i = 0; directories && directories[i]; i++)
        try_directory(files, module, directories[i]);
    try_build_id(files, module, SYSTEM_DEBUG_DIRECTORY);
    try_debug_link(files, module, SYSTEM_DEBUG_DIRECTORY);
    try_servers(files, module);
    if (files->code)
        g_clear_pointer(&files->problem, g_free);
    try_mini_debug_info(files);
}

void module_files_clear(ModuleFiles *files) {
    binary_close(files->code);
    binary_close(files->debug);
    g_free(files->problem);
    *files = (ModuleFiles){0};
}
