/* A static flame graph, root at the top. It has no scripts, so it also shows as an image. */
#include <math.h>

#include "base/units.h"
#include "output/diff/phrases.h"
#include "output/exports/difference.h"
#include "output/exports/exports.h"
#include "output/exports/labels.h"
#include "output/exports/picture.h"
#include "output/text.h"
#include "output/views/view.h"

#define DEFAULT_MIN_PERCENT 0.1
#define LETTER_WIDTH 6.7
enum { WIDTH = 1200, MARGIN = 10, TOP = 54, ROW = 17, PADDING = 3, DEFAULT_DEPTH = 200 };
enum { FEWEST_LETTERS = 4, HEADING_LETTERS = 120, CAPTION_LETTERS = 175 };

typedef struct {
    const Output *output;
    const Profile *profile;
    const PathChange *changes; /* for each node of a differential graph, or NULL */
    const char *heading;
    const char *caption;
} Picture;

typedef struct {
    uint32_t node;
    int64_t start_ns;
} Box;

/* Lists the Boxes level by level. `cut` tells whether any was left out for its depth alone. */
static GArray *lay_out(const Picture *picture, bool *cut) {
    const Profile *profile = picture->profile;
    const Pruning *pruning = &picture->output->pruning;
    uint32_t depth = pruning->depth ? pruning->depth : pruning->all ? UINT32_MAX : DEFAULT_DEPTH;
    int64_t least_ns = MAX(picture_min_time_ns(picture->output, profile, DEFAULT_MIN_PERCENT), 1);

    GArray *boxes = g_array_new(FALSE, FALSE, sizeof(Box));
    Box box = {.node = PROFILE_ROOT};
    g_array_append_val(boxes, box);
    for (guint i = 0; i < boxes->len; i++) {
        box = g_array_index(boxes, Box, i);
        for (box.node = profile_node(profile, box.node)->first_child; box.node;) {
            const Node *child = profile_node(profile, box.node);
            if (child->total_ns < least_ns)
                break;
            if (child->depth > depth) {
                *cut = true;
                break;
            }
            g_array_append_val(boxes, box);
            box = (Box){child->next_sibling, box.start_ns + child->total_ns};
        }
    }
    return boxes;
}

static void write_text(FILE *stream, const char *text, unsigned letters) {
    g_autofree char *safe = text_safe(text);
    g_autofree char *fitted = text_fit(safe, letters);
    g_autofree char *escaped = g_markup_escape_text(fitted, -1);
    fputs(escaped, stream);
}

/* Where room is short, a name loses first its scope and then its parameters. */
static void write_name(FILE *stream, const char *name, const char *unscoped, unsigned letters) {
    const char *shorter = text_width(name) <= letters ? name : unscoped;
    g_autofree char *bare = g_strndup(shorter, 1 + strcspn(shorter + 1, "<("));
    write_text(stream, text_width(shorter) <= letters ? shorter : bare, letters);
}

static void write_tooltip(const Picture *picture, uint32_t index, const char *name) {
    FILE *stream = picture->output->stream;
    const Node *node = profile_node(picture->profile, index);
    int64_t whole_ns = view_whole_ns(picture->profile);
    fputs("<title>", stream);
    write_text(stream, name, UINT_MAX);
    fprintf(stream, ": %s (%s), self %s", format_duration(node->total_ns).text,
            format_percent(node->total_ns, whole_ns).text, format_duration(node->self_ns).text);
    if (picture->changes && node->function) {
        int64_t ns = picture->changes[index].ns;
        fprintf(stream, " (%c%s)", ns < 0 ? '-' : '+', format_duration(llabs(ns)).text);
    }
    if (node->calls > 0)
        fprintf(stream, ", %s%s call%s",
                node->function && node->function->calls_are_partial ? "at least " : "",
                format_count(node->calls).text, node->calls > 1 ? "s" : "");
    fputs("</title>", stream);
}

static void write_box(const Picture *picture, const Box *box, Labels *labels) {
    FILE *stream = picture->output->stream;
    const Profile *profile = picture->profile;
    const Node *node = profile_node(profile, box->node);
    const Label *label = node->function ? labels_get(labels, node->function) : NULL;
    unsigned colour = PICTURE_NEUTRAL;
    if (picture->changes)
        colour = picture_change_colour(picture->changes[box->node].colour);
    else if (label)
        colour = picture_cost_colour(profile,
                                     &g_array_index(profile->functions, FunctionCost, label->id));

    double scale = (WIDTH - 2.0 * MARGIN) / MAX(view_whole_ns(profile), 1);
    long x = lround(MARGIN + box->start_ns * scale);
    long width = lround(MARGIN + (box->start_ns + node->total_ns) * scale) - x;
    unsigned y = TOP + node->depth * ROW;
    const char *name = label ? label->text : "all";

    fputs("<g>", stream);
    write_tooltip(picture, box->node, name);
    fprintf(stream, "<rect x=\"%ld\" y=\"%u\" width=\"%ld\" height=\"%d\" fill=\"#%06x\"/>", x, y,
            MAX(width - 1, 1), ROW - 1, colour);
    int letters = (width - 2 * PADDING) / LETTER_WIDTH;
    if (letters >= FEWEST_LETTERS) {
        fprintf(stream, "<text x=\"%ld\" y=\"%u\">", x + PADDING, y + ROW - 5);
        write_name(stream, name, label ? label->unscoped : name, letters);
        fputs("</text>", stream);
    }
    fputs("</g>\n", stream);
}

/* Returns whether it left out frames for their depth. */
static bool write_picture(const Picture *picture) {
    FILE *stream = picture->output->stream;
    bool cut = false;
    g_autoptr(GArray) boxes = lay_out(picture, &cut);
    uint32_t depth =
        profile_node(picture->profile, g_array_index(boxes, Box, boxes->len - 1).node)->depth;
    g_autoptr(Labels) labels = labels_new(picture->output, picture->profile);
    const char *legend = view_take_names_legend(picture->output);
    unsigned height = TOP + (depth + 1 + (cut || legend)) * ROW + MARGIN;

    fprintf(stream,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
            "viewBox=\"0 0 %d %u\" font-family=\"ui-monospace, Menlo, Consolas, monospace\" "
            "font-size=\"11\" fill=\"#1f2328\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
            WIDTH, height, WIDTH, height);
    fprintf(stream, "<text x=\"%d\" y=\"24\" font-size=\"16\" font-weight=\"bold\">", MARGIN);
    write_text(stream, picture->heading, HEADING_LETTERS);
    fprintf(stream, "</text>\n<text x=\"%d\" y=\"43\" fill=\"#626973\">", MARGIN);
    write_text(stream, picture->caption, CAPTION_LETTERS);
    fputs("</text>\n", stream);

    for (guint i = 0; i < boxes->len; i++)
        write_box(picture, &g_array_index(boxes, Box, i), labels);
    if (cut)
        fprintf(stream, "<text x=\"%d\" y=\"%u\" fill=\"#626973\">Cut at depth %u.</text>\n",
                MARGIN, height - MARGIN - 2, depth);
    if (legend)
        fprintf(stream, "<text x=\"%d\" y=\"%u\" fill=\"#626973\" text-anchor=\"end\">%s</text>\n",
                WIDTH - MARGIN, height - MARGIN - 2, legend);
    fputs("</svg>\n", stream);
    return cut;
}

static bool write_svg(Report *report, GError **error G_GNUC_UNUSED) {
    Profile *profile = report->profile;
    g_autofree char *idle = view_idle_text(report);
    g_autofree char *caption =
        g_strdup_printf("%s in all. %s", format_duration(view_whole_ns(profile)).text,
                        idle ? idle
                             : "A frame is as wide as its total time; the redder, the more self "
                               "time its function has.");
    Picture picture = {&report->output, profile, NULL, profile->run.command, caption};
    if (write_picture(&picture) && !report->output.pruning.depth)
        g_ptr_array_add(profile->warnings,
                        g_strdup_printf("the flame graph is cut at depth %d. Change that with "
                                        "--depth, or try --fold-recursion.",
                                        DEFAULT_DEPTH));
    return true;
}

void svg_write_comparison(const Output *output, const Comparison *comparison) {
    g_autoptr(Difference) difference = difference_new(comparison, HEAD);
    g_autofree char *heading = phrase_verdict(comparison);
    const char *caption = "A frame is as wide as its total time in the head. Red frames gained "
                          "self time, and blue ones lost it.";
    write_picture(&(Picture){output, difference->tree, difference->changes, heading, caption});
}

const Writer svg_export = {
    .name = "svg",
    .summary = "a flame graph as a static picture",
    .flags = WRITER_SETS_IDLE_ASIDE,
    .write = write_svg,
};
