#include "values/describe.h"

#include <inttypes.h>

#include "calls/function_match.h"
#include "check/file_facts.h"
#include "ftrace_args.h"
#include "symbols/debug_info.h"
#include "symbols/module_files.h"
#include "symbols/names.h"
#include "symbols/symbol_table.h"
#include "values/request.h"

enum { MOST_NAMED = 3 };

/* The functions that one warning is about. */
typedef struct {
    GString *names;
    guint count;
} Listing;

typedef struct {
    const GPtrArray *requests;
    GString *answer;
    const char *name; /* of the module */
    char *label;      /* by which the shim knows it */
    bool is_runtime, has_hooks;
    bool adds_scopes;      /* in a second pass, for the names that matched nothing as they are */
    DebugInfo *debug_info; /* opened when it is first needed */
    const Binary *with_debug_info;
    const char *path;
    const char *const *directories;
    Elf *code;
    GStringChunk *strings;
    GHashTable *lines; /* other than entries, so that each is said once */
    Listing untyped, inlined;
} Describer;

G_GNUC_PRINTF(3, 4)
static void add_line(Describer *describer, char kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *line = g_strdelimit(g_strdup_vprintf(format, arguments), "\r\n", ' ');
    va_end(arguments);
    if (g_hash_table_add(describer->lines, line))
        g_string_append_printf(describer->answer, "%c%s\n", kind, line);
}

static void list_name(Listing *listing, const char *name) {
    if (listing->count++ < MOST_NAMED)
        g_string_append_printf(listing->names, "%s%s", listing->count > 1 ? ", " : "", name);
    else if (listing->count == MOST_NAMED + 1)
        g_string_append(listing->names, " and others");
}

/* ---- One function ---- */

static void add_value(GString *entry, const char *name, const Object *object) {
    g_autofree char *clean = g_strdelimit(g_strdup(name), ":,()\r\n", '_');
    g_string_append_printf(entry, "%s%s:", entry->str[entry->len - 1] == '(' ? "" : ",", clean);
    object_describe(object, entry);
}

static void add_parameters(GString *entry, const Parameters *parameters) {
    for (guint i = 0, count = 0, position = 0;
         i < parameters->list->len && count < FT_MOST_ARGUMENTS; i++) {
        const Parameter *parameter = &g_array_index(parameters->list, Parameter, i);
        position += !parameter->is_artificial;
        if (parameter->is_artificial && !g_str_equal(parameter->name, "this"))
            continue;
        g_autofree char *numbered = g_strdup_printf("arg%u", position);
        add_value(entry, *parameter->name ? parameter->name : numbered, &parameter->object);
        count++;
    }
}

static void add_choices(Describer *describer, const Request *request, const char *function,
                        const Parameters *parameters, GString *entry) {
    for (char **choice = request->choices; *choice; choice++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *name = choice_name(*choice);
        Object object;
        if (!choice_find(*choice, parameters, &object, &error)) {
            object = (Object){.kind = OBJECT_UNKNOWN};
            add_line(describer, FT_ARGS_WARNING, "--args cannot record %s of %s: %s.", name,
                     ft_args_has_wildcard(request->glob) ? request->glob : function,
                     error->message);
        }
        add_value(entry, name, &object);
    }
}

static bool find_parameters(Describer *describer, const Symbol *symbol, Parameters *parameters) {
    if (!describer->debug_info && describer->with_debug_info)
        describer->debug_info =
            debug_info_open(describer->with_debug_info, describer->path, describer->directories);
    Dwarf_Die function;
    return describer->debug_info &&
           debug_info_function(describer->debug_info, symbol->range.start, symbol->name,
                               &function) &&
           parameters_find(parameters, &function, symbol, describer->code);
}

/* False if it is nothing that the user can have meant. */
static bool describe_function(Describer *describer, const Request *request, const Symbol *symbol,
                              const char *name) {
    g_auto(Parameters) parameters = {0};
    bool has_types = find_parameters(describer, symbol, &parameters);
    if (!has_types && ft_args_has_wildcard(request->glob) &&
        (describer->debug_info || *name == '_'))
        return false; /* start-up code and the like */
    if (!has_types) {
        list_name(&describer->untyped, name);
        return true;
    }
    if (parameters.is_also_inlined && !ft_args_has_wildcard(request->glob))
        list_name(&describer->inlined, name);
    g_autoptr(GString) own = g_string_new(NULL);
    g_string_append_printf(own, "%s+0x%" PRIx64 "(", describer->label, symbol->range.start);
    if (request->choices)
        add_choices(describer, request, name, &parameters, own);
    else
        add_parameters(own, &parameters);
    g_string_append(own, parameters.has_result ? "):" : ")");
    if (parameters.has_result)
        object_describe(&parameters.result, own);
    g_string_append_printf(describer->answer, "%s\n", own->str);
    return true;
}

/* ---- Finding the functions ---- */

/* Where there are hooks, a part that was split off belongs to a call that they have reported. */
static bool is_entry(const Describer *describer, const char *symbol) {
    return !strstr(symbol, ".cold") && !g_str_has_suffix(symbol, "@plt") &&
           !(describer->has_hooks && strstr(symbol, ".part"));
}

static bool matches(const Describer *describer, const Request *request, const char *symbol,
                    Names names) {
    if (describer->adds_scopes) {
        g_autofree char *tail = g_strconcat("::", request->glob, NULL);
        return g_str_has_suffix(names.qualified_name, tail) &&
               !g_str_has_prefix(names.qualified_name, "std::");
    }
    Function function = {.symbol = symbol,
                         .name = names.name,
                         .long_name = names.name,
                         .short_name = names.name,
                         .qualified_name = names.qualified_name};
    g_autofree char *plain = g_strndup(symbol, symbol_plain_length(symbol));
    return !(describer->is_runtime && ft_args_has_wildcard(request->glob)) &&
           (function_matches(&function, request->glob) || text_matches(plain, request->glob));
}

/* An entry that chooses its values comes before one that does not, and then the first. */
static void visit_symbols(const Symbol *symbols, void *data) {
    Describer *describer = data;
    g_autoptr(GArray) matched = g_array_new(false, false, sizeof(guint));
    Request best = {0};
    const Symbol *chosen = NULL;
    const char *name = NULL;
    for (const Symbol *symbol = symbols; symbol && symbol->name; symbol = symbol->next) {
        if (!is_entry(describer, symbol->name))
            continue;
        Names names = names_from_symbol(symbol->name, symbol->unit, false, describer->strings);
        for (guint i = 0; i < describer->requests->len; i++) {
            const Request *request = describer->requests->pdata[i];
            if (!matches(describer, request, symbol->name, names))
                continue;
            g_array_append_val(matched, request->index);
            if (!chosen || (request->choices && !best.choices))
                best = *request, chosen = symbol, name = names.qualified_name;
        }
    }
    bool is_matched = chosen && describe_function(describer, &best, chosen, name);
    for (guint i = 0; is_matched && i < matched->len; i++)
        add_line(describer, FT_ARGS_MATCHED, "%u", g_array_index(matched, guint, i));
    g_string_chunk_clear(describer->strings);
}

static void visit_again_with_scopes(Describer *describer, SymbolMap *symbols) {
    const GPtrArray *all = describer->requests;
    g_autoptr(GPtrArray) unmatched = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        Request *request = all->pdata[i];
        g_autofree char *index = g_strdup_printf("%u", request->index);
        if (!ft_args_has_wildcard(request->glob) && !g_hash_table_contains(describer->lines, index))
            g_ptr_array_add(unmatched, request);
    }
    describer->adds_scopes = true;
    describer->requests = unmatched;
    if (unmatched->len && !describer->is_runtime)
        symbol_map_visit(symbols, visit_symbols, describer);
    describer->requests = all;
}

static void add_warnings(Describer *describer) {
    if (describer->untyped.count)
        add_line(describer, FT_ARGS_WARNING,
                 "--args leaves out %s, for which %s has no types. Build it with -g, or give them, "
                 "as in --args 'serve(id:i32, key:str):i64'.",
                 describer->untyped.names->str, describer->name);
    if (describer->inlined.count)
        add_line(describer, FT_ARGS_WARNING, "The compiler has inlined some calls of %s. Those %s.",
                 describer->inlined.names->str,
                 describer->has_hooks ? "have no values" : "are not recorded");
}

static bool has_any_prefix(const char *name, const char *const *prefixes) {
    while (*prefixes && !g_str_has_prefix(name, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

/* The shim has its own table for the C library, and patches none of the others. */
static bool is_left_out(const char *name) {
    static const char *const names[] = {"libc.so.", "ld-linux", "libftrace", "libZy", NULL};
    return has_any_prefix(name, names);
}

void describe_module(const char *path, const GPtrArray *requests, const char *const *directories,
                     GString *answer) {
    g_autofree char *name = g_path_get_basename(path);
    g_autoptr(FileFacts) facts = is_left_out(name) ? NULL : file_facts_read(path, NULL);
    g_autoptr(Binary) binary =
        facts && facts->machine == EM_X86_64 ? binary_open(path, NULL) : NULL;
    if (!binary)
        return;
    Module module = {path,         name, binary->build_id, binary->file_size, binary->file_mtime_ns,
                     MODULE_BINARY};
    ModuleFiles files;
    module_files_find(&files, &module, directories);
    Describer describer = {
        .requests = requests,
        .answer = answer,
        .name = name,
        .label = *binary->build_id ? g_strndup(binary->build_id, 2 * (size_t)FT_MAX_BUILD_ID)
                                   : g_strcanon(g_strdup(name),
                                                G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-", '?'),
        .is_runtime = ft_args_is_runtime(name),
        .has_hooks = is_instrumented(facts),
        .with_debug_info = module_files_with_debug_info(&files),
        .path = path,
        .directories = directories,
        .code = elf_begin(binary->fd, ELF_C_READ_MMAP, NULL),
        .strings = g_string_chunk_new(1024),
        .lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .untyped.names = g_string_new(NULL),
        .inlined.names = g_string_new(NULL),
    };
    SymbolMap *symbols = symbol_table_read(files.code, module_files_with_symbol_table(&files));
    symbol_map_visit(symbols, visit_symbols, &describer);
    visit_again_with_scopes(&describer, symbols);
    add_warnings(&describer);

    symbol_map_free(symbols);
    g_string_free(describer.untyped.names, true);
    g_string_free(describer.inlined.names, true);
    g_hash_table_unref(describer.lines);
    g_string_chunk_free(describer.strings);
    elf_end(describer.code);
    g_free(describer.label);
    debug_info_close(describer.debug_info);
    module_files_clear(&files);
}
