#include "sources/saved_profile.h"

#include <json_object.h>
#include <json_tokener.h>
#include <zlib.h>

#include "base/error.h"
#include "sources/saved_format.h"
#include "symbols/binary.h"

enum { LONGEST_LINE = 1 << 24, MOST_LINES = 1 << 24, HEADER_BYTES = 64 };

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(gzFile, gzclose, NULL)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_tokener, json_tokener_free)

typedef struct {
    Profile *profile;
    Symbols *symbols;
    json_tokener *parser; /* refuses what is nested deeper than JSON_TOKENER_DEFAULT_DEPTH */
    GPtrArray *known[SAVED_KINDS]; /* the records that others may refer to */
    int64_t sum_ns;
    bool ended;
} Reader;

/* zlib passes a file that is not compressed through as it is. */
static gzFile open_unpacked(const char *path, GError **error) {
    int descriptor = open_regular_file(path, error);
    return descriptor < 0 ? NULL : gzdopen(descriptor, "rb");
}

bool saved_profile_detect(const char *path) {
    g_auto(gzFile) file = open_unpacked(path, NULL);
    char start[HEADER_BYTES];
    return file && gzgets(file, start, sizeof start) && start[0] == '{' &&
           strstr(start, saved_layouts[SAVED_HEADER].name);
}

/* ---- Fields ---- */

static void *keep(Reader *reader, const void *data, size_t size) {
    void *copy = g_memdup2(data, size);
    g_ptr_array_add(reader->profile->storage, copy);
    return copy;
}

/* json-c reads an integer that is too large as the largest, which `most` rules out. */
static bool read_integer(json_object *value, int64_t least, int64_t most, int64_t *number) {
    if (value && !json_object_is_type(value, json_type_int))
        return false;
    *number = value ? json_object_get_int64(value) : MAX(least, 0);
    return least <= *number && *number <= most;
}

/* A missing field reads as its least natural value. */
static bool read_field(Reader *reader, const SavedField *field, json_object *object, void *place) {
    json_object *value = NULL;
    if (json_object_object_get_ex(object, field->key, &value) && !value)
        return false; /* null */
    json_type type = json_object_get_type(value);
    int64_t number = 0;
    switch (field->type) {
    case FIELD_TEXT: {
        const char *text = type == json_type_string ? json_object_get_string(value) : "";
        *(const char **)place = keep(reader, text, strlen(text) + 1);
        return !value || type == json_type_string;
    }
    case FIELD_BOOL:
        *(bool *)place = json_object_get_boolean(value);
        return !value || type == json_type_boolean;
    case FIELD_REAL: {
        double real = json_object_get_double(value);
        *(double *)place = real;
        return (!value || type == json_type_double || type == json_type_int) && real >= 0 &&
               real <= (double)field->most;
    }
    case FIELD_INT32: {
        bool valid = read_integer(value, field->least, field->most, &number);
        *(uint32_t *)place = (uint32_t)number;
        return valid;
    }
    case FIELD_INT64:
        return read_integer(value, field->least, field->most, place);
    case FIELD_REFERENCE: {
        const GPtrArray *known = reader->known[field->target];
        bool valid = read_integer(value, field->least, known->len, &number);
        *(void **)place = valid && number ? known->pdata[number - 1] : NULL;
        return valid;
    }
    }
    return false;
}

/* ---- Records ---- */

/* The format spells a missing symbol as "module+0xoffset". */
static bool has_symbol(const Function *saved) {
    return !g_str_has_prefix(saved->symbol, saved->module->name) ||
           !g_str_has_prefix(saved->symbol + strlen(saved->module->name), "+0x");
}

/* Goes through the Symbols, so that a build's functions are the same in its traces and profiles. */
static const Function *restore_function(Symbols *symbols, const Function *saved) {
    if (saved->kind == FUNCTION_SAMPLED && saved->module->kind == MODULE_GENERATED)
        return symbols_generated(symbols, saved->symbol);
    if (saved->module->kind != MODULE_BINARY && saved->module->kind != MODULE_VDSO)
        return symbols_named(symbols, saved->kind, saved->module, saved->symbol);
    if (has_symbol(saved))
        symbols_add_saved(symbols, saved);
    const Function *function = saved->kind == FUNCTION_TRACED
                                   ? symbols_function(symbols, saved->module, saved->offset)
                                   : symbols_function_around(symbols, saved->module, saved->offset);
    symbols_set_size(function, saved->size);
    if (saved->calls_are_partial)
        symbols_mark_partial(function);
    if (*saved->file)
        symbols_place_function(symbols, function, saved->file, saved->line);
    return function;
}

static bool add_node(Reader *reader, const Node *saved, GError **error) {
    Profile *profile = reader->profile;
    uint32_t index = profile->nodes->len;
    if (saved->parent >= index)
        return fail(error, "a node comes before its parent");
    if (profile_add_node(profile, saved->parent, saved->function) != index)
        return fail(error, "a node is given twice");
    reader->sum_ns += saved->self_ns + saved->blocked_ns + saved->preempted_ns + saved->hooks_ns;
    if (reader->sum_ns > SAVED_MOST)
        return fail(error, "the times are impossibly long");
    node_add_costs(profile_node(profile, index), saved);
    return true;
}

static bool add_record(Reader *reader, SavedKind kind, SavedRecord *record, GError **error) {
    Profile *profile = reader->profile;
    GPtrArray *known = reader->known[kind];
    switch (kind) {
    case SAVED_HEADER:
        return record->version <= SAVED_VERSION ||
               fail(error, "the profile has version %u, and this ftrace reads up to %d. Upgrade it",
                    record->version, SAVED_VERSION);
    case SAVED_RUN:
        profile->run = record->run;
        break;
    case SAVED_MODULE:
        g_ptr_array_add(known, (void *)symbols_module(reader->symbols, &record->module));
        break;
    case SAVED_FUNCTION:
        g_ptr_array_add(known, (void *)restore_function(reader->symbols, &record->function));
        break;
    case SAVED_PROCESS:
        record->process.key = known->len + 1;
        g_ptr_array_add(known, keep(reader, record, sizeof record->process));
        break;
    case SAVED_THREAD: {
        static GPtrArray no_frames;
        record->thread.key = known->len + 1;
        record->thread.open_frames = &no_frames;
        g_ptr_array_add(known, keep(reader, record, sizeof record->thread));
        break;
    }
    case SAVED_NODE:
        return add_node(reader, &record->node, error);
    case SAVED_ADDRESS:
        g_array_append_val(profile->addresses, record->address);
        break;
    case SAVED_MARK:
        g_array_append_val(profile->marks, record->mark);
        break;
    case SAVED_PATCHED:
        patched_modules_add(&profile->patched, &record->patched);
        break;
    case SAVED_WARNING:
        g_ptr_array_add(profile->warnings, g_strdup(record->warning));
        break;
    default:
        reader->ended = true;
    }
    return true;
}

/* NULL unless the line is one JSON value. */
static json_object *parse(json_tokener *parser, const char *line) {
    json_tokener_reset(parser);
    return json_tokener_parse_ex(parser, line, (int)strlen(line) + 1);
}

static bool read_record(Reader *reader, const char *line, GError **error) {
    g_autoptr(json_object) object = parse(reader->parser, line);
    json_object *tag = json_object_object_get(object, "record");
    if (!json_object_is_type(tag, json_type_string))
        return fail(error, "this is no record of a saved profile. Export the profile again");
    const char *name = json_object_get_string(tag);
    SavedKind kind = 0;
    while (kind < SAVED_KINDS && strcmp(saved_layouts[kind].name, name) != 0)
        kind++;
    if (kind == SAVED_KINDS)
        return true; /* from a later release */

    SavedRecord record;
    memset(&record, 0, sizeof record);
    for (const SavedField *field = saved_layouts[kind].fields; field->key; field++)
        if (!read_field(reader, field, object, (char *)&record + field->offset))
            return fail(error, "the %s has an impossible \"%s\"", name, field->key);
    return add_record(reader, kind, &record, error);
}

static bool read_records(Reader *reader, gzFile file, const char *path, GError **error) {
    g_autofree char *line = g_malloc(LONGEST_LINE);
    for (unsigned number = 1; gzgets(file, line, LONGEST_LINE); number++) {
        if (number > MOST_LINES)
            return fail(error, "%s has more than the %d records that can be read", path,
                        MOST_LINES);
        if (!read_record(reader, line, error)) {
            g_prefix_error(error, "%s, line %u: ", path, number);
            return false;
        }
    }
    int status = Z_OK;
    gzerror(file, &status);
    if (status != Z_OK || !reader->ended)
        return fail(error, "%s is cut short or damaged. Export the profile again", path);
    return true;
}

Profile *saved_profile_load(const char *path, Symbols *symbols, GError **error) {
    g_auto(gzFile) file = open_unpacked(path, error);
    if (!file)
        return NULL;
    g_autoptr(Profile) profile = profile_new();
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    profile->run.mode = FT_MODE_TRACE;
    profile->run.clock = FT_CLOCK_MONOTONIC;
    g_autoptr(json_tokener) parser = json_tokener_new();
    json_tokener_set_flags(parser, JSON_TOKENER_STRICT);
    Reader reader = {.profile = profile,
                     .symbols = symbols,
                     .parser = parser,
                     .known = {[SAVED_MODULE] = profile->modules,
                               [SAVED_FUNCTION] = functions,
                               [SAVED_PROCESS] = profile->processes,
                               [SAVED_THREAD] = profile->threads}};
    if (!read_records(&reader, file, path, error))
        return NULL;
    profile_finish(profile);
    return g_steal_pointer(&profile);
}
