/* --export profile: the call tree with its names, as a baseline that needs no other file. */
#include "output/exports/gzip.h"
#include "output/json.h"
#include "output/views/view.h"
#include "sources/saved_format.h"

typedef struct {
    FILE *stream;
    GHashTable *numbers; /* of the records that others refer to, by their address */
    unsigned counts[SAVED_KINDS];
} Saver;

static void write_field(const Saver *saver, Json *json, const SavedField *field,
                        const void *place) {
    switch (field->type) {
    case FIELD_TEXT:
        json_string(json, field->key, *(const char *const *)place);
        break;
    case FIELD_BOOL:
        json_bool(json, field->key, *(const bool *)place);
        break;
    case FIELD_REAL:
        json_real(json, field->key, *(const double *)place);
        break;
    case FIELD_INT32:
        json_integer(json, field->key, *(const uint32_t *)place);
        break;
    case FIELD_INT64:
        json_integer(json, field->key, *(const int64_t *)place);
        break;
    case FIELD_REFERENCE:
        json_integer(json, field->key,
                     GPOINTER_TO_UINT(g_hash_table_lookup(saver->numbers, *(void *const *)place)));
        break;
    }
}

static void write_record(const Saver *saver, SavedKind kind, const void *record) {
    g_autoptr(Json) json = json_new(saver->stream, false);
    json_begin_object(json, NULL);
    json_string(json, "record", saved_layouts[kind].name);
    for (const SavedField *field = saved_layouts[kind].fields; field->key; field++)
        write_field(saver, json, field, (const char *)record + field->offset);
    json_end_object(json);
    fputc('\n', saver->stream);
}

/* Writes a record that others may refer to, unless it has been written. */
static void define(Saver *saver, SavedKind kind, const void *record) {
    if (g_hash_table_contains(saver->numbers, record))
        return;
    g_hash_table_insert(saver->numbers, (void *)record, GUINT_TO_POINTER(++saver->counts[kind]));
    write_record(saver, kind, record);
}

static void define_function(Saver *saver, const Function *function) {
    if (function) {
        define(saver, SAVED_MODULE, function->module);
        define(saver, SAVED_FUNCTION, function);
    }
}

static void write_tree(Saver *saver, const Profile *profile) {
    /* Symbols must learn of the traced functions first, to tell them from the sampled ones. */
    for (guint i = 0; i < profile->functions->len; i++) {
        const Function *function = g_array_index(profile->functions, FunctionCost, i).function;
        if (function->kind == FUNCTION_TRACED)
            define_function(saver, function);
    }
    for (uint32_t i = 1; i < profile->nodes->len; i++) {
        define_function(saver, profile_node(profile, i)->function);
        write_record(saver, SAVED_NODE, profile_node(profile, i));
    }
}

static void write_details(Saver *saver, const Profile *profile) {
    for (guint i = 0; i < profile->processes->len; i++)
        define(saver, SAVED_PROCESS, profile->processes->pdata[i]);
    for (guint i = 0; i < profile->threads->len; i++) {
        const ThreadInfo *thread = profile->threads->pdata[i];
        define(saver, SAVED_PROCESS, thread->process);
        define_function(saver, thread->entry);
        write_record(saver, SAVED_THREAD, thread);
    }
    for (guint i = 0; i < profile->addresses->len; i++) {
        const AddressCost *address = &g_array_index(profile->addresses, AddressCost, i);
        define(saver, SAVED_MODULE, address->module);
        define_function(saver, address->function);
        write_record(saver, SAVED_ADDRESS, address);
    }
    for (guint i = 0; i < profile->marks->len; i++) {
        const MarkCount *mark = &g_array_index(profile->marks, MarkCount, i);
        define_function(saver, mark->label);
        write_record(saver, SAVED_MARK, mark);
    }
    for (guint i = 0; i < profile->patched.modules->len; i++)
        write_record(saver, SAVED_PATCHED, patched_module_at(&profile->patched, i));
    for (guint i = 0; i < profile->warnings->len; i++)
        write_record(saver, SAVED_WARNING, &profile->warnings->pdata[i]);
}

/* Nothing else in the file shows that it is not the whole run, as measured by default. */
static void write_selection(const Saver *saver, const Selection *selection) {
    g_autofree char *filters = view_selection_text(selection);
    g_autofree char *options = g_strconcat(filters, selection->cpu_clock ? " --clock cpu" : "",
                                           selection->raw ? " --raw" : "", NULL);
    if (!*options)
        return;
    g_autofree char *warning = g_strdup_printf(
        "this profile was saved with %s. Compare it only with runs that are selected alike.",
        g_strchug(options));
    write_record(saver, SAVED_WARNING, &warning);
}

static bool write_profile(Report *report, GError **error) {
    (void)error;
    const Profile *profile = report->profile;
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    Saver saver = {.stream = gzip_open(report->output.stream), .numbers = numbers};
    write_record(&saver, SAVED_HEADER, &(SavedRecord){.version = SAVED_VERSION});
    write_record(&saver, SAVED_RUN, &profile->run);
    for (guint i = 0; i < profile->modules->len; i++)
        define(&saver, SAVED_MODULE, profile->modules->pdata[i]);
    write_tree(&saver, profile);
    write_details(&saver, profile);
    write_selection(&saver, report->selection);
    write_record(&saver, SAVED_END, NULL);
    fclose(saver.stream);
    return true;
}

const Writer profile_export = {
    .name = "profile",
    .summary = "a small, self-contained baseline for --diff",
    .flags = WRITER_NEEDS_LOCATIONS | WRITER_BINARY,
    .write = write_profile,
};
