/* pprof's gzipped protobuf: calls and self time for each stack and source line. */
#include "output/exports/gzip.h"
#include "output/exports/line_shares.h"
#include "output/exports/numbering.h"
#include "output/exports/pprof.pb-c.h"
#include "output/exports/protobuf.h"
#include "output/exports/stacks.h"
#include "output/report.h"
#include "output/text.h"

/* Each table's entries are written when they are first needed. */
typedef struct {
    FILE *stream;
    LineShares *lines;
    GHashTable *strings;
    GHashTable *mappings;
    GHashTable *functions;
    GHashTable *locations;
    uint64_t *entry_locations; /* by Label.id; 0 until it is needed */
} Pprof;

static void write_string(const Pprof *pprof, char *safe) {
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_string_table = 1;
    part.string_table = &safe;
    protobuf_append(pprof->stream, &part.base);
}

static int64_t string_index(const Pprof *pprof, const char *text) {
    unsigned index = 0;
    if (*text && numbering_add(pprof->strings, text, &index)) {
        g_autofree char *safe = text_safe(text);
        write_string(pprof, safe);
    }
    return index;
}

static uint64_t mapping_id(const Pprof *pprof, const char *path) {
    unsigned id;
    if (numbering_add(pprof->mappings, path, &id)) {
        Pprof__Mapping mapping = PPROF__MAPPING__INIT;
        mapping.id = id;
        mapping.file = string_index(pprof, path);
        mapping.has_functions = true;
        Pprof__Profile part = PPROF__PROFILE__INIT;
        part.mapping = &mapping;
        protobuf_append(pprof->stream, &part.base);
    }
    return id;
}

/* The file belongs to the function, so code inlined from another file needs a namesake. */
static uint64_t function_id(const Pprof *pprof, const Label *label, const char *file) {
    g_autofree char *key = g_strdup_printf("%u %s", label->id, file);
    unsigned id;
    if (numbering_add(pprof->functions, key, &id)) {
        Pprof__Function function = PPROF__FUNCTION__INIT;
        function.id = id;
        function.name = string_index(pprof, label->text);
        /* pprof would cut the brackets out of a name that equals its symbol. */
        g_autofree char *symbol = text_safe(label->function->symbol);
        if (!g_str_equal(label->text, symbol))
            function.symbol = string_index(pprof, symbol);
        function.file = string_index(pprof, file);
        function.start_line = g_str_equal(file, label->function->file) ? label->function->line : 0;
        Pprof__Profile part = PPROF__PROFILE__INIT;
        part.function = &function;
        protobuf_append(pprof->stream, &part.base);
    }
    return id;
}

static uint64_t location_id(const Pprof *pprof, const Label *label, const char *file,
                            uint32_t line_number) {
    g_autofree char *key = g_strdup_printf("%u %u %s", label->id, line_number, file);
    unsigned id;
    if (numbering_add(pprof->locations, key, &id)) {
        Pprof__Line line = PPROF__LINE__INIT;
        line.function_id = function_id(pprof, label, file);
        line.line = line_number;
        Pprof__Location location = PPROF__LOCATION__INIT;
        location.id = id;
        location.mapping_id = mapping_id(pprof, label->function->module->path);
        location.line = &line;
        Pprof__Profile part = PPROF__PROFILE__INIT;
        part.location = &location;
        protobuf_append(pprof->stream, &part.base);
    }
    return id;
}

static uint64_t entry_location_id(const Pprof *pprof, const Label *label) {
    uint64_t *id = &pprof->entry_locations[label->id];
    if (!*id)
        *id = location_id(pprof, label, label->function->file, label->function->line);
    return *id;
}

static void write_sample(const Pprof *pprof, uint64_t *locations, uint32_t depth, uint64_t calls,
                         int64_t ns) {
    int64_t values[] = {calls, ns};
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    sample.n_location_id = depth;
    sample.location_id = locations;
    sample.n_value = G_N_ELEMENTS(values);
    sample.value = values;
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.sample = &sample;
    protobuf_append(pprof->stream, &part.base);
}

static void write_stack(void *data, const Stack *stack) {
    const Pprof *pprof = data;
    uint64_t *locations = g_new(uint64_t, stack->depth);
    for (uint32_t level = 0; level < stack->depth; level++)
        locations[stack->depth - 1 - level] = entry_location_id(pprof, stack->frames[level]);

    const Label *innermost = stack->frames[stack->depth - 1];
    const GArray *shares = line_shares_split(pprof->lines, innermost->function, stack->self_ns);
    for (guint i = 0; i < shares->len; i++) {
        const LineShare *share = &g_array_index(shares, LineShare, i);
        locations[0] = location_id(pprof, innermost, share->file, share->line);
        write_sample(pprof, locations, stack->depth, i == 0 ? stack->calls : 0, share->ns);
    }
    g_free(locations);
}

static Pprof__ValueType value_type(const Pprof *pprof, const char *type, const char *unit) {
    Pprof__ValueType result = PPROF__VALUE_TYPE__INIT;
    result.type = string_index(pprof, type);
    result.unit = string_index(pprof, unit);
    return result;
}

static void write_header(const Pprof *pprof, const Report *report) {
    const Profile *profile = report->profile;
    write_string(pprof, "");
    /* pprof takes the first mapping for the program, and the last type for the default. */
    if (profile->processes->len > 0)
        mapping_id(pprof, ((const ProcessInfo *)profile->processes->pdata[0])->executable);
    Pprof__ValueType calls = value_type(pprof, "calls", "count");
    Pprof__ValueType time =
        value_type(pprof, report->selection->cpu_clock ? "cpu" : "wall", "nanoseconds");
    Pprof__ValueType *types[] = {&calls, &time};
    g_autoptr(GArray) comments = g_array_new(false, false, sizeof(int64_t));
    g_array_append_vals(comments, &(int64_t){string_index(pprof, profile->run.command)}, 1);
    g_autofree char *partial = profile_describe_partial_calls(profile, G_MAXUINT);
    if (partial)
        g_array_append_vals(comments, &(int64_t){string_index(pprof, partial)}, 1);

    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_sample_type = G_N_ELEMENTS(types);
    part.sample_type = types;
    part.time_ns = profile->run.start_realtime_ns;
    part.duration_ns = profile->run.duration_ns;
    part.n_comment = comments->len;
    part.comment = (int64_t *)comments->data;
    protobuf_append(pprof->stream, &part.base);
}

static bool write_pprof(Report *report, GError **error G_GNUC_UNUSED) {
    g_autoptr(Labels) labels = labels_new(&report->output, report->profile);
    g_autoptr(LineShares) lines = line_shares_new(report->profile, report->symbols);
    g_autoptr(GHashTable) strings = numbering_new();
    g_autoptr(GHashTable) mappings = numbering_new();
    g_autoptr(GHashTable) functions = numbering_new();
    g_autoptr(GHashTable) locations = numbering_new();
    g_autofree uint64_t *entry_locations = g_new0(uint64_t, labels_all(labels)->len);
    Pprof pprof = {
        .stream = gzip_open(report->output.stream),
        .lines = lines,
        .strings = strings,
        .mappings = mappings,
        .functions = functions,
        .locations = locations,
        .entry_locations = entry_locations,
    };
    write_header(&pprof, report);
    stacks_visit(report->profile, labels, write_stack, &pprof);
    fclose(pprof.stream);
    return true;
}

const Writer pprof_export = {
    .name = "pprof",
    .summary = "stacks and source lines, for go tool pprof",
    .flags = WRITER_NEEDS_LOCATIONS | WRITER_BINARY,
    .write = write_pprof,
};
