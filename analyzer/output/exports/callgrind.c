/* Callgrind's text format: self time for each source line, and the calls between functions. */
#include <inttypes.h>

#include "output/exports/labels.h"
#include "output/exports/line_shares.h"
#include "output/exports/numbering.h"
#include "output/text.h"
#include "output/views/view.h"
#include "profile/edges.h"

typedef struct {
    FILE *stream;
    Labels *labels;
    GHashTable *objects;
    GHashTable *files;
    GHashTable *functions;
} Callgrind;

/* Calls the outermost frames. Viewers sum a function's total from the calls to it, which would
 * leave out the times when it is outermost itself. */
static const Function whole_run = {
    .module = &(const Module){.path = "", .name = ""},
    .name = "[all]",
    .long_name = "[all]",
    .short_name = "[all]",
    .unit = "",
    .file = "",
};

/* "key=(7) text" the first time, and "key=(7)" after that. */
static void write_name(FILE *stream, const char *key, GHashTable *numbering, const char *text) {
    unsigned number;
    if (numbering_add(numbering, *text ? text : "???", &number)) {
        g_autofree char *safe = text_safe(*text ? text : "???");
        fprintf(stream, "%s=(%u) %s\n", key, number, safe);
    } else {
        fprintf(stream, "%s=(%u)\n", key, number);
    }
}

static void write_function(const Callgrind *callgrind, const Function *function, bool is_callee) {
    FILE *stream = callgrind->stream;
    write_name(stream, is_callee ? "cob" : "ob", callgrind->objects, function->module->path);
    write_name(stream, is_callee ? "cfl" : "fl", callgrind->files, function->file);
    write_name(stream, is_callee ? "cfn" : "fn", callgrind->functions,
               labels_get(callgrind->labels, function)->text);
}

static void write_self_time(const Callgrind *callgrind, const FunctionCost *cost,
                            LineShares *lines) {
    fputc('\n', callgrind->stream);
    write_function(callgrind, cost->function, false);
    const GArray *shares = line_shares_split(lines, cost->function, cost->self_ns);
    const char *file = cost->function->file;
    for (guint i = 0; i < shares->len; i++) {
        const LineShare *share = &g_array_index(shares, LineShare, i);
        if (!g_str_equal(share->file, file))
            write_name(callgrind->stream, "fi", callgrind->files, share->file);
        file = share->file;
        fprintf(callgrind->stream, "%u %" PRId64 "\n", share->line, share->ns);
    }
}

static void write_call(const Callgrind *callgrind, const Edge *edge) {
    const Function *caller = edge->caller ? edge->caller : &whole_run;
    fputc('\n', callgrind->stream);
    write_function(callgrind, caller, false);
    write_function(callgrind, edge->callee, true);
    /* After "calls=0", callgrind_annotate would take the time for the caller's own. */
    fprintf(callgrind->stream, "calls=%" PRIu64 " %u\n%u %" PRId64 "\n", MAX(edge->calls, 1),
            edge->callee->line, caller->line, edge->total_ns);
}

static bool write_callgrind(Report *report, GError **error G_GNUC_UNUSED) {
    const Profile *profile = report->profile;
    g_autoptr(Labels) labels = labels_new(&report->output, profile);
    g_autoptr(GHashTable) objects = numbering_new();
    g_autoptr(GHashTable) files = numbering_new();
    g_autoptr(GHashTable) functions = numbering_new();
    Callgrind callgrind = {report->output.stream, labels, objects, files, functions};

    g_autofree char *command = text_safe(profile->run.command);
    g_autofree char *partial = profile_describe_partial_calls(profile, G_MAXUINT);
    g_autofree char *safe_partial = partial ? text_safe(partial) : NULL;
    g_autofree char *description =
        partial ? g_strdup_printf("desc: Warning: %s\n", safe_partial) : g_strdup("");
    fprintf(callgrind.stream,
            "# callgrind format\n"
            "version: 1\n"
            "creator: ftrace-analyze\n"
            "cmd: %s\n%s"
            "positions: line\n"
            "event: ns : Time in nanoseconds\n"
            "events: ns\n"
            "summary: %" PRId64 "\n",
            command, description, view_whole_ns(profile));

    g_autoptr(LineShares) lines = line_shares_new(profile, report->symbols);
    for (guint i = 0; i < profile->functions->len; i++)
        write_self_time(&callgrind, &g_array_index(profile->functions, FunctionCost, i), lines);
    g_autoptr(GArray) edges = profile_edges(profile);
    for (guint i = 0; i < edges->len; i++)
        write_call(&callgrind, &g_array_index(edges, Edge, i));
    return true;
}

const Writer callgrind_export = {
    .name = "callgrind",
    .summary = "the call graph and source lines, for KCachegrind",
    .flags = WRITER_NEEDS_LOCATIONS,
    .write = write_callgrind,
};
