#include "output/diagnosis_report.h"

#include "output/table.h"

enum { READABLE_FILES = 20 };

static const char *const kind_names[] = {
    [FILE_PROGRAM] = "program", [FILE_STATIC_PROGRAM] = "static program",
    [FILE_LIBRARY] = "library", [FILE_OBJECT] = "object",
    [FILE_BITCODE] = "bitcode", [FILE_ARCHIVE] = "archive",
    [FILE_SCRIPT] = "script",
};

static const struct {
    const char *name;
    const char *title;
    Style style;
} severities[] = {
    [SEVERITY_PROBLEM] = {"problem", "Problem", STYLE_RED},
    [SEVERITY_WARNING] = {"warning", "Warning", STYLE_YELLOW},
    [SEVERITY_NOTE] = {"note", "Note", STYLE_PLAIN},
};

static const char *status_of(const CheckedFile *file) {
    if (file->is_shim)
        return "ftrace";
    if (file->traced)
        return file->patched ? "patched" : "traced";
    return file->instrumented ? "instrumented, not traced" : "not instrumented";
}

static void write_file(Table *table, const CheckedFile *file) {
    table_style(table, file->traced ? STYLE_GREEN : file->instrumented ? STYLE_RED : STYLE_DIM);
    table_text(table, status_of(file));
    table_text(table, file->path);
    table_text(table, kind_names[file->kind]);
    table_flag(table, file->instrumented);
    table_flag(table, file->traced);
    table_flag(table, file->patched);
}

/* Returns how many it left out: only uninstrumented ones, from the end of a long list. */
static size_t write_files(const Output *output, Json *json, const Diagnosis *diagnosis) {
    static const Column columns[] = {
        {.key = "status", .title = "status", .flags = COLUMN_LEFT},
        {.key = "path", .title = "file", .flags = COLUMN_ELASTIC},
        {.key = "kind"},
        {.key = "instrumented"},
        {.key = "traced"},
        {.key = "patched"},
    };
    Table *table = table_begin(output, json, "files", columns, G_N_ELEMENTS(columns));
    size_t hidden = 0;
    for (size_t i = 0; i < diagnosis->files->len; i++) {
        const CheckedFile *file = &g_array_index(diagnosis->files, CheckedFile, i);
        if (file->instrumented || file->traced || i < output_row_limit(output, READABLE_FILES))
            write_file(table, file);
        else
            hidden++;
    }
    table_end(table);
    return hidden;
}

static void write_findings(const Output *output, Json *json, const Diagnosis *diagnosis) {
    static const Column columns[] = {
        {.key = "severity"}, {.key = "cause"}, {.key = "file"}, {.key = "message"}, {.key = "fix"},
    };
    Table *table = table_begin(output, json, "findings", columns, G_N_ELEMENTS(columns));
    for (size_t i = 0; i < diagnosis->findings->len; i++) {
        const Finding *finding = &g_array_index(diagnosis->findings, Finding, i);
        table_text(table, severities[finding->severity].name);
        table_text(table, finding->cause);
        table_text(table, finding->file);
        table_text(table, finding->message);
        table_text(table, finding->fix);
    }
    table_end(table);
}

static void write_verdict(const Output *output, const Diagnosis *diagnosis) {
    const char *path = diagnosis->path;
    bool is_program = diagnosis->kind == FILE_PROGRAM || diagnosis->kind == FILE_STATIC_PROGRAM ||
                      diagnosis->kind == FILE_SCRIPT;
    g_autofree char *globs = g_shell_quote(diagnosis->patch ? diagnosis->patch : "");
    if (!diagnosis->traced)
        text_paragraph(output, STYLE_RED, "Nothing in %s would be traced.", path);
    else if (diagnosis->patch && !is_program)
        text_paragraph(output, STYLE_GREEN, "%s can be patched, as part of a program.", path);
    else if (diagnosis->patch)
        text_paragraph(output, STYLE_GREEN,
                       "%s would be traced: FTRACE_PATCH=%s LD_PRELOAD=libftrace.so %s", path,
                       strcmp(diagnosis->patch, "1") == 0 ? "1" : globs, path);
    else if (!is_program)
        text_paragraph(output, STYLE_GREEN,
                       "%s is instrumented, and would be traced as part of a program.", path);
    else if (diagnosis->needs_preload)
        text_paragraph(output, STYLE_GREEN, "%s would be traced: LD_PRELOAD=libftrace.so %s", path,
                       path);
    else
        text_paragraph(output, STYLE_GREEN, "%s would be traced as it is: ftrace is linked in.",
                       path);
}

static void write_text(const Output *output, const Diagnosis *diagnosis) {
    write_verdict(output, diagnosis);
    for (size_t i = 0; i < diagnosis->findings->len; i++) {
        const Finding *finding = &g_array_index(diagnosis->findings, Finding, i);
        fputc('\n', output->stream);
        text_paragraph(output, severities[finding->severity].style, "%s: %s",
                       severities[finding->severity].title, finding->message);
        text_paragraph(output, STYLE_BOLD, "Fix: %s", finding->fix);
    }
    if (diagnosis->files->len < 2)
        return;
    fputc('\n', output->stream);
    size_t hidden = write_files(output, NULL, diagnosis);
    if (hidden > 0)
        text_line(output, STYLE_DIM, "Hid %zu more that are not instrumented; --all lists them.",
                  hidden);
}

void diagnosis_write(const Output *output, const Diagnosis *diagnosis) {
    if (output->format == FORMAT_TEXT) {
        write_text(output, diagnosis);
        return;
    }
    Json *json = json_begin_document(output);
    json_string(json, "path", diagnosis->path);
    json_string(json, "kind", kind_names[diagnosis->kind]);
    json_bool(json, "traced", diagnosis->traced);
    json_bool(json, "needs_preload", diagnosis->needs_preload);
    write_findings(output, json, diagnosis);
    if (json)
        write_files(output, json, diagnosis);
    json_end_document(json, NULL);
}
