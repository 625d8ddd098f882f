/* Folded stacks, as flamegraph.pl reads them: "main;parse;next_token 1500". */
#include <inttypes.h>
#include <string.h>

#include "output/exports/stacks.h"
#include "output/report.h"

/* The format cannot quote. A semicolon would split the frame, and flamegraph.pl would take the
 * number in "step 2" for a count. */
static void write_frame(FILE *stream, const char *text) {
    for (; *text; text++) {
        if (*text == ';')
            putc_unlocked(':', stream);
        else if (*text == ' ' && text[strspn(text, " .0123456789")] == '\0')
            putc_unlocked('_', stream);
        else
            putc_unlocked(*text, stream);
    }
}

static void write_stack(void *data, const Stack *stack) {
    FILE *stream = data;
    if (stack->self_ns == 0)
        return;
    for (uint32_t level = 0; level < stack->depth; level++) {
        if (level > 0)
            fputc(';', stream);
        write_frame(stream, stack->frames[level]->text);
    }
    fprintf(stream, " %" PRId64 "\n", stack->self_ns);
}

static bool write_folded(Report *report, GError **error G_GNUC_UNUSED) {
    g_autoptr(Labels) labels = labels_new(&report->output, report->profile);
    stacks_visit(report->profile, labels, write_stack, report->output.stream);
    return true;
}

const Writer folded_export = {
    .name = "folded",
    .summary = "one line for each stack, for flamegraph.pl and scripts",
    .write = write_folded,
};
