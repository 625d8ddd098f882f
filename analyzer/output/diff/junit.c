/* A test case for the whole program and for each function: a regression fails, and an inconclusive
 * verdict is skipped. */
#include "output/diff/diff.h"
#include "output/diff/phrases.h"
#include "output/text.h"

static char *xml_text(const char *text) {
    g_autofree char *safe = text_safe(text);
    g_autoptr(GString) allowed = g_string_new(safe);
    /* Valid UTF-8, but no characters to XML. */
    g_string_replace(allowed, "\xEF\xBF\xBE", "\\uFFFE", 0);
    g_string_replace(allowed, "\xEF\xBF\xBF", "\\uFFFF", 0);
    return g_markup_escape_text(allowed->str, -1);
}

static void write_attribute(const Output *output, const char *name, const char *value) {
    g_autofree char *escaped = xml_text(value);
    fprintf(output->stream, " %s=\"%s\"", name, escaped);
}

static void write_seconds(const Output *output, int64_t ns) {
    char seconds[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(seconds, sizeof seconds, "%.6f", (double)ns / 1e9);
    write_attribute(output, "time", seconds);
}

/* Ends a test case. Some readers show the attribute, and GitLab the content. */
static void write_outcome(const Output *output, const char *element, const char *message) {
    g_autofree char *escaped = xml_text(message);
    fprintf(output->stream, "><%s message=\"%s\">%s</%s></testcase>\n", element, escaped, escaped,
            element);
}

static void write_case(const Output *output, const Comparison *comparison, const Change *change) {
    const Function *function = change->function;
    fputs("    <testcase", output->stream);
    write_attribute(output, "classname", function ? function->module->name : "ftrace");
    write_attribute(output, "name",
                    function ? text_function_name(output, function) : WHOLE_PROGRAM);
    write_seconds(output, change->ns[HEAD]);
    if (change->verdict < VERDICT_INCONCLUSIVE) {
        fputs("/>\n", output->stream);
        return;
    }
    bool is_refused = comparison->refusal && change->verdict == VERDICT_INCONCLUSIVE;
    g_autofree char *remark = is_refused ? g_strdup(comparison->refusal) : phrase_change(change);
    g_autofree char *path = phrase_path(output, comparison, change);
    g_autofree char *message = g_strdup_printf("%s: %s%s%s", verdict_name(change->verdict), remark,
                                               *path ? " Grew most at " : "", path);
    write_outcome(output, change->verdict == VERDICT_REGRESSION ? "failure" : "skipped", message);
}

static void write_output(const Output *output, const char *element, const char *const *lines,
                         size_t count) {
    fprintf(output->stream, "    <%s>", element);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *escaped = xml_text(lines[i]);
        fprintf(output->stream, "%s\n", escaped);
    }
    fprintf(output->stream, "</%s>\n", element);
}

void diff_write_junit(const Output *output, const Comparison *comparison) {
    guint count = MIN(comparison->changes->len, output_row_limit(output, 0));
    unsigned verdicts[VERDICT_REGRESSION + 1] = {0};
    for (guint i = 0; i <= count; i++)
        verdicts[comparison_row(comparison, i)->verdict]++;

    fprintf(output->stream,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "  <testsuite name=\"ftrace\" tests=\"%u\" failures=\"%u\" errors=\"0\" skipped=\"%u\"",
            count + 1, verdicts[VERDICT_REGRESSION], verdicts[VERDICT_INCONCLUSIVE]);
    write_seconds(output, comparison->total.ns[HEAD]);
    fputs(">\n", output->stream);
    for (guint i = 0; i <= count; i++)
        write_case(output, comparison, comparison_row(comparison, i));

    g_autofree char *verdict = phrase_verdict(comparison), *method = phrase_method(comparison);
    write_output(output, "system-out", (const char *[]){verdict, method}, 2);
    write_output(output, "system-err", (const char *const *)comparison->warnings->pdata,
                 comparison->warnings->len);
    fputs("  </testsuite>\n</testsuites>\n", output->stream);
}

void diff_write_junit_failure(const Output *output, const char *reason) {
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
          "  <testsuite name=\"ftrace\" tests=\"1\" failures=\"0\" errors=\"1\" skipped=\"0\">\n"
          "    <testcase classname=\"ftrace\" name=\"" WHOLE_PROGRAM "\"",
          output->stream);
    write_outcome(output, "error", reason);
    fputs("  </testsuite>\n</testsuites>\n", output->stream);
}
