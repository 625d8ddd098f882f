/* The call graph in Graphviz's language, pruned to what can be laid out and read. */
#include "base/units.h"
#include "output/exports/labels.h"
#include "output/exports/picture.h"
#include "output/text.h"
#include "output/views/view.h"
#include "profile/edges.h"

#define DEFAULT_MIN_PERCENT 1.0
enum { NAME_WIDTH = 48, WEAKEST_EDGE = 10 /* the least time of a node, over that of an edge */ };

typedef struct {
    FILE *stream;
    const Profile *profile;
    Labels *labels;
    int64_t whole_ns;
    int64_t least_ns;
    GHashTable *shown; /* Functions */
} Graph;

/* For use between double quotes, where Graphviz reads backslashes and entities. */
static void write_escaped(FILE *stream, const char *safe) {
    for (; *safe; safe++) {
        if (*safe == '"' || *safe == '\\')
            fputc('\\', stream);
        fputc(*safe, stream);
        if (*safe == '&')
            fputs("amp;", stream);
    }
}

static void write_time(const Graph *graph, const char *kind, int64_t ns) {
    fprintf(graph->stream, "\\n%s %s (%s)", kind, format_duration(ns).text,
            format_percent(ns, graph->whole_ns).text);
}

static void write_node(const Graph *graph, const FunctionCost *cost) {
    const Label *label = labels_get(graph->labels, cost->function);
    g_autofree char *name = text_fit(label->text, NAME_WIDTH);
    fprintf(graph->stream, "  f%u [fillcolor=\"#%06x\", label=\"", label->id,
            picture_cost_colour(graph->profile, cost));
    write_escaped(graph->stream, name);
    write_time(graph, "total", cost->total_ns);
    write_time(graph, "self", cost->self_ns);
    fputs("\"];\n", graph->stream);
}

static int by_falling_total(const void *a, const void *b) {
    int64_t first = ((const FunctionCost *)a)->total_ns;
    int64_t second = ((const FunctionCost *)b)->total_ns;
    return (first < second) - (first > second);
}

static void write_nodes(const Graph *graph, size_t limit) {
    g_autoptr(GArray) costs = g_array_copy(graph->profile->functions);
    g_array_sort(costs, by_falling_total);
    for (guint i = 0; i < costs->len && i < limit; i++) {
        const FunctionCost *cost = &g_array_index(costs, FunctionCost, i);
        if (cost->total_ns < graph->least_ns)
            break;
        write_node(graph, cost);
        g_hash_table_add(graph->shown, (void *)cost->function);
    }
}

static void write_edge(const Graph *graph, const Edge *edge) {
    double share = graph->whole_ns ? (double)edge->open_ns / graph->whole_ns : 0;
    fprintf(graph->stream, "  f%u -> f%u [penwidth=%d, label=\" ",
            labels_get(graph->labels, edge->caller)->id,
            labels_get(graph->labels, edge->callee)->id, 1 + (int)(4 * share));
    if (edge->callee->kind == FUNCTION_SAMPLED)
        fputs("sampled", graph->stream);
    else
        fprintf(graph->stream, "%s%s\u00d7", edge->callee->calls_are_partial ? "\u2265" : "",
                format_count(edge->calls).text);
    if (edge->open_ns > 0)
        fprintf(graph->stream, "\\n %s", format_duration(edge->open_ns).text);
    fputs("\"];\n", graph->stream);
}

static void write_edges(const Graph *graph) {
    g_autoptr(GArray) edges = profile_edges(graph->profile);
    g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < edges->len; i++) {
        const Edge *edge = &g_array_index(edges, Edge, i);
        if (!g_hash_table_contains(graph->shown, edge->caller) ||
            !g_hash_table_contains(graph->shown, edge->callee))
            continue;
        bool costliest_way_in =
            edge->total_ns > 0 && g_hash_table_add(reached, (void *)edge->callee);
        if (costliest_way_in || edge->open_ns >= graph->least_ns / WEAKEST_EDGE)
            write_edge(graph, edge);
    }
}

static void write_caption(const Graph *graph, const Report *report) {
    g_autofree char *command = text_safe(graph->profile->run.command);
    g_autofree char *fitted = text_fit(command, 2 * NAME_WIDTH);
    fputs("  label=\"", graph->stream);
    write_escaped(graph->stream, fitted);
    fprintf(graph->stream, ": %s", format_duration(graph->whole_ns).text);
    g_autofree char *idle = view_idle_text(report);
    if (idle) {
        fputs("\\n", graph->stream);
        write_escaped(graph->stream, idle);
    }
    guint shown = g_hash_table_size(graph->shown);
    if (shown < graph->profile->functions->len)
        fprintf(graph->stream, "\\n%u of %u functions; see --min-percent, --limit and --all", shown,
                graph->profile->functions->len);
    const char *legend = view_take_names_legend(&report->output);
    if (legend)
        fprintf(graph->stream, "\\n%s", legend);
    fputs("\";\n", graph->stream);
}

static bool write_dot(Report *report, GError **error G_GNUC_UNUSED) {
    g_autoptr(Labels) labels = labels_new(&report->output, report->profile);
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
    int64_t whole_ns = view_whole_ns(report->profile);
    const Pruning *pruning = &report->output.pruning;
    Graph graph = {
        .stream = report->output.stream,
        .profile = report->profile,
        .labels = labels,
        .whole_ns = whole_ns,
        .least_ns = picture_min_time_ns(&report->output, report->profile,
                                        pruning->limit ? 0 : DEFAULT_MIN_PERCENT),
        .shown = shown,
    };
    fputs("digraph calls {\n"
          "  graph [fontname=\"sans-serif\", labelloc=t];\n"
          "  node [fontname=\"sans-serif\", fontsize=11, shape=box, style=\"filled,rounded\"];\n"
          "  edge [fontname=\"sans-serif\", fontsize=9, color=\"#626973\"];\n",
          graph.stream);
    write_nodes(&graph, pruning->limit ? pruning->limit : SIZE_MAX);
    write_edges(&graph);
    write_caption(&graph, report);
    fputs("}\n", graph.stream);
    return true;
}

const Writer dot_export = {
    .name = "dot",
    .summary = "the call graph, for Graphviz",
    .flags = WRITER_SETS_IDLE_ASIDE,
    .write = write_dot,
};
